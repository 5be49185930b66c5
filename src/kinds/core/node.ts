import { parseCidr } from '../../base/ip.ts';
import { isEqual } from '../../base/json.ts';
import { IMMUTABLE } from '../../base/phrases/fields.ts';
import type { Node, NodeAddress } from '../../model/schema/types/core-v1.ts';
import type { Field, Rule } from '../../model/validation/field.ts';
import { cidr, cidrWarnings, oneRangePerFamily } from '../../model/validation/ip.ts';
import { distinct } from '../../model/validation/lists.ts';
import { dnsSubdomain } from '../../model/validation/names.ts';
import { atLeast, each } from '../../model/validation/rules.ts';
import { defineKind } from '../../rest/kind.ts';
import { type ResourceList, resourceAmount, roundResources } from '../pod-spec/resources.ts';
import { nodeProxy } from '../proxy/subresources.ts';
import { nodeColumns } from './node-columns.ts';
import { schedulingAnnotations, taints } from './node-taints.ts';

const amounts: Rule<ResourceList> = (list) => {
  for (const name in list.value) list.child(name, list.value[name]).check(resourceAmount(name));
};

const distinctAddresses = distinct<NodeAddress>((address) => JSON.stringify([address.type, address.address]));

/** The real server reports a bad range among several once more, as its own failure. */
const familiesAreKnown: Rule<readonly string[]> = (ranges) => {
  if (ranges.value.length > 1 && !ranges.value.every(parseCidr))
    ranges.report('InternalError', 'the family of each range must be known');
};

const DECLARED_FEATURE = /^[A-Z][A-Za-z\d]*(?:\/[A-Za-z][A-Za-z\d]*)*$/;

const declaredFeatures: Rule<readonly string[]> = (list) => {
  for (const [position, name] of list.items().entries()) {
    const before = list.value[position - 1];
    if (name.value.length > 253 || !DECLARED_FEATURE.test(name.value))
      name.invalid("must be at most 253 characters, in UpperCamelCase, with any further segments after '/'");
    if (before === name.value) name.duplicate();
    else if (before !== undefined && before > name.value) name.invalid('the list must be sorted');
  }
};

/** For every write, whether of the object or of its status. */
function checkReported(object: Field<Node>): void {
  object.at('metadata').at('annotations').check(schedulingAnnotations);
  object.at('status').at('declaredFeatures').check(declaredFeatures);
  object.at('status').at('capacity').check(amounts);
  object.at('status').at('allocatable').check(amounts);
}

function validate(object: Field<Node>): void {
  const { spec, status } = object.value;
  checkReported(object);
  object.absolute('metadata.taints', spec.taints).check(taints);
  object.absolute('status.nodeInfo.swap.capacity', status.nodeInfo.swap?.capacity).check(atLeast(1));
  object.at('spec').at('podCIDRs').check(each(cidr), oneRangePerFamily, familiesAreKnown);
}

function validateUpdate(object: Field<Node>, old: Node): void {
  const spec = object.at('spec');
  object.at('status').at('addresses').check(distinctAddresses);
  for (const name of ['podCIDRs', 'providerID'] as const) {
    if (!old.spec[name] || isEqual(spec.value[name], old.spec[name])) continue;
    if (name === 'providerID' && spec.scope.features.has('providerIdImmutable')) spec.at(name).invalid(IMMUTABLE);
    else spec.at(name).forbidden(`node updates may not change ${name === 'podCIDRs' ? 'podCIDR' : name} once it is set`);
  }
  if (spec.value.externalID !== old.spec.externalID) spec.at('externalID').forbidden('may not be updated');
}

export const node = defineKind<Node>({
  apiVersion: 'v1',
  kind: 'Node',
  resource: 'nodes',
  shortNames: ['no'],
  isNamespaced: false,
  gated: {
    'NodeSpec.podPreemptionPolicy': 'InPlacePodVerticalScalingSchedulerPreemption',
    'NodeStatus.declaredFeatures': 'NodeDeclaredFeatures',

    'NodeStatus.runtimeHandlers': 'RecursiveReadOnlyMounts',
    'NodeStatus.features': 'SupplementalGroupsPolicy',
  },
  subresources: { proxy: nodeProxy },
  name: dnsSubdomain,
  needsQualifiedFinalizers: true,

  defaults({ spec, status }) {
    // The single field wins, for clients that know only that one.
    if (spec.podCIDR && spec.podCIDR !== spec.podCIDRs?.[0]) spec.podCIDRs = [spec.podCIDR];
    spec.podCIDR = spec.podCIDRs?.[0] || undefined;
    status.allocatable ??= status.capacity && { ...status.capacity };
    roundResources(status.capacity);
    roundResources(status.allocatable);
  },

  // Dynamic kubelet configuration is gone.
  prepare({ spec, status }, { old }) {
    if (!old?.spec.configSource) spec.configSource = undefined;
    if (!old) status.config = undefined;
  },

  validate,
  validateUpdate,

  warnings: ({ spec }) => [
    ...(spec.externalID ? ['spec.externalID: deprecated, and used by nothing'] : []),
    ...(spec.podCIDRs ?? []).flatMap((range, index) => cidrWarnings(`spec.podCIDRs[${index}]`, range)),
  ],

  status: {
    isKeptOnCreate: true,
    prepare({ status }, { old }) {
      if (!old.status.config) status.config = undefined;
    },
    validate(object, old) {
      checkReported(object);
      validateUpdate(object, old);
    },
  },

  selectable: { 'spec.unschedulable': ({ spec }) => String(spec.unschedulable ?? false) },
  columns: nodeColumns,
  storage: { prefix: 'minions' },
});
