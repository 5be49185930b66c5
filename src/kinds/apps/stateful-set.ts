// A StatefulSet runs numbered pods, each of which keeps its name and its volumes.

import { isEqual } from '../../base/json.ts';
import { FIXED_IN_STATEFUL_SET } from '../../base/phrases/fields.ts';
import type {
  StatefulSetPersistentVolumeClaimRetentionPolicy as RetentionPolicy,
  RollingUpdateStatefulSetStrategy,
  StatefulSet,
  StatefulSetOrdinals,
  StatefulSetSpec,
  StatefulSetUpdateStrategy,
} from '../../model/schema/types/apps-v1.ts';
import type { PersistentVolumeClaim } from '../../model/schema/types/core-v1.ts';
import type { Field, Rule } from '../../model/validation/field.ts';
import { dnsLabel } from '../../model/validation/names.ts';
import { each, fields, nonNegative, oneOf, passes, satisfies, unlessBlank } from '../../model/validation/rules.ts';
import { ageColumn, column, nameColumn } from '../../rest/columns.ts';
import { defineKind, type Write } from '../../rest/kind.ts';
import { defaultClaim } from '../core/persistent-volume-claim.ts';
import { defaultTemplate } from '../pod-spec/defaults.ts';
import { isEquivalent } from '../pod-spec/equivalence.ts';
import { podTemplate } from '../pod-spec/spec.ts';
import {
  amountOf,
  checkCollisionCount,
  checkCounts,
  containerColumns,
  countOrShare,
  scaling,
  selectedTemplate,
  selectsOwnPods,
  templateWarnings,
} from '../pod-spec/workload.ts';
import { claimSpec } from '../volumes/claim-spec.ts';
import { claimWarnings } from '../volumes/warnings.ts';

const rollingUpdate = fields<RollingUpdateStatefulSetStrategy>({
  partition: nonNegative,
  maxUnavailable(field) {
    countOrShare(field);
    if (amountOf(field.value) === 0) field.invalid('cannot be 0');
  },
});

const updateStrategy: Rule<StatefulSetUpdateStrategy> = (field) => {
  if (field.value.type === 'RollingUpdate') field.at('rollingUpdate').check(rollingUpdate);
  else if (field.value.type !== 'OnDelete') field.invalid("must be 'RollingUpdate' or 'OnDelete'");
  else if (field.value.rollingUpdate) field.at('rollingUpdate').invalid("is only allowed when `type` is 'RollingUpdate'");
};

/** The template as its pods will be: the controller names them, and each claim template adds a volume or replaces one. */
function withPodsAsRun(spec: StatefulSetSpec): StatefulSetSpec {
  const { template, volumeClaimTemplates = [] } = spec;
  const names = new Set(volumeClaimTemplates.map(({ metadata }) => metadata.name ?? ''));
  const claimed = [...names].map((name) => ({ name, persistentVolumeClaim: { claimName: name } }));
  const volumes = [...claimed, ...(template.spec.volumes?.filter(({ name }) => !names.has(name)) ?? [])];
  return { ...spec, template: { ...template, spec: { ...template.spec, volumes, hostname: undefined, subdomain: undefined } } };
}

const retention = oneOf('Retain', 'Delete');

const spec = fields<StatefulSetSpec>({
  replicas: nonNegative,
  minReadySeconds: nonNegative,
  ordinals: fields<StatefulSetOrdinals>({ start: nonNegative }),
  podManagementPolicy: satisfies(
    (policy) => policy === 'OrderedReady' || policy === 'Parallel',
    "must be 'OrderedReady' or 'Parallel'",
  ),
  updateStrategy,
  persistentVolumeClaimRetentionPolicy: fields<RetentionPolicy>({ whenDeleted: retention, whenScaled: retention }),
});

/** These cannot change, so they are judged once. */
const fixedAtCreation = fields<StatefulSetSpec>({
  serviceName: unlessBlank((name) => {
    if (name.scope.features.has('checkedServiceName')) dnsLabel(name);
  }),
  volumeClaimTemplates: each(fields<PersistentVolumeClaim>({ spec: claimSpec })),
});

function validate(object: Field<StatefulSet>, { old }: Write<StatefulSet>): void {
  const field = object.at('spec');
  const asRun = field.with(withPodsAsRun(field.value));
  spec(field);
  if (!old) fixedAtCreation(field);
  // Earlier releases did not judge the template, and a set that they stored can still be scaled and repaired.
  if (old && !passes(field.with(withPodsAsRun(old.spec).template), podTemplate)) selectsOwnPods(asRun);
  else selectedTemplate('statefulset')(asRun);
}

function keepsIdentity(spec: StatefulSetSpec, old: StatefulSetSpec): boolean {
  const claims = spec.volumeClaimTemplates ?? [];
  const oldClaims = old.volumeClaimTemplates ?? [];
  return (
    isEqual(
      [spec.selector, spec.serviceName, spec.podManagementPolicy],
      [old.selector, old.serviceName, old.podManagementPolicy],
    ) &&
    claims.length === oldClaims.length &&
    claims.every((claim, position) => isEquivalent('PersistentVolumeClaim', claim, oldClaims[position]))
  );
}

/** Protobuf has no room for the type of a nested object, so it is set again whenever one is read. */
function typeClaims(object: StatefulSet): StatefulSet {
  for (const claim of object.spec.volumeClaimTemplates ?? [])
    Object.assign(claim, { apiVersion: 'v1', kind: 'PersistentVolumeClaim' });
  return object;
}

export const statefulSet = defineKind<StatefulSet>({
  apiVersion: 'apps/v1',
  kind: 'StatefulSet',
  resource: 'statefulsets',
  shortNames: ['sts'],
  categories: ['all'],
  isNamespaced: true,
  gated: {
    'StatefulSetSpec.ordinals': 'StatefulSetStartOrdinal',
    'StatefulSetSpec.persistentVolumeClaimRetentionPolicy': { gate: 'StatefulSetAutoDeletePVC', isDefaulted: true },
    'RollingUpdateStatefulSetStrategy.maxUnavailable': { gate: 'MaxUnavailableStatefulSet', isDefaulted: true },
  },
  name: dnsLabel,
  checksNamesOnce: true,
  needsQualifiedFinalizers: true,
  storage: { fromStored: (objects) => (objects as StatefulSet[]).map(typeClaims) },

  defaults(object) {
    const { spec } = typeClaims(object);
    spec.replicas ??= 1;
    spec.revisionHistoryLimit ??= 10;
    spec.podManagementPolicy ||= 'OrderedReady';
    if (!spec.updateStrategy.type)
      spec.updateStrategy = { type: 'RollingUpdate', rollingUpdate: spec.updateStrategy.rollingUpdate ?? {} };
    if (spec.updateStrategy.type === 'RollingUpdate' && spec.updateStrategy.rollingUpdate) {
      spec.updateStrategy.rollingUpdate.partition ??= 0;
      spec.updateStrategy.rollingUpdate.maxUnavailable ??= 1;
    }
    spec.persistentVolumeClaimRetentionPolicy ??= {};
    spec.persistentVolumeClaimRetentionPolicy.whenDeleted ||= 'Retain';
    spec.persistentVolumeClaimRetentionPolicy.whenScaled ||= 'Retain';
    spec.volumeClaimTemplates?.forEach(defaultClaim);
    defaultTemplate(spec.template);
  },
  validate,
  validateUpdate(object, old) {
    if (!keepsIdentity(object.value.spec, old.spec))
      object
        .at('spec')
        .forbidden(
          `${FIXED_IN_STATEFUL_SET} those of scaling and rolling out are forbidden: selector, serviceName, podManagementPolicy and volumeClaimTemplates are fixed`,
        );
  },
  warnings(object, write) {
    const warnings = templateWarnings(object, write);
    for (const [position, claim] of object.spec.volumeClaimTemplates?.entries() ?? [])
      claimWarnings(claim.spec, `spec.volumeClaimTemplates[${position}].spec`, (path, text) => warnings.push(`${path}: ${text}`));
    if ((object.spec.revisionHistoryLimit ?? 0) < 0)
      warnings.push('spec.revisionHistoryLimit: a negative limit keeps every revision; 0 or more is safer');
    return warnings;
  },
  generation: ({ spec }) => spec,

  status: {
    validate(object, old) {
      const status = object.at('status');
      checkCounts(status, {
        readyReplicas: ['replicas'],
        currentReplicas: ['replicas'],
        updatedReplicas: ['replicas'],
        availableReplicas: ['replicas', 'readyReplicas'],
      });
      checkCollisionCount(status, old.status);
    },
  },
  scale: scaling,

  columns: [
    nameColumn,
    column(
      'Ready',
      'The pods that are ready, of those wanted.',
      ({ spec, status }) => `${status.readyReplicas ?? 0}/${spec.replicas}`,
    ),
    ageColumn,
    ...containerColumns<StatefulSet>(({ spec }) => spec.template),
  ],
});
