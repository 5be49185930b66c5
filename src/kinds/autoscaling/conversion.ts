// Between the two versions of an autoscaler. Version 1 has a field for cpu alone, and carries the rest as JSON in annotations.
import { isObject, type Json, type JsonObject } from '../../base/json.ts';
import { setAnnotation } from '../../model/annotate.ts';
import { conform } from '../../model/codec/decode.ts';
import { parseJson, stringifyJson, withGoEscapes } from '../../model/codec/json.ts';
import { namedSchema } from '../../model/schema/builtin.ts';
import type { HorizontalPodAutoscaler as V1 } from '../../model/schema/types/autoscaling-v1.ts';
import type {
  HPAScalingRules,
  MetricSpec,
  MetricStatus,
  HorizontalPodAutoscaler as V2,
} from '../../model/schema/types/autoscaling-v2.ts';
import type { ObjectMeta } from '../../model/schema/types/meta-v1.ts';
import { flattenMetric, nestMetric } from './flat-metrics.ts';

const METRICS = 'autoscaling.alpha.kubernetes.io/metrics';
const BEHAVIOR = 'autoscaling.alpha.kubernetes.io/behavior';
export const CURRENT_METRICS = 'autoscaling.alpha.kubernetes.io/current-metrics';
const CONDITIONS = 'autoscaling.alpha.kubernetes.io/conditions';

export const SPEC_ANNOTATIONS = [METRICS, BEHAVIOR];
export const STATUS_ANNOTATIONS = [CURRENT_METRICS, CONDITIONS];

export function dropCarriedAnnotations(metadata: ObjectMeta): void {
  if (metadata.annotations)
    for (const key of [...SPEC_ANNOTATIONS, ...STATUS_ANNOTATIONS]) setAnnotation(metadata, key, undefined);
}

export function cpuMetric(averageUtilization: number): MetricSpec {
  return { type: 'Resource', resource: { name: 'cpu', target: { type: 'Utilization', averageUtilization } } };
}

const cpuTarget = ({ type, resource }: MetricSpec): number | undefined =>
  type === 'Resource' && resource?.name === 'cpu' ? resource.target.averageUtilization : undefined;
const cpuUse = ({ type, resource }: MetricStatus): number | undefined =>
  type === 'Resource' && resource?.name === 'cpu' ? resource.current.averageUtilization : undefined;

/** In the annotation these names have capitals, and what is unset is null. */
function capitalized(rules: HPAScalingRules | undefined): Json {
  if (!rules) return null;
  return {
    StabilizationWindowSeconds: rules.stabilizationWindowSeconds ?? null,
    SelectPolicy: rules.selectPolicy ?? null,
    Policies:
      rules.policies?.map(({ type, value, periodSeconds }) => ({ Type: type, Value: value, PeriodSeconds: periodSeconds })) ??
      null,
    Tolerance: rules.tolerance ?? null,
  };
}

function uncapitalized(value: Json | undefined): Json | undefined {
  if (Array.isArray(value)) return value.map((item) => uncapitalized(item) ?? null);
  if (!isObject(value)) return value;
  return Object.fromEntries(
    Object.entries(value).map(([key, member]) => [key.charAt(0).toLowerCase() + key.slice(1), uncapitalized(member)]),
  );
}

export function toV1({ metadata: stored, spec, status }: V2): V1 {
  const { metrics = [], behavior, ...scaling } = spec;
  const { currentMetrics, conditions, ...counts } = status;
  const metadata = { ...stored };
  const carry = (key: string, value: Json | undefined): void =>
    setAnnotation(
      metadata,
      key,
      value === undefined || (Array.isArray(value) && value.length === 0) ? undefined : withGoEscapes(stringifyJson(value)),
    );
  carry(
    METRICS,
    metrics.filter((metric) => cpuTarget(metric) === undefined).map((metric) => flattenMetric(metric, 'target')),
  );
  carry(BEHAVIOR, behavior && { ScaleUp: capitalized(behavior.scaleUp), ScaleDown: capitalized(behavior.scaleDown) });
  carry(
    CURRENT_METRICS,
    currentMetrics?.map((metric) => flattenMetric(metric, 'current')),
  );
  carry(CONDITIONS, conditions);
  return {
    metadata,
    spec: { ...scaling, targetCPUUtilizationPercentage: metrics.map(cpuTarget).find((percent) => percent !== undefined) },
    status: {
      ...counts,
      currentReplicas: counts.currentReplicas ?? 0,
      currentCPUUtilizationPercentage: currentMetrics?.map(cpuUse).findLast((percent) => percent !== undefined),
    },
  };
}

/** What an annotation carries, as members of the spec or status of version 2. One that cannot be read carries nothing. */
function carried<Part extends 'spec' | 'status'>(
  part: Part,
  text: string | undefined,
  toMembers: (value: Json) => JsonObject,
): Partial<V2[Part]> {
  if (text === undefined) return {};
  const schema = namedSchema(`io.k8s.api.autoscaling.v2.HorizontalPodAutoscaler${part === 'spec' ? 'Spec' : 'Status'}`);
  try {
    return conform(schema, toMembers(parseJson(text))) as Partial<V2[Part]>;
  } catch {
    return {};
  }
}

export function fromV1({ metadata: sent, spec, status }: V1): V2 {
  const { targetCPUUtilizationPercentage: target, ...scaling } = spec;
  const { currentCPUUtilizationPercentage: use, ...counts } = status;
  const annotations = sent.annotations ?? {};
  const nested = (list: Json, side: 'target' | 'current'): Json =>
    Array.isArray(list) ? list.map((item) => nestMetric(item, side)) : list;

  const { metrics: others = [] } = carried('spec', annotations[METRICS], (list) => ({ metrics: nested(list, 'target') }));
  const { behavior } = carried('spec', annotations[BEHAVIOR], (value) => ({ behavior: uncapitalized(value) }));
  const { currentMetrics } = carried('status', annotations[CURRENT_METRICS], (list) => ({
    currentMetrics: nested(list, 'current'),
  }));
  const { conditions } = carried('status', annotations[CONDITIONS], (list) => ({ conditions: list }));
  const metrics = target === undefined ? others : [...others, cpuMetric(target)];
  const cpuOnly =
    use === undefined ? null : [{ type: 'Resource', resource: { name: 'cpu', current: { averageUtilization: use } } }];

  const metadata = { ...sent };
  dropCarriedAnnotations(metadata);
  return {
    metadata,
    spec: {
      ...scaling,
      metrics: metrics.length > 0 ? metrics : undefined,
      behavior: behavior?.scaleUp || behavior?.scaleDown ? behavior : undefined,
    },
    status: {
      ...counts,
      currentReplicas: counts.currentReplicas || undefined,
      currentMetrics: currentMetrics ?? cpuOnly,
      conditions,
    },
  };
}
