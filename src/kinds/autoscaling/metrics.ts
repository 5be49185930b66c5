// The metrics that an autoscaler follows: their rules, and how a table shows them.
import type {
  ContainerResourceMetricSource,
  CrossVersionObjectReference,
  ExternalMetricSource,
  HorizontalPodAutoscaler,
  MetricIdentifier,
  MetricSpec,
  MetricStatus,
  MetricTarget,
  ObjectMetricSource,
  PodsMetricSource,
  ResourceMetricSource,
} from '../../model/schema/types/autoscaling-v2.ts';
import type { Rule } from '../../model/validation/field.ts';
import { dnsLabel, pathSegment } from '../../model/validation/names.ts';
import { all, atLeast, fields, required, satisfies } from '../../model/validation/rules.ts';
import { containerResourceName, positiveQuantity } from '../pod-spec/resources.ts';

/** The member that holds each type of metric. Of several, the first counts. */
const SOURCES = {
  Object: 'object',
  External: 'external',
  Pods: 'pods',
  Resource: 'resource',
  ContainerResource: 'containerResource',
} as const;
const TARGET_TYPES = ['Utilization', 'Value', 'AverageValue'];
const SHOWN_METRICS = 2;

const sourceName = (type: string): (typeof SOURCES)[keyof typeof SOURCES] | undefined =>
  Object.hasOwn(SOURCES, type) ? SOURCES[type as keyof typeof SOURCES] : undefined;

export const objectReference: Rule<CrossVersionObjectReference> = fields<CrossVersionObjectReference>({
  kind: required(pathSegment),
  name: required(pathSegment),
  apiVersion: satisfies((text) => text.split('/').length <= 2, "must be a version, or a group and a version, such as 'apps/v1'"),
});

const metric = fields<MetricIdentifier>({ name: required(pathSegment) });

const anyTarget = fields<MetricTarget>({
  type: all(
    required(),
    satisfies((type) => TARGET_TYPES.includes(type), `must be one of ${TARGET_TYPES.join(', ')}`),
  ),
  value: positiveQuantity,
  averageValue: positiveQuantity,
  averageUtilization: atLeast(1),
});

type Amount = 'value' | 'averageValue' | 'averageUtilization';

/** A target with at least one of these amounts. Its lack is reported at the first. */
function targetWith(...amounts: [Amount, ...Amount[]]): Rule<MetricTarget> {
  return all(anyTarget, (target) => {
    if (amounts.every((name) => target.value[name] === undefined))
      target.at(amounts[0]).required(`must have ${amounts.join(' or ')}`);
  });
}

function notBoth(one: Amount, other: Amount): Rule<MetricTarget> {
  return (target) => {
    if (target.value[one] !== undefined && target.value[other] !== undefined)
      target.at(one).forbidden(`may not be given together with ${other}`);
  };
}

const resourceTarget = all(targetWith('averageUtilization', 'averageValue'), notBoth('averageValue', 'averageUtilization'));

const sourceRules = fields<Omit<MetricSpec, 'type'>>({
  object: fields<ObjectMetricSource>({ describedObject: objectReference, metric, target: targetWith('averageValue', 'value') }),
  external: fields<ExternalMetricSource>({
    metric,
    target: all(targetWith('averageValue', 'value'), notBoth('value', 'averageValue')),
  }),
  pods: fields<PodsMetricSource>({ metric, target: targetWith('averageValue') }),
  resource: fields<ResourceMetricSource>({ name: required(), target: resourceTarget }),
  containerResource: fields<ContainerResourceMetricSource>({
    name: required(containerResourceName),
    container: required(dnsLabel),
    target: resourceTarget,
  }),
});

export const metricSpec: Rule<MetricSpec> = (spec) => {
  const expected = sourceName(spec.value.type);
  const present = Object.values(SOURCES).filter((name) => spec.value[name]);
  const [first] = present;
  if (spec.value.type === '') spec.at('type').required();
  if (!expected) spec.at('type').notSupported(Object.keys(SOURCES));
  else if (!spec.value[expected]) spec.at(expected).required(`a metric of type ${spec.value.type} must have it`);
  if (first) sourceRules(spec.with({ [first]: spec.value[first] }));
  if (present.length > 1)
    for (const name of present) if (name !== expected) spec.at(name).forbidden('may only have the source that `type` names');
};

function formatMetric(spec: MetricSpec, status: MetricStatus | undefined): string {
  const name = sourceName(spec.type);
  const source = name && spec[name];
  if (!name || !source) return '<unknown type>';
  const { target } = source;
  const current = status?.[name]?.current;
  const average = `${current?.averageValue ?? '<unknown>'}/${target.averageValue}`;
  if ('metric' in source) {
    if (target.averageValue === undefined) return `${current ? (current.value ?? '<nil>') : '<unknown>'}/${target.value}`;
    return name === 'pods' ? average : `${average} (avg)`;
  }
  if (target.averageValue !== undefined) return `${source.name}: ${average}`;
  const percent = (value: number | undefined, otherwise: string): string => (value === undefined ? otherwise : `${value}%`);
  return `${source.name}: ${percent(current?.averageUtilization, '<unknown>')}/${percent(target.averageUtilization, '<auto>')}`;
}

/** The first metrics, each as current/target. */
export function formatMetrics({ spec: { metrics = [] }, status }: HorizontalPodAutoscaler): string {
  const shown = metrics.slice(0, SHOWN_METRICS).map((spec, position) => formatMetric(spec, status.currentMetrics?.[position]));
  return (shown.join(', ') || '<none>') + (metrics.length > SHOWN_METRICS ? ` + ${metrics.length - SHOWN_METRICS} more...` : '');
}
