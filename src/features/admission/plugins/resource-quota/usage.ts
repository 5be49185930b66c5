// What an object counts for in a quota. A quota controller adds up the same figures.

import { startedContainers } from '../../../../kinds/pod-spec/container-lists.ts';
import { containerTotals, hasPodLevelResources } from '../../../../kinds/pod-spec/pod-resources.ts';
import { isExtendedResource, isHugePages } from '../../../../kinds/pod-spec/resources.ts';
import { Quantity } from '../../../../model/codec/quantity.ts';
import type { ApiObject } from '../../../../model/object.ts';
import type { PersistentVolumeClaim, Pod, Service } from '../../../../model/schema/types/core-v1.ts';
import type { ResourceClaim } from '../../../../model/schema/types/resource-v1.ts';
import { storageClassOf } from '../default-classes.ts';

/** Amounts, by the names that a quota uses. */
export type Usage = Map<string, Quantity>;

interface Meter<T extends ApiObject = ApiObject> {
  /** Whether it can give an amount under this name. */
  measures(name: string): boolean;
  usage(object: T, now: number): [string, Quantity][];
}

const COMPUTE = ['cpu', 'memory', 'ephemeral-storage'];
const STORAGE_CLASS = '.storageclass.storage.k8s.io/';
const DEVICE_CLASS = '.deviceclass.resource.k8s.io/devices';
const MOST_DEVICES_IN_A_CLAIM = 32;

/** These are also counted under their bare names. */
const BARE_COUNTS = ['configmaps', 'persistentvolumeclaims', 'replicationcontrollers', 'resourcequotas', 'secrets', 'services'];

const larger = (left: Quantity, right: Quantity | undefined): Quantity => (right && right.compare(left) > 0 ? right : left);

/** While a resize is under way, a container holds the larger of what it has and what it asks for. */
function podTotals({ spec, status }: Pod, side: 'requests' | 'limits'): Usage {
  const totals = containerTotals(spec, side);
  const statuses = [...(status.initContainerStatuses ?? []), ...(status.containerStatuses ?? [])];
  const held = new Map(statuses.map(({ name, resources }) => [name, resources]));
  const asHeld = (list: Pod['spec']['initContainers'] | null): Pod['spec']['initContainers'] =>
    list?.map((container) => ({ ...container, resources: held.get(container.name) ?? container.resources }));
  for (const [name, amount] of containerTotals(
    { initContainers: asHeld(spec.initContainers), containers: asHeld(spec.containers) },
    side,
  )) {
    totals.set(name, larger(amount, totals.get(name)));
  }
  for (const [name, amount] of Object.entries(spec.resources?.[side] ?? {})) totals.set(name, Quantity.parse(amount));
  for (const [name, amount] of Object.entries(spec.overhead ?? {})) {
    const total = totals.get(name) ?? Quantity.ZERO;
    if (side === 'requests' || total.sign() > 0) totals.set(name, total.add(Quantity.parse(amount)));
  }
  return totals;
}

function hasEnded({ metadata: { deletionTimestamp, deletionGracePeriodSeconds }, status }: Pod, now: number): boolean {
  if (status.phase === 'Succeeded' || status.phase === 'Failed') return true;
  return deletionTimestamp ? now > Date.parse(deletionTimestamp) + Number(deletionGracePeriodSeconds ?? Infinity) * 1000 : false;
}

function requestNames(resource: string): string[] {
  if (COMPUTE.includes(resource) || isHugePages(resource)) return [resource, `requests.${resource}`];
  return isExtendedResource(resource) ? [`requests.${resource}`] : [];
}

const pods: Meter<Pod> = {
  measures: (name) =>
    name === 'pods' ||
    requestNames(name.replace(/^requests\./, '')).includes(name) ||
    COMPUTE.some((resource) => name === `limits.${resource}`),
  usage(pod, now) {
    if (hasEnded(pod, now)) return [];
    const usage: [string, Quantity][] = [['pods', Quantity.of(1)]];
    for (const [resource, amount] of podTotals(pod, 'requests'))
      for (const name of requestNames(resource)) usage.push([name, amount]);
    for (const [resource, amount] of podTotals(pod, 'limits'))
      if (COMPUTE.includes(resource)) usage.push([`limits.${resource}`, amount]);
    return usage;
  },
};

const services: Meter<Service> = {
  measures: (name) => name === 'services.nodeports' || name === 'services.loadbalancers',
  usage({ spec: { type, ports = [], allocateLoadBalancerNodePorts } }) {
    const exposed = type === 'NodePort' || type === 'LoadBalancer' ? ports : [];
    const nodePorts = exposed.filter(({ nodePort }) => nodePort || allocateLoadBalancerNodePorts !== false);
    return [
      ['services.nodeports', Quantity.of(nodePorts.length)],
      ['services.loadbalancers', Quantity.of(type === 'LoadBalancer' ? 1 : 0)],
    ];
  },
};

const volumeClaims: Meter<PersistentVolumeClaim> = {
  measures: (name) =>
    name === 'requests.storage' ||
    [`${STORAGE_CLASS}requests.storage`, `${STORAGE_CLASS}persistentvolumeclaims`].some((end) => name.endsWith(end)),
  usage(claim) {
    const exact = larger(
      Quantity.parse(claim.spec.resources.requests?.storage ?? '0'),
      Quantity.parse(claim.status.allocatedResources?.storage ?? '0'),
    );
    const size = exact.isInteger() ? exact : Quantity.of(exact.value());
    const className = storageClassOf(claim);
    if (!className) return [['requests.storage', size]];
    return [
      ['requests.storage', size],
      [`${className}${STORAGE_CLASS}requests.storage`, size],
      [`${className}${STORAGE_CLASS}persistentvolumeclaims`, Quantity.of(1)],
    ];
  },
};

const resourceClaims: Meter<ResourceClaim> = {
  measures: (name) => name.endsWith(DEVICE_CLASS),
  /** Which of a request's alternatives is chosen is not known, so each class is charged for its costliest. */
  usage: ({ spec }) =>
    (spec.devices.requests ?? []).flatMap(({ exactly, firstAvailable = [] }) => {
      const most: Usage = new Map();
      for (const { deviceClassName, allocationMode, count = 0 } of exactly ? [exactly] : firstAvailable) {
        const name = deviceClassName + DEVICE_CLASS;
        most.set(name, larger(Quantity.of(allocationMode === 'All' ? MOST_DEVICES_IN_A_CLAIM : count), most.get(name)));
      }
      return [...most];
    }),
};

const METERS = new Map<string, Meter>([
  ['pods', pods],
  ['services', services],
  ['persistentvolumeclaims', volumeClaims],
  ['resourceclaims.resource.k8s.io', resourceClaims],
]);

const countNames = (id: string): string[] => (BARE_COUNTS.includes(id) ? [`count/${id}`, id] : [`count/${id}`]);

/** Whether objects of the resource with this id count towards a quota's entry of this name. */
export function isMeasured(id: string, name: string): boolean {
  return countNames(id).includes(name) || METERS.get(id)?.measures(name) === true;
}

/** Whether more than their number counts. */
export const isMetered = (id: string): boolean => METERS.has(id);

export function usageOf(id: string, object: ApiObject, now: number): Usage {
  const usage: Usage = new Map(countNames(id).map((name) => [name, Quantity.of(1)]));
  for (const [name, amount] of METERS.get(id)?.usage(object, now) ?? []) usage.set(name, usage.get(name)?.add(amount) ?? amount);
  return usage;
}

/** A quota on cpu or memory means nothing unless every container states it. Names those that do not. */
export function unstatedIn({ spec }: Pod, name: string): string[] {
  const [, side, resource] = /^(?:(limits)\.|requests\.)?(cpu|memory)$/.exec(name) ?? [];
  if (!resource || hasPodLevelResources(spec)) return [];
  return startedContainers(spec)
    .filter(({ resources }) => resources[side ? 'limits' : 'requests']?.[resource] === undefined)
    .map((container) => container.name);
}
