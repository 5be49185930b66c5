// How `clusterIP`, `clusterIPs`, `ipFamilies` and `ipFamilyPolicy` must agree, and what is inferred when some are left out.

import { familyOf } from '../../../base/ip.ts';
import { isEqual } from '../../../base/json.ts';
import { SET_ONCE } from '../../../base/phrases/fields.ts';
import type { Service, ServiceSpec } from '../../../model/schema/types/core-v1.ts';
import type { Field, Rule } from '../../../model/validation/field.ts';
import { ipAddress } from '../../../model/validation/ip.ts';
import { all, each, fields, isBlank, oneOf, unique } from '../../../model/validation/rules.ts';
import { isExternalName, isHeadless } from './traits.ts';

type Spec = Field<ServiceSpec>;

const FAMILIES = ['IPv4', 'IPv6'];
const NOT_CONFIGURED = 'is not configured on this cluster: see --service-cluster-ip-range';

const firstIsClusterIp: Rule<ServiceSpec> = (spec) => {
  const { clusterIP, clusterIPs } = spec.value;
  if (clusterIP && isBlank(clusterIPs)) spec.at('clusterIPs').required();
  else if (clusterIPs && clusterIPs[0] !== clusterIP)
    spec.at('clusterIPs').invalid('must begin with `clusterIP`, or be empty without one');
};

const addressesSuitFamilies: Rule<ServiceSpec> = (spec) => {
  const list = spec.at('clusterIPs');
  if (isHeadless(spec.value)) return;
  const addresses = list.items();
  for (const [position, address] of addresses.entries()) {
    if (position === 0 && address.value === 'None') list.invalid("'None' must be the only value");
    else if (!(spec.scope.old as Service | undefined)?.spec.clusterIPs?.includes(address.value)) ipAddress(address);
  }
  if (addresses.length > 2) list.invalid('may hold at most two addresses');
  const families = addresses.map(({ value }) => familyOf(value));
  if (families.includes(undefined)) return;
  if (families.length > 1 && new Set(families).size < 2) list.invalid('may hold only one address of each family');
  for (const [position, address] of addresses.entries()) {
    const wanted = spec.value.ipFamilies?.[position] ?? '';
    if (FAMILIES.includes(wanted) && wanted !== families[position])
      address.invalid(`must be ${wanted}, as \`ipFamilies[${position}]\` says`);
  }
};

export const addressFields: Rule<ServiceSpec> = fields<ServiceSpec>(
  {
    ipFamilies: all(each(oneOf(...FAMILIES)), unique),
    ipFamilyPolicy: oneOf('PreferDualStack', 'RequireDualStack', 'SingleStack'),
  },
  firstIsClusterIp,
  addressesSuitFamilies,
);

/** Such a Service only names endpoints that are kept by hand, so it may have families that the cluster lacks. */
const isBareHeadless = (spec: ServiceSpec): boolean => spec.clusterIP === 'None' && !spec.selector;

/** A Service that merely prefers two families keeps what it has when the cluster gains or loses one. */
function isUnchangedPreference(spec: ServiceSpec, old: ServiceSpec | undefined): boolean {
  const members = ['ipFamilyPolicy', 'type', 'clusterIPs', 'ipFamilies'] as const;
  return spec.ipFamilyPolicy === 'PreferDualStack' && members.every((name) => isEqual(spec[name], old?.[name]));
}

/** Only the SingleStack policy gives up a second family, and it needs nothing else to do so. */
function applyPolicy(spec: Spec, old: ServiceSpec | undefined): void {
  const policy = spec.at('ipFamilyPolicy');
  for (const name of ['clusterIPs', 'ipFamilies'] as const) {
    const list = spec.value[name];
    if (!list) continue;
    if (policy.value !== 'SingleStack') {
      if (list.length < (old?.[name]?.length ?? 0)) policy.invalid(`must be 'SingleStack' to drop the second of \`${name}\``);
    } else if (isEqual(list, old?.[name])) {
      spec.value[name] = list.slice(0, 1);
    } else if (list.length === 2) {
      policy.invalid(`must be 'RequireDualStack' or 'PreferDualStack' when \`${name}\` has two items`);
    }
  }
}

function inferFromAddresses(spec: Spec, configured: readonly string[]): void {
  for (const [position, address] of spec.at('clusterIPs').items().entries()) {
    const family = familyOf(address.value);
    const { ipFamilies = [] } = spec.value;
    if (!family || position < ipFamilies.length) continue;
    if (configured.includes(family)) spec.value.ipFamilies = [...ipFamilies, family];
    else address.invalid(`${family} ${NOT_CONFIGURED}`);
  }
}

function checkConfigured(spec: Spec, configured: readonly string[]): void {
  if (isBareHeadless(spec.value)) return;
  if (spec.value.ipFamilyPolicy === 'RequireDualStack' && configured.length < 2)
    spec.at('ipFamilyPolicy').invalid('this cluster is not configured for dual-stack: see --service-cluster-ip-range');
  for (const family of spec.at('ipFamilies').items()) if (!configured.includes(family.value)) family.invalid(NOT_CONFIGURED);
}

/** Fills in `ipFamilyPolicy` and `ipFamilies`, given the cluster's families. It stops at the first step that finds problems. */
export function chooseFamilies(spec: Spec, old: ServiceSpec | undefined, configured: readonly string[]): void {
  const { value, scope } = spec;
  if (isExternalName(value) || isUnchangedPreference(value, old)) return;
  value.ipFamilyPolicy ??= old?.ipFamilyPolicy ?? (isBareHeadless(value) ? 'RequireDualStack' : 'SingleStack');
  addressFields(spec);
  if (scope.problems.length > 0) return;
  applyPolicy(spec, old);
  inferFromAddresses(spec, configured);
  if (scope.problems.length > 0) return;
  checkConfigured(spec, configured);

  const chosen = value.ipFamilies ?? configured.slice(0, 1);
  const available = isBareHeadless(value) ? FAMILIES : configured;
  value.ipFamilies = value.ipFamilyPolicy === 'SingleStack' ? chosen : [...new Set([...chosen, ...available])];
}

/** The first address and family stay for good. A second may be added, or dropped with the SingleStack policy. */
export function checkAddressChange(spec: Spec, old: ServiceSpec): void {
  const { value } = spec;
  if (isExternalName(value) || isExternalName(old) || (isHeadless(value) && isHeadless(old))) return;
  // The real server has by now given such a Service its second address, beside 'None'.
  if (isHeadless(value) && value.ipFamilies?.length === 2 && old.ipFamilies?.length === 1)
    spec.at('clusterIPs').invalid("'None' must be the only value");
  const lists = isHeadless(value) || isHeadless(old) ? (['clusterIPs'] as const) : (['clusterIPs', 'ipFamilies'] as const);
  for (const name of lists) {
    const [now = [], before = []] = [value[name], old[name]];
    const compared = now.length === before.length ? before : before.slice(0, 1);
    for (const [position, item] of compared.entries()) {
      if (now[position] !== item)
        spec
          .at(name)
          .index(name === 'clusterIPs' ? position : 0, now)
          .invalid(SET_ONCE);
    }
  }
}
