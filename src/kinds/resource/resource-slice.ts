// A driver's list of the devices in one pool.

import { isEqual } from '../../base/json.ts';
import { formatTime } from '../../model/codec/time.ts';
import type { Features } from '../../model/release/features.ts';
import type {
  Device,
  DeviceAttribute,
  DeviceTaint,
  ResourcePool,
  ResourceSlice,
  ResourceSliceSpec,
} from '../../model/schema/types/resource-v1.ts';
import type { Rule } from '../../model/validation/field.ts';
import { distinctBy } from '../../model/validation/lists.ts';
import { dnsLabel, dnsSubdomain, driverName } from '../../model/validation/names.ts';
import {
  all,
  atLeast,
  byFeature,
  each,
  fields,
  immutable,
  maxBytes,
  maxItems,
  nonNegative,
  satisfies,
} from '../../model/validation/rules.ts';
import { ageColumn, column, nameColumn } from '../../rest/columns.ts';
import { defineKind } from '../../rest/kind.ts';
import { countChange } from '../generation.ts';
import { nodeSelector } from '../pod-spec/node-selector.ts';
import { attributeName, bindingConditions, deviceTaint, poolName, upTo } from './common.ts';
import { checkRequestPolicy, sharedCounters } from './device-sharing.ts';
import { deviceVersions, sliceBeta } from './first-beta.ts';

const MAX_PROPERTIES = 32;
const ONE_WAY = 'needs exactly one of `nodeName`, `nodeSelector` and `allNodes`';
const SEMANTIC_VERSION = /^(?:0|[1-9]\d*)\.(?:0|[1-9]\d*)\.(?:0|[1-9]\d*)(?:-([-\dA-Za-z.]+))?(?:\+([-\dA-Za-z.]+))?$/;

const GATED_IN_DEVICE = [
  ['taints', 'DRADeviceTaints'],
  ['consumesCounters', 'DRAPartitionableDevices'],
  ['nodeName', 'DRAPartitionableDevices'],
  ['nodeSelector', 'DRAPartitionableDevices'],
  ['allNodes', 'DRAPartitionableDevices'],
  ['bindsToNode', 'DRADeviceBindingConditions'],
  ['bindingConditions', 'DRADeviceBindingConditions'],
  ['bindingFailureConditions', 'DRADeviceBindingConditions'],
  ['allowMultipleAllocations', 'DRAConsumableCapacity'],
] as const;

function isSemanticVersion(text: string): boolean {
  const [matched, preRelease = 'a', build = 'a'] = SEMANTIC_VERSION.exec(text) ?? [];
  const hasEmptyPart = `${preRelease}.${build}`.split('.').includes('');
  return Boolean(matched) && !hasEmptyPart && !preRelease.split('.').some((part) => /^0\d+$/.test(part));
}

const attribute = fields<DeviceAttribute>(
  { string: maxBytes(64), version: all(satisfies(isSemanticVersion, 'must be a semantic version such as 1.2.3'), maxBytes(64)) },
  (field) => {
    const count = Object.values(field.value).filter((value) => value !== undefined).length;
    if (count === 0) field.required('needs one of int, bool, string and version');
    if (count > 1) field.invalid('may have only one of int, bool, string and version');
  },
);

/** A name that is too long loses its middle in a path. */
const shortened = (name: string): string => (name.length > 96 ? `${name.slice(0, 47)}...${name.slice(-46)}` : name);

const properties: Rule<Device> = (device) => {
  const { attributes = {}, capacity = {} } = device.value;
  for (const [name, value] of Object.entries(attributes)) {
    const field = device.at('attributes').index(shortened(name), value);
    attributeName(field.with(name));
    attribute(field);
  }
  for (const [name, value] of Object.entries(capacity)) {
    const field = device.at('capacity').index(shortened(name), value);
    attributeName(field.with(name));
    checkRequestPolicy(field, device.value);
  }
  const count = Object.keys(attributes).length + Object.keys(capacity).length;
  if (count > MAX_PROPERTIES) device.with(count).invalid(`may have at most ${MAX_PROPERTIES} attributes and capacities together`);
};

const oneWayToNodes: Rule<ResourceSliceSpec> = (spec) => {
  const { nodeName, nodeSelector: selector, allNodes, perDeviceNodeSelection } = spec.value;
  const count = [nodeName, selector, allNodes, perDeviceNodeSelection].filter(Boolean).length;
  if (count === 0) spec.required(ONE_WAY);
  if (count > 1) spec.with(count).invalid(ONE_WAY);
  const terms = spec.at('nodeSelector').at('nodeSelectorTerms');
  if (selector && terms.value?.length !== 1) terms.invalid('must have exactly one term');
};

const isTrue: Rule<boolean> = satisfies((isSet) => isSet, 'must be true, or left out');

const ownNodes: Rule<Device> = (device) => {
  const { nodeName, nodeSelector: selector, allNodes } = device.value;
  if (!(device.scope.object as ResourceSlice).spec.perDeviceNodeSelection) {
    if ((nodeName ?? selector ?? allNodes) !== undefined)
      device.with(null).invalid('may name its own nodes only with spec.perDeviceNodeSelection');
    return;
  }
  device.at('nodeName').check(nodeName ? dnsSubdomain : satisfies(Boolean, 'must not be empty'));
  device.at('nodeSelector').check(nodeSelector);
  device.at('allNodes').check(isTrue);
  const count = [nodeName, selector, allNodes].filter(Boolean).length;
  if (count === 0) device.required(ONE_WAY);
  if (count > 1) device.with(count).invalid(ONE_WAY);
};

const taints = all<readonly DeviceTaint[]>(byFeature('deviceLimitsRevised', maxItems(16), maxItems(4)), each(deviceTaint));
const device = fields<Device>({ name: dnsLabel, taints }, properties, ownNodes, bindingConditions);

const spec = fields<ResourceSliceSpec>(
  {
    driver: driverName,
    pool: fields<ResourcePool>({ name: poolName, generation: nonNegative, resourceSliceCount: atLeast(1) }),
    nodeName: dnsSubdomain,
    nodeSelector,
    allNodes: isTrue,
    perDeviceNodeSelection: isTrue,
    devices: upTo<Device>(128, each(device), distinctBy('name')),
  },
  oneWayToNodes,
  sharedCounters,
);

/** Not left to the kind's `gated`, which drops before `prepare`: a slice's generation counts what is then dropped. */
function dropDisabledFields(now: ResourceSliceSpec, old: ResourceSliceSpec | undefined, features: Features): void {
  const [devices, stored] = [now.devices ?? [], old?.devices ?? []];
  if (!features.has('DRAPartitionableDevices')) {
    if (!old?.perDeviceNodeSelection) now.perDeviceNodeSelection = undefined;
    if (!old?.sharedCounters) now.sharedCounters = undefined;
  }
  for (const [name, gate] of GATED_IN_DEVICE) {
    if (features.has(gate) || stored.some((device) => device[name] !== undefined)) continue;
    for (const device of devices) device[name] = undefined;
  }
  if (features.has('DRAConsumableCapacity') || stored.some(({ allowMultipleAllocations }) => allowMultipleAllocations)) return;
  for (const { capacity = {} } of devices) for (const amount of Object.values(capacity)) amount.requestPolicy = undefined;
}

const selectable = {
  'spec.nodeName': (slice: ResourceSlice): string => slice.spec.nodeName ?? '',
  'spec.driver': (slice: ResourceSlice): string => slice.spec.driver,
};

export const resourceSlice = defineKind<ResourceSlice>({
  apiVersion: 'resource.k8s.io/v1',
  kind: 'ResourceSlice',
  resource: 'resourceslices',
  isNamespaced: false,
  gated: {
    'Device.nodeAllocatableResourceMappings': 'DRANodeAllocatableResources',
    'Device.nodeAllocatableResources': 'DRANodeAllocatableResources',
    'DeviceAttribute.bools': 'DRAListTypeAttributes',
    'DeviceAttribute.ints': 'DRAListTypeAttributes',
    'DeviceAttribute.strings': 'DRAListTypeAttributes',
    'DeviceAttribute.versions': 'DRAListTypeAttributes',
    'ResourceSliceSpec.partitionTypeAttribute': 'DRAPartitionableDevicesType',
    'ResourceSliceSpec.skipNodeOperations': 'DRAOptionalNodeOperations',
  },
  versions: deviceVersions(sliceBeta),
  name: dnsSubdomain,
  checksNamesOnce: true,
  needsQualifiedFinalizers: true,

  prepare(slice, { old, core }) {
    for (const taint of slice.spec.devices?.flatMap((item) => item.taints ?? []) ?? [])
      taint.timeAdded ??= formatTime(core.clock.now());
    if (old && !isEqual(slice.spec, old.spec)) countChange(slice, old);
    dropDisabledFields(slice.spec, old?.spec, core.features);
  },

  validate: fields<ResourceSlice>({ spec }),
  validateUpdate(slice, old) {
    immutable(slice.at('spec'), old.spec, 'driver', 'nodeName');
    immutable(slice.at('spec').at('pool'), old.spec.pool, 'name');
  },

  generation: (slice) => slice.spec,
  deletion: { answersWithObject: true },

  selectable: { ...selectable, 'spec.pool.name': (slice) => slice.spec.pool.name },
  without: { slicePoolSelector: { selectable } },
  indexedBy: 'spec.nodeName',
  columns: [
    nameColumn,
    column('Node', 'The node that has the devices, if only one does.', (slice) => slice.spec.nodeName ?? ''),
    column('Driver', 'The driver that lists them.', (slice) => slice.spec.driver),
    column('Pool', 'The pool that they belong to.', (slice) => slice.spec.pool.name),
    ageColumn,
  ],
});
