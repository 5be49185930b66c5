// A PodDisruptionBudget limits how many pods of an application may be evicted at one time.
import type {
  PodDisruptionBudget,
  PodDisruptionBudgetSpec,
  PodDisruptionBudgetStatus,
} from '../../model/schema/types/policy-v1.ts';
import { conditions } from '../../model/validation/conditions.ts';
import { labelSelector } from '../../model/validation/labels.ts';
import { fields, nonNegative, oneOf } from '../../model/validation/rules.ts';
import { ageColumn, column, nameColumn } from '../../rest/columns.ts';
import { defineKind } from '../../rest/kind.ts';
import { countOrShare, INTEGER } from '../pod-spec/workload.ts';

const spec = fields<PodDisruptionBudgetSpec>(
  {
    selector: labelSelector,
    minAvailable: countOrShare,
    maxUnavailable: countOrShare,
    unhealthyPodEvictionPolicy: oneOf('AlwaysAllow', 'IfHealthyBudget'),
  },
  (field) => {
    if (field.value.minAvailable !== undefined && field.value.maxUnavailable !== undefined)
      field.invalid('may have minAvailable or maxUnavailable, but not both');
  },
);

const status = fields<PodDisruptionBudgetStatus>({
  disruptionsAllowed: nonNegative,
  currentHealthy: nonNegative,
  desiredHealthy: nonNegative,
  expectedPods: nonNegative,
  conditions,
});

export const podDisruptionBudget = defineKind<PodDisruptionBudget>({
  apiVersion: 'policy/v1',
  kind: 'PodDisruptionBudget',
  resource: 'poddisruptionbudgets',
  shortNames: ['pdb'],
  isNamespaced: true,
  gated: {
    'PodDisruptionBudgetSpec.unhealthyPodEvictionPolicy': 'PDBUnhealthyPodEvictionPolicy',
  },
  needsResourceVersion: true,
  checksMetadataLast: true,

  validate: fields<PodDisruptionBudget>({ spec }),
  generation: ({ spec }) => spec,
  status: { validate: fields<PodDisruptionBudget>({ status }) },

  columns: [
    nameColumn,
    column('Min Available', 'The pods that must stay available.', ({ spec }) => String(spec.minAvailable ?? 'N/A')),
    column('Max Unavailable', 'The pods that may be unavailable.', ({ spec }) => String(spec.maxUnavailable ?? 'N/A')),
    column('Allowed Disruptions', 'The pods that may be evicted now.', ({ status }) => status.disruptionsAllowed, INTEGER),
    ageColumn,
  ],
});
