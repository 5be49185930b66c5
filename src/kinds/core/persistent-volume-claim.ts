// A PersistentVolumeClaim asks for storage, and is bound to a volume that has it.

import { FIXED_CLAIM, IMMUTABLE, NO_SHRINKING } from '../../base/phrases/fields.ts';
import type { ApiObject } from '../../model/object.ts';
import type {
  PersistentVolumeClaim,
  PersistentVolumeClaimSpec,
  PersistentVolumeClaimStatus,
  TypedLocalObjectReference,
} from '../../model/schema/types/core-v1.ts';
import type { Field, Rule } from '../../model/validation/field.ts';
import { dnsSubdomain, isQualifiedName, qualifiedName } from '../../model/validation/names.ts';
import { all, eachKey, eachValue, fields, passes } from '../../model/validation/rules.ts';
import { ageColumn, column, nameColumn, WIDE } from '../../rest/columns.ts';
import { defineKind } from '../../rest/kind.ts';
import { isEquivalent } from '../pod-spec/equivalence.ts';
import { compareAmounts, isNativeResource, nonNegativeQuantity, roundResources } from '../pod-spec/resources.ts';
import { claimSpec } from '../volumes/claim-spec.ts';
import { defaultClaimSpec } from '../volumes/defaults.ts';
import { claimWarnings } from '../volumes/warnings.ts';

/** The older way to name a storage class, which wins over the field. */
export const CLASS_ANNOTATION = 'volume.beta.kubernetes.io/storage-class';

const SHORT_MODES = { ReadWriteOnce: 'RWO', ReadOnlyMany: 'ROX', ReadWriteMany: 'RWX', ReadWriteOncePod: 'RWOP' };
const RESIZE_STATES = [
  'ControllerResizeInProgress',
  'ControllerResizeInfeasible',
  'NodeResizePending',
  'NodeResizeInProgress',
  'NodeResizeInfeasible',
];

export function formatAccessModes(modes: string[] = []): string {
  return Object.entries(SHORT_MODES)
    .flatMap(([mode, short]) => (modes.includes(mode) ? [short] : []))
    .join(',');
}

export function storageClassOf({ metadata, spec }: ApiObject & { spec: { storageClassName?: string } }): string {
  return metadata.annotations?.[CLASS_ANNOTATION] ?? spec.storageClassName ?? '';
}

export function defaultClaim({ spec, status }: PersistentVolumeClaim): void {
  defaultClaimSpec(spec);
  status.phase ||= 'Pending';
  roundResources(status.capacity);
  roundResources(status.allocatedResources);
}

const isClaimOrSnapshot = ({ apiGroup, kind }: TypedLocalObjectReference): boolean =>
  apiGroup ? apiGroup === 'snapshot.storage.k8s.io' && kind === 'VolumeSnapshot' : kind === 'PersistentVolumeClaim';

/** `dataSource` and `dataSourceRef` say the same. The older one alone can only name a claim or a snapshot. */
function alignDataSources(spec: PersistentVolumeClaimSpec, old: PersistentVolumeClaimSpec | undefined): void {
  const isInUse = old?.dataSource ?? old?.dataSourceRef ?? spec.dataSourceRef;
  if (spec.dataSource && !isInUse && !isClaimOrSnapshot(spec.dataSource)) spec.dataSource = undefined;
  const source = spec.dataSource ?? spec.dataSourceRef;
  if (!source || spec.dataSourceRef?.namespace) return;
  spec.dataSource ??= { apiGroup: source.apiGroup, kind: source.kind, name: source.name };
  spec.dataSourceRef ??= { ...source };
}

const requestOf = ({ spec }: PersistentVolumeClaim): string => spec.resources.requests?.storage ?? '0';

/** A claim gets its volume and its class once. When it is bound it can be resized, and given other attributes. */
function checkSpecChanges(object: Field<PersistentVolumeClaim>, old: PersistentVolumeClaim): void {
  const { metadata, spec, status } = object.value;
  const annotated = old.metadata.annotations?.[CLASS_ANNOTATION];
  const annotation = object.at('metadata').at('annotations').index(CLASS_ANNOTATION, metadata.annotations?.[CLASS_ANNOTATION]);
  const gainsClass = old.spec.storageClassName === undefined && spec.storageClassName === (annotated ?? spec.storageClassName);
  const movesClassToField = gainsClass && annotated !== undefined && (annotation.value ?? annotated) === annotated;
  if (!movesClassToField && (annotation.value ?? '') !== (annotated ?? ''))
    object.at('metadata').child('annotations').child(CLASS_ANNOTATION, annotation.value).invalid(IMMUTABLE);

  const allowed: PersistentVolumeClaimSpec = {
    ...old.spec,
    volumeName: old.spec.volumeName ?? spec.volumeName,
    ...(gainsClass && { storageClassName: spec.storageClassName }),
    ...(status.phase === 'Bound' && { volumeAttributesClassName: spec.volumeAttributesClassName }),
  };
  if (status.phase === 'Bound' && spec.resources.requests)
    allowed.resources = { ...old.spec.resources, requests: { ...old.spec.resources.requests, storage: requestOf(object.value) } };
  if (!isEquivalent('PersistentVolumeClaimSpec', spec, allowed))
    object
      .at('spec')
      .forbidden(`${FIXED_CLAIM}, but a bound claim may change its storage request and its volumeAttributesClassName`);
}

function validateUpdate(object: Field<PersistentVolumeClaim>, old: PersistentVolumeClaim): void {
  const spec = object.at('spec');
  const request = requestOf(object.value);
  checkSpecChanges(object, old);
  if (compareAmounts(request, requestOf(old)) < 0) {
    const storage = spec.at('resources').at('requests').child('storage');
    if (!object.scope.features.has('RecoverVolumeExpansionFailure')) storage.forbidden(`${NO_SHRINKING} previous value`);
    else if (compareAmounts(request, old.status.capacity?.storage ?? '0') <= 0)
      storage.forbidden(`${NO_SHRINKING} status.capacity, nor equal to it once lowered`);
  }
  if (spec.value.volumeMode !== old.spec.volumeMode) object.child('volumeMode', spec.value.volumeMode).invalid(IMMUTABLE);
  if (
    old.spec.volumeAttributesClassName !== spec.value.volumeAttributesClassName &&
    !spec.value.volumeAttributesClassName &&
    old.status.currentVolumeAttributesClassName !== undefined
  )
    spec.at('volumeAttributesClassName').forbidden('cannot be removed once a class has been applied');
}

/** `storage`, or a vendor's resource. */
const storageResource: Rule<string> = (name) => {
  if (!isQualifiedName(name.value)) qualifiedName(name);
  else if (isNativeResource(name.value) && name.value !== 'storage') name.notSupported(['storage']);
};

const allocations: Rule<Record<string, string>> = (map) => {
  for (const [name, amount] of Object.entries(map.value)) {
    if (passes(map.with(name), storageResource)) nonNegativeQuantity(map.index(name, amount));
    else storageResource(map.with(name));
  }
};

const resizeStates: Rule<Record<string, string>> = (map) => {
  for (const state of Object.values(map.value)) if (!RESIZE_STATES.includes(state)) map.with(state).notSupported(RESIZE_STATES);
};

const status = fields<PersistentVolumeClaimStatus>({
  capacity: eachValue(nonNegativeQuantity),
  allocatedResources: allocations,
  allocatedResourceStatuses: all(eachKey(storageResource), resizeStates),
});

export const persistentVolumeClaim = defineKind<PersistentVolumeClaim>({
  apiVersion: 'v1',
  kind: 'PersistentVolumeClaim',
  resource: 'persistentvolumeclaims',
  shortNames: ['pvc'],
  isNamespaced: true,
  gated: {
    'PersistentVolumeClaimStatus.healthStatus': 'CSIVolumeHealth',
    'PersistentVolumeClaimSpec.dataSourceRef': { gate: 'AnyVolumeDataSource', isDefaulted: true },

    'PersistentVolumeClaimSpec.volumeAttributesClassName': 'VolumeAttributesClass',
    'PersistentVolumeClaimStatus.allocatedResources': 'RecoverVolumeExpansionFailure',
    'PersistentVolumeClaimStatus.allocatedResourceStatuses': 'RecoverVolumeExpansionFailure',
    'PersistentVolumeClaimStatus.currentVolumeAttributesClassName': 'VolumeAttributesClass',
    'PersistentVolumeClaimStatus.modifyVolumeStatus': 'VolumeAttributesClass',
  },
  name: dnsSubdomain,
  needsQualifiedFinalizers: true,

  defaults: defaultClaim,
  prepare(claim, { old, core }) {
    if (!old) claim.status = { phase: 'Pending' };
    const isCrossing = claim.spec.dataSourceRef?.namespace && !old?.spec.dataSourceRef;
    if (isCrossing && !core.features.has('CrossNamespaceVolumeDataSource')) claim.spec.dataSourceRef = undefined;
    alignDataSources(claim.spec, old?.spec);
  },
  validate: fields<PersistentVolumeClaim>({ spec: claimSpec }),
  validateUpdate,
  warnings({ metadata, spec }) {
    const found: string[] = [];
    claimWarnings(spec, 'spec', (path, text) => found.push(`${path}: ${text}`));
    if (metadata.annotations?.[CLASS_ANNOTATION] !== undefined)
      found.push(`metadata.annotations[${CLASS_ANNOTATION}]: is deprecated; use the "storageClassName" field`);
    return found;
  },

  status: { validate: fields<PersistentVolumeClaim>({ status }) },
  deletion: { answersWithObject: true },

  columns: [
    nameColumn,
    column('Status', 'Its phase.', ({ metadata, status }) => (metadata.deletionTimestamp ? 'Terminating' : (status.phase ?? ''))),
    column('Volume', 'The volume that it is bound to.', ({ spec }) => spec.volumeName ?? ''),
    column('Capacity', 'The size of that volume.', ({ spec, status }) =>
      spec.volumeName ? (status.capacity?.storage ?? '0') : '',
    ),
    column('Access Modes', 'The ways in which that volume can be mounted.', ({ spec, status }) =>
      spec.volumeName ? formatAccessModes(status.accessModes) : '',
    ),
    column('StorageClass', 'The class of storage that it asks for.', storageClassOf),
    column(
      'VolumeAttributesClass',
      'The class of attributes that it asks for.',
      ({ spec }) => spec.volumeAttributesClassName ?? '<unset>',
    ),
    ageColumn,
    column(
      'VolumeMode',
      'Whether it asks for a file system or a block device.',
      ({ spec }) => spec.volumeMode ?? '<unset>',
      WIDE,
    ),
  ],
});
