// Applies the defaults and bounds of a namespace's LimitRanges to pods and volume claims.

import { getMember, type Json } from '../../../base/json.ts';
import { providedRatio } from '../../../base/phrases/access.ts';
import { startedContainers } from '../../../kinds/pod-spec/container-lists.ts';
import { containerTotals } from '../../../kinds/pod-spec/pod-resources.ts';
import { compareAmounts, type ResourceList } from '../../../kinds/pod-spec/resources.ts';
import { Quantity } from '../../../model/codec/quantity.ts';
import type {
  Container,
  LimitRange,
  LimitRangeItem,
  PersistentVolumeClaim,
  Pod,
  PodSpec,
} from '../../../model/schema/types/core-v1.ts';
import type { AdmissionPlugin, AdmissionRequest } from '../../../rest/admission.ts';
import type { Core } from '../../../rest/core.ts';
import { containersIn, refusal } from '../requests.ts';
import { assign } from '../steps.ts';

type Side = 'requests' | 'limits';
type Amounts = Partial<Record<Side, ResourceList>>;

/** Gives a line for the pod's annotation, if anything was missing. */
function fillIn(
  request: AdmissionRequest,
  at: string,
  { resources, name }: Container,
  side: Side,
  defaults: ResourceList,
): string[] {
  const missing = Object.keys(defaults).filter((resource) => getMember(resources[side], resource) === undefined);
  if (missing.length === 0) return [];
  assign(request, `${at}/resources`, resources, { [side]: { ...defaults, ...resources[side] } });
  const noun = at.startsWith('/spec/initContainers') ? 'init container' : 'container';
  return [`${missing.sort().join(', ')} ${side.slice(0, -1)} for ${noun} ${name}`];
}

function applyDefaults(request: AdmissionRequest, range: LimitRange): void {
  const { metadata, spec } = request.object as Pod;
  const items = (range.spec.limits ?? []).filter(({ type }) => type === 'Container');
  const requests = Object.fromEntries(items.flatMap((item) => Object.entries(item.defaultRequest ?? {})));
  const limits = Object.fromEntries(items.flatMap((item) => Object.entries(item.default ?? {})));
  const changes = [...containersIn(spec, 'containers', 'initContainers')].flatMap(([at, container]) => [
    ...fillIn(request, at, container, 'requests', requests),
    ...fillIn(request, at, container, 'limits', limits),
  ]);
  if (changes.length === 0) return;
  const annotations = { ...metadata.annotations, 'kubernetes.io/limit-ranger': `LimitRanger plugin set: ${changes.join('; ')}` };
  assign(request, '/metadata', metadata, { annotations });
  // The defaults of a pod's own resources follow from those of its containers.
  if (spec.resources)
    assign(request, '/spec', spec, { resources: (request.decode(request.object as unknown as Json) as Pod).spec.resources });
}

/** The side that a bound is about must be given. The other must be within the bound too, if it is given. */
function outOfBounds(item: LimitRangeItem, bound: 'min' | 'max', amounts: Amounts, needed: Side): string[] {
  return Object.entries(item[bound] ?? {}).flatMap(([resource, edge]) => {
    const rule = `${bound}imum ${resource} usage per ${item.type} is ${edge}`;
    if (getMember(amounts[needed], resource) === undefined) return `${rule}.  No ${needed.slice(0, -1)} is specified`;
    for (const side of needed === 'limits' ? (['limits', 'requests'] as const) : (['requests', 'limits'] as const)) {
      const amount = getMember(amounts[side], resource);
      if (amount && compareAmounts(amount, edge) * (bound === 'min' ? -1 : 1) > 0)
        return `${rule}, but ${side.slice(0, -1)} is ${amount}`;
    }
    return [];
  });
}

function overRatio({ type, maxLimitRequestRatio = {} }: LimitRangeItem, { requests, limits }: Amounts): string[] {
  const milli = (amount = '0'): bigint => Quantity.parse(amount).milliValue();
  return Object.entries(maxLimitRequestRatio).flatMap(([resource, ratio]) => {
    const rule = `${resource} max limit to request ratio per ${type} is ${ratio}`;
    const [request, limit] = [milli(getMember(requests, resource)), milli(getMember(limits, resource))];
    if (request === 0n || limit === 0n) return `${rule}, so both must be specified and not 0`;
    return limit * 1000n > request * milli(ratio) ? `${rule}, ${providedRatio(Number(limit) / Number(request))}` : [];
  });
}

function podAmounts(spec: PodSpec, side: Side): ResourceList {
  const totals = [...containerTotals(spec, side)].map(([resource, total]) => [resource, total.toString()]);
  return { ...Object.fromEntries(totals), ...spec.resources?.[side] };
}

function podViolations({ spec }: Pod, item: LimitRangeItem): string[] {
  const check = (amounts: Amounts): string[] => [
    ...outOfBounds(item, 'min', amounts, 'requests'),
    ...outOfBounds(item, 'max', amounts, 'limits'),
    ...overRatio(item, amounts),
  ];
  if (item.type === 'Container') return startedContainers(spec).flatMap(({ resources }) => check(resources));
  return item.type === 'Pod' ? check({ requests: podAmounts(spec, 'requests'), limits: podAmounts(spec, 'limits') }) : [];
}

function claimViolations({ spec }: PersistentVolumeClaim, item: LimitRangeItem): string[] {
  if (item.type !== 'PersistentVolumeClaim') return [];
  const amounts = { requests: spec.resources.requests };
  return [...outOfBounds(item, 'min', amounts, 'requests'), ...outOfBounds(item, 'max', amounts, 'requests')];
}

export function limitRanger({ objects }: Core): AdmissionPlugin {
  const ranges = objects.view<LimitRange>('limitranges');

  /** A pod's resources change only by resizing, and nothing must hold up an object that is being deleted. */
  function rangesFor({ operation, resource, subresource, namespace, object, old }: AdmissionRequest): LimitRange[] {
    if (ranges.size === 0 || !object || old?.metadata.deletionTimestamp) return [];
    const endpoint = resource.id === 'pods' && operation !== 'CREATE' ? 'resize' : '';
    return subresource === endpoint ? ranges.list(namespace) : [];
  }

  return {
    resources: ['pods', 'persistentvolumeclaims'],
    mutate(request) {
      if (request.resource.id === 'pods') for (const range of rangesFor(request)) applyDefaults(request, range);
    },
    validate(request) {
      const { resource, object } = request;
      for (const { spec } of rangesFor(request)) {
        const violations = (spec.limits ?? []).flatMap((item) =>
          resource.id === 'pods' ? podViolations(object as Pod, item) : claimViolations(object as PersistentVolumeClaim, item),
        );
        if (violations.length > 0) throw refusal(request, [...new Set(violations)].join('; '));
      }
    },
  };
}
