// A HorizontalPodAutoscaler sets the replicas of a workload from its metrics. This is version 2, in which it is stored.

import type {
  HorizontalPodAutoscaler,
  HorizontalPodAutoscalerBehavior,
  HorizontalPodAutoscalerSpec,
  HorizontalPodAutoscalerStatus,
  HPAScalingPolicy,
  HPAScalingRules,
} from '../../model/schema/types/autoscaling-v2.ts';
import type { Rule } from '../../model/validation/field.ts';
import { dnsSubdomain } from '../../model/validation/names.ts';
import { atLeast, between, each, fields, nonNegative, oneOf, required, satisfies } from '../../model/validation/rules.ts';
import { ageColumn, column, nameColumn } from '../../rest/columns.ts';
import { type Column, defineKind } from '../../rest/kind.ts';
import { cpuMetric, dropCarriedAnnotations } from './conversion.ts';
import { formatMetrics, metricSpec, objectReference } from './metrics.ts';

const DEFAULT_CPU_PERCENT = 80;

const scalingRules = fields<HPAScalingRules>({
  stabilizationWindowSeconds: between(0, 3600),
  tolerance: satisfies((amount) => !amount.startsWith('-'), 'must be greater than or equal to 0'),
  selectPolicy: oneOf('Disabled', 'Max', 'Min'),
  policies: required(
    each(fields<HPAScalingPolicy>({ type: oneOf('Percent', 'Pods'), value: atLeast(1), periodSeconds: between(1, 1800) })),
  ),
});

const minReplicas: Rule<number> = (field) => {
  const wasZero = (field.scope.old as HorizontalPodAutoscaler | undefined)?.spec.minReplicas === 0;
  field.check(atLeast(wasZero || field.scope.features.has('HPAScaleToZero') ? 0 : 1));
};

const spec = fields<HorizontalPodAutoscalerSpec>(
  {
    scaleTargetRef: objectReference,
    minReplicas,
    maxReplicas: atLeast(1),
    metrics: each(metricSpec),
    behavior: fields<HorizontalPodAutoscalerBehavior>({ scaleUp: scalingRules, scaleDown: scalingRules }),
  },
  (field) => {
    const { minReplicas: least = 1, maxReplicas, metrics, scaleTargetRef } = field.value;
    if (maxReplicas < least) field.at('maxReplicas').invalid('must be greater than or equal to minReplicas');
    if (least === 0 && !metrics?.some(({ type }) => type === 'Object' || type === 'External'))
      field.at('metrics').forbidden('scaling to zero needs an Object or External metric');
    if (!scaleTargetRef.apiVersion?.match(/^[^/]+\//) && scaleTargetRef.kind !== 'ReplicationController')
      field.at('scaleTargetRef').at('apiVersion').invalid("must have a group, as in 'apps/v1'");
  },
);

export const specRule: Rule<HorizontalPodAutoscaler> = fields<HorizontalPodAutoscaler>({ spec });
export const statusRule: Rule<HorizontalPodAutoscaler> = fields<HorizontalPodAutoscaler>({
  status: fields<HorizontalPodAutoscalerStatus>({ currentReplicas: nonNegative, desiredReplicas: nonNegative }),
});

export function defaultScaling({ spec }: HorizontalPodAutoscaler): void {
  spec.minReplicas ??= 1;
  spec.metrics ??= [cpuMetric(DEFAULT_CPU_PERCENT)];
}

export function defaultBehavior({ spec }: HorizontalPodAutoscaler): void {
  if (!spec.behavior) return;
  const doubling = { type: 'Percent', value: 100, periodSeconds: 15 };
  const fourPods = { type: 'Pods', value: 4, periodSeconds: 15 };
  const { scaleUp, scaleDown } = spec.behavior;
  spec.behavior = {
    scaleUp: { stabilizationWindowSeconds: 0, selectPolicy: 'Max', policies: [fourPods, doubling], ...scaleUp },
    scaleDown: { selectPolicy: 'Max', policies: [{ ...doubling }], ...scaleDown },
  };
}

/** What both versions declare alike. */
export const names = {
  kind: 'HorizontalPodAutoscaler',
  resource: 'horizontalpodautoscalers',
  shortNames: ['hpa'],
  categories: ['all'],
  isNamespaced: true,
  name: dnsSubdomain,
  checksNamesOnce: true,
  needsQualifiedFinalizers: true,
};

export const columns: Column<HorizontalPodAutoscaler>[] = [
  nameColumn,
  column('Reference', 'The workload that it scales.', ({ spec }) => `${spec.scaleTargetRef.kind}/${spec.scaleTargetRef.name}`),
  column('Targets', 'Its metrics, each as current/target.', formatMetrics),
  column('MinPods', 'The fewest replicas that it may set.', ({ spec }) => String(spec.minReplicas)),
  column('MaxPods', 'The most replicas that it may set.', ({ spec }) => spec.maxReplicas),
  column('Replicas', 'The replicas that it last saw.', ({ status }) => status.currentReplicas ?? 0),
  ageColumn,
];

export const horizontalPodAutoscaler = defineKind<HorizontalPodAutoscaler>({
  ...names,
  apiVersion: 'autoscaling/v2',
  defaults(object) {
    dropCarriedAnnotations(object.metadata);
    defaultScaling(object);
    defaultBehavior(object);
  },
  gated: {
    'HorizontalPodAutoscalerCondition.observedGeneration': 'HPAGeneration',
    'MetricSpec.containerResource': 'HPAContainerMetrics',
    'HPAScalingRules.tolerance': 'HPAConfigurableTolerance',
  },
  validate: specRule,
  generation: (object) => object.spec,
  without: { HPAGeneration: { generation: undefined } },
  status: { validate: statusRule },
  columns,
});
