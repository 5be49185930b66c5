// A PersistentVolume is a piece of storage in the cluster, which a claim can be bound to.

import { isEqual } from '../../base/json.ts';
import { FIXED_VOLUME_SOURCE, IMMUTABLE } from '../../base/phrases/fields.ts';
import { formatTime } from '../../model/codec/time.ts';
import type {
  PersistentVolume,
  PersistentVolumeSource,
  PersistentVolumeSpec,
  VolumeNodeAffinity,
} from '../../model/schema/types/core-v1.ts';
import type { Field } from '../../model/validation/field.ts';
import { dnsSubdomain } from '../../model/validation/names.ts';
import { immutable } from '../../model/validation/rules.ts';
import { ageColumn, column, nameColumn, WIDE } from '../../rest/columns.ts';
import { defineKind } from '../../rest/kind.ts';
import { nodeTermWarnings, successorOf } from '../pod-spec/placement-warnings.ts';
import { roundResources } from '../pod-spec/resources.ts';
import type { Warn } from '../pod-spec/warnings.ts';
import { defaultDiskSource } from '../volumes/defaults.ts';
import { checkInitiator } from '../volumes/disk-sources.ts';
import { persistentVolumeSpec } from '../volumes/persistent-spec.ts';
import { retiredSourceWarnings } from '../volumes/warnings.ts';
import { CLASS_ANNOTATION, formatAccessModes, storageClassOf } from './persistent-volume-claim.ts';

const NOT_THE_SOURCE: (keyof PersistentVolumeSpec)[] = [
  'capacity',
  'accessModes',
  'claimRef',
  'persistentVolumeReclaimPolicy',
  'storageClassName',
  'mountOptions',
  'volumeMode',
  'nodeAffinity',
  'volumeAttributesClassName',
];

function sourceOf(spec: PersistentVolumeSpec): PersistentVolumeSource {
  const source = { ...spec };
  for (const name of NOT_THE_SOURCE) delete source[name];
  return source;
}

/** The same affinity, with each deprecated node label that `updated` has replaced by its successor. */
function following(updated: VolumeNodeAffinity | undefined, old: VolumeNodeAffinity): VolumeNodeAffinity {
  const nodeSelectorTerms = old.required?.nodeSelectorTerms?.map((term, position) => ({
    ...term,
    matchExpressions: term.matchExpressions?.map((expression, index) => {
      const key = updated?.required?.nodeSelectorTerms?.[position]?.matchExpressions?.[index]?.key;
      return key !== undefined && key === (successorOf(expression.key) ?? '') ? { ...expression, key } : expression;
    }),
  }));
  return { required: { nodeSelectorTerms } };
}

function validateUpdate(object: Field<PersistentVolume>, { spec: old }: PersistentVolume): void {
  const spec = object.at('spec');
  const source = sourceOf(spec.value);
  // A volume may gain the secret for expanding it.
  if (source.csi && !old.csi?.controllerExpandSecretRef) source.csi = { ...source.csi, controllerExpandSecretRef: undefined };
  if (!isEqual(source, sourceOf(old))) spec.child('persistentvolumesource').forbidden(FIXED_VOLUME_SOURCE);
  immutable(object.with(spec.value), old, 'volumeMode');
  if (old.nodeAffinity && !isEqual(spec.value.nodeAffinity, following(spec.value.nodeAffinity, old.nodeAffinity)))
    object
      .child('nodeAffinity', spec.value.nodeAffinity)
      .invalid(`${IMMUTABLE}, but for replacing a beta label by its successor`);
  if (old.volumeAttributesClassName !== undefined && spec.value.volumeAttributesClassName === undefined)
    spec.at('volumeAttributesClassName').forbidden('cannot be removed once it is set');
}

function warnings({ metadata, spec }: PersistentVolume): string[] {
  const found: string[] = [];
  const warn: Warn = (path, text) => void found.push(`${path}: ${text}`);
  const replaced = { [CLASS_ANNOTATION]: 'storageClassName', 'volume.beta.kubernetes.io/mount-options': 'mountOptions' };
  for (const [key, field] of Object.entries(replaced))
    if (metadata.annotations?.[key] !== undefined)
      warn(`metadata.annotations[${key}]`, `is deprecated; use the "${field}" field`);
  if (spec.persistentVolumeReclaimPolicy === 'Recycle')
    warn('spec.persistentVolumeReclaimPolicy', 'Recycle is deprecated; provision volumes dynamically');
  for (const [position, term] of spec.nodeAffinity?.required?.nodeSelectorTerms?.entries() ?? [])
    nodeTermWarnings(term, `spec.nodeAffinity.required.nodeSelectorTerms[${position}]`, warn);
  // The real server has no word for these two here.
  if (!spec.flocker && !spec.quobyte) retiredSourceWarnings(spec, 'spec', warn);
  return found;
}

export const persistentVolume = defineKind<PersistentVolume>({
  apiVersion: 'v1',
  kind: 'PersistentVolume',
  resource: 'persistentvolumes',
  shortNames: ['pv'],
  isNamespaced: false,
  gated: {
    'PersistentVolumeSpec.volumeAttributesClassName': 'VolumeAttributesClass',
    'PersistentVolumeStatus.lastPhaseTransitionTime': { gate: 'PersistentVolumeLastPhaseTransitionTime', isDefaulted: true },
  },
  name: dnsSubdomain,
  needsQualifiedFinalizers: true,

  defaults({ spec, status }) {
    spec.persistentVolumeReclaimPolicy ||= 'Retain';
    spec.volumeMode ??= 'Filesystem';
    roundResources(spec.capacity);
    defaultDiskSource(spec);
    status.phase ||= 'Pending';
  },
  prepare(volume, { old, core }) {
    if (!old) volume.status = { phase: 'Pending', lastPhaseTransitionTime: formatTime(core.clock.now()) };
  },
  validate(volume) {
    const spec = volume.at('spec');
    persistentVolumeSpec(spec);
    checkInitiator(spec.at('iscsi'), volume.value.metadata.name ?? '');
  },
  validateUpdate,
  warnings,

  status: {
    /** The time of a new phase is the server's to set, unless the client gives a new one. */
    prepare({ status }, { old, core }) {
      const { phase, lastPhaseTransitionTime: before } = old.status;
      const given = status.lastPhaseTransitionTime;
      if (status.phase !== phase && (given === undefined || given === before))
        status.lastPhaseTransitionTime = formatTime(core.clock.now());
      else if (given === undefined) status.lastPhaseTransitionTime = before;
    },
  },
  deletion: { answersWithObject: true },

  columns: [
    nameColumn,
    column('Capacity', 'Its size.', ({ spec }) => spec.capacity?.storage ?? '0'),
    column('Access Modes', 'The ways in which it can be mounted.', ({ spec }) => formatAccessModes(spec.accessModes)),
    column(
      'Reclaim Policy',
      'What happens to it when its claim is deleted.',
      ({ spec }) => spec.persistentVolumeReclaimPolicy ?? '',
    ),
    column('Status', 'Its phase.', ({ metadata, status }) => (metadata.deletionTimestamp ? 'Terminating' : (status.phase ?? ''))),
    column('Claim', 'The claim that it is bound to.', ({ spec: { claimRef } }) =>
      claimRef ? `${claimRef.namespace ?? ''}/${claimRef.name ?? ''}` : '',
    ),
    column('StorageClass', 'Its class of storage.', storageClassOf),
    column('VolumeAttributesClass', 'Its class of attributes.', ({ spec }) => spec.volumeAttributesClassName ?? '<unset>'),
    column('Reason', 'Why it has failed, if it has.', ({ status }) => status.reason ?? ''),
    ageColumn,
    column(
      'VolumeMode',
      'Whether it holds a file system or is a block device.',
      ({ spec }) => spec.volumeMode ?? '<unset>',
      WIDE,
    ),
  ],
});
