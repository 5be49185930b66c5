// A Deployment keeps a number of pods running, and replaces them step by step when their template changes.

import { isEqual } from '../../base/json.ts';
import { SHORT_PROGRESS_DEADLINE } from '../../base/phrases/fields.ts';
import type {
  Deployment,
  DeploymentSpec,
  DeploymentStrategy,
  RollingUpdateDeployment,
} from '../../model/schema/types/apps-v1.ts';
import type { Rule } from '../../model/validation/field.ts';
import { dnsSubdomain } from '../../model/validation/names.ts';
import { fields, immutable, nonNegative } from '../../model/validation/rules.ts';
import { ageColumn, column, nameColumn } from '../../rest/columns.ts';
import { defineKind } from '../../rest/kind.ts';
import { defaultTemplate } from '../pod-spec/defaults.ts';
import { hostnameWarnings, podWarnings } from '../pod-spec/warnings.ts';
import {
  amountOf,
  checkCollisionCount,
  checkCounts,
  countOrPercent,
  countOrShare,
  scaling,
  selectedTemplate,
  templateColumns,
} from '../pod-spec/workload.ts';

const rollingUpdate = fields<RollingUpdateDeployment>({ maxUnavailable: countOrShare, maxSurge: countOrPercent }, (update) => {
  if (amountOf(update.value.maxUnavailable) === 0 && amountOf(update.value.maxSurge) === 0)
    update.at('maxUnavailable').invalid('may not be 0 when `maxSurge` is 0, or no pod could be replaced');
});

const strategy: Rule<DeploymentStrategy> = (field) => {
  if (field.value.type === 'RollingUpdate') field.at('rollingUpdate').check(rollingUpdate);
  else if (field.value.type !== 'Recreate') field.notSupported(['Recreate', 'RollingUpdate']);
  else if (field.value.rollingUpdate)
    field.at('rollingUpdate').forbidden("may not be specified when strategy `type` is 'Recreate'");
};

const deadlineLeavesTime: Rule<DeploymentSpec> = (spec) => {
  const { progressDeadlineSeconds = Infinity, minReadySeconds = 0 } = spec.value;
  if (progressDeadlineSeconds <= minReadySeconds) spec.at('progressDeadlineSeconds').invalid(SHORT_PROGRESS_DEADLINE);
};

const spec = fields<DeploymentSpec>(
  {
    replicas: nonNegative,
    strategy,
    minReadySeconds: nonNegative,
    revisionHistoryLimit: nonNegative,
    progressDeadlineSeconds: nonNegative,
  },
  selectedTemplate('deployment'),
  deadlineLeavesTime,
);

/** Its controller copies the annotations to ReplicaSets, so they count as much as the spec. */
const generation = ({ spec, metadata }: Deployment): unknown => [spec, metadata.annotations];

export const deployment = defineKind<Deployment>({
  apiVersion: 'apps/v1',
  kind: 'Deployment',
  resource: 'deployments',
  shortNames: ['deploy'],
  categories: ['all'],
  isNamespaced: true,
  gated: { 'DeploymentStatus.terminatingReplicas': 'DeploymentReplicaSetTerminatingReplicas' },
  name: dnsSubdomain,
  checksNamesOnce: true,
  needsQualifiedFinalizers: true,

  defaults({ spec }) {
    spec.replicas ??= 1;
    spec.revisionHistoryLimit ??= 10;
    spec.progressDeadlineSeconds ??= 600;
    spec.strategy.type ||= 'RollingUpdate';
    if (spec.strategy.type === 'RollingUpdate') {
      spec.strategy.rollingUpdate ??= {};
      spec.strategy.rollingUpdate.maxUnavailable ??= '25%';
      spec.strategy.rollingUpdate.maxSurge ??= '25%';
    }
    defaultTemplate(spec.template);
  },
  validate: fields<Deployment>({ spec }),
  validateUpdate: (object, old) => immutable(object.at('spec'), old.spec, 'selector'),
  warnings(object, { old }) {
    if (old && isEqual(generation(object), generation(old))) return [];
    return [...(old ? [] : hostnameWarnings(object.metadata)), ...podWarnings(object.spec.template, 'spec.template.')];
  },
  generation,

  status: {
    ignored: [['spec'], ['metadata', 'labels']],
    prepare({ metadata }, { old }) {
      metadata.labels = old.metadata.labels;
    },
    validate(object, old) {
      const status = object.at('status');
      checkCounts(status, {
        updatedReplicas: ['replicas'],
        readyReplicas: ['replicas'],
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
    column('Up-to-date', 'The pods that have the current template.', ({ status }) => status.updatedReplicas ?? 0),
    column('Available', 'The pods that have been ready for minReadySeconds.', ({ status }) => status.availableReplicas ?? 0),
    ageColumn,
    ...templateColumns,
  ],
});
