import { familyOf } from '../../base/ip.ts';
import { isEqual } from '../../base/json.ts';
import type { Endpoint, EndpointHints, EndpointPort, EndpointSlice } from '../../model/schema/types/discovery-v1.ts';
import type { Rule } from '../../model/validation/field.ts';
import { canonicalIp, ipAddress, ipWarnings, protocol, routableIp } from '../../model/validation/ip.ts';
import { distinctBy, listOf } from '../../model/validation/lists.ts';
import {
  dnsLabel,
  dnsSubdomain,
  fullyQualifiedDomain,
  isDnsSubdomain,
  labelValue,
  qualifiedName,
} from '../../model/validation/names.ts';
import { all, each, fields, immutable, oneOf, required, unlessBlank } from '../../model/validation/rules.ts';
import { ageColumn, column, formatSome, nameColumn } from '../../rest/columns.ts';
import { defineKind, type Kind, stable } from '../../rest/kind.ts';
import { countChange } from '../generation.ts';
import { endpointSliceBeta } from './beta.ts';

const CONTROLLERS = ['endpointslice-controller.k8s.io', 'endpointslicemirroring-controller.k8s.io'];
const HOSTNAME_LABEL = 'kubernetes.io/hostname';

const addressOfItsType: Rule<string> = (address) => {
  const { object, problems } = address.scope;
  const { addressType } = object as EndpointSlice;
  if (addressType === 'FQDN') fullyQualifiedDomain(address);
  if (addressType !== 'IPv4' && addressType !== 'IPv6') return;
  const known = problems.length;
  address.check(addressType === 'IPv4' ? ipAddress : canonicalIp);
  if (problems.length > known) return;
  if (familyOf(address.value) !== addressType) address.parent.with(address.value).invalid(`must be an ${addressType} address`);
  routableIp(address);
};

const hintsNamed = (name: Rule<string>): Rule<readonly { name: string }[]> =>
  listOf(8, each(fields({ name })), distinctBy('name'));

const endpoint = fields<Endpoint>({
  addresses: all(required(), listOf(100), each(addressOfItsType)),
  hostname: dnsLabel,
  nodeName: dnsSubdomain,
  hints: fields<EndpointHints>({ forZones: hintsNamed(labelValue), forNodes: hintsNamed(dnsSubdomain) }),
});

const port = fields<EndpointPort>({ name: unlessBlank(dnsLabel), protocol, appProtocol: qualifiedName });

const typeAndPorts = fields<EndpointSlice>({
  addressType: required(oneOf('FQDN', 'IPv4', 'IPv6')),
  ports: listOf(20_000, each(port), distinctBy('name')),
});

/** `deprecatedTopology` cannot be written. It lasts while the endpoints do not change, and then only the node's name is kept. */
function dropTopology(slice: EndpointSlice, old: EndpointSlice | undefined): void {
  const { endpoints } = slice;
  if (!endpoints?.some(({ deprecatedTopology }) => deprecatedTopology) || isEqual(endpoints, old?.endpoints)) return;
  if (old) countChange(slice, old);
  const knownNodes = new Set(old?.endpoints?.map(({ deprecatedTopology }) => deprecatedTopology?.[HOSTNAME_LABEL]));
  for (const item of endpoints) {
    const node = item.deprecatedTopology?.[HOSTNAME_LABEL];
    if (node && knownNodes.has(node) && isDnsSubdomain(node)) item.nodeName ??= node;
    item.deprecatedTopology = undefined;
  }
}

function addressWarnings({ metadata, endpoints }: EndpointSlice): string[] {
  if (CONTROLLERS.includes(metadata.labels?.['endpointslice.kubernetes.io/managed-by'] ?? '')) return [];
  return (endpoints ?? []).flatMap(
    ({ addresses }, position) =>
      addresses?.flatMap((ip, index) => ipWarnings(`endpoints[${position}].addresses[${index}]`, ip)) ?? [],
  );
}

const someOrUnset = (items: string[] | undefined): string => formatSome(items ?? []) || '<unset>';

const endpointSlice = defineKind<EndpointSlice>({
  apiVersion: 'discovery.k8s.io/v1',
  kind: 'EndpointSlice',
  resource: 'endpointslices',
  isNamespaced: true,
  gated: {
    'Endpoint.hints': 'TopologyAwareHints',
    'EndpointHints.forNodes': 'PreferSameTrafficDistribution',
  },
  versions: [stable(28, 31), { version: 'v1beta1', stored: {}, conversion: endpointSliceBeta }],
  name: dnsSubdomain,
  needsQualifiedFinalizers: true,

  defaults({ ports }) {
    for (const item of ports ?? []) {
      item.name ??= '';
      item.protocol ??= 'TCP';
    }
  },

  prepare: (slice, { old }) => dropTopology(slice, old),

  validate(slice, { old }) {
    slice.check(typeAndPorts);
    if (!isEqual(slice.value.endpoints, old?.endpoints)) slice.at('endpoints').check(listOf(1000, each(endpoint)));
  },
  validateUpdate: (slice, old) => immutable(slice, old, 'addressType'),

  warnings(slice, { old }) {
    if (slice.addressType !== 'FQDN') return addressWarnings(slice);
    return old ? [] : ['spec.addressType: FQDN endpoints are deprecated'];
  },

  generation: ({ metadata, addressType, endpoints, ports }) => [metadata.labels, addressType, endpoints ?? [], ports ?? []],

  columns: [
    nameColumn,
    column('AddressType', 'What sort of addresses it holds.', ({ addressType }) => addressType),
    column('Ports', 'The ports of every endpoint.', ({ ports }) =>
      someOrUnset(ports?.map((item) => String(item.port ?? item.name))),
    ),
    column('Endpoints', 'The addresses.', ({ endpoints }) => someOrUnset(endpoints?.flatMap(({ addresses }) => addresses ?? []))),
    ageColumn,
  ],
});

export const discoveryKinds: Kind[] = [endpointSlice];
