import { isEqual } from '../../base/json.ts';
import type { EndpointAddress, EndpointPort, EndpointSubset, Endpoints } from '../../model/schema/types/core-v1.ts';
import type { Rule } from '../../model/validation/field.ts';
import { ipWarnings, portNumber, protocol, routableIp } from '../../model/validation/ip.ts';
import { dnsLabel, dnsSubdomain, qualifiedName } from '../../model/validation/names.ts';
import { each, fields, isBlank } from '../../model/validation/rules.ts';
import { ageColumn, column, formatSome, nameColumn } from '../../rest/columns.ts';
import { defineKind } from '../../rest/kind.ts';

const SHOWN_ENDPOINTS = 3;

const addresses = each(fields<EndpointAddress>({ ip: routableIp, hostname: dnsLabel, nodeName: dnsSubdomain }));
const port = fields<EndpointPort>({ name: dnsLabel, port: portNumber, protocol, appProtocol: qualifiedName });

const hasAddresses: Rule<EndpointSubset> = (subset) => {
  if (isBlank(subset.value.addresses) && isBlank(subset.value.notReadyAddresses))
    subset.required('needs `addresses` or `notReadyAddresses`');
};

const severalPortsHaveNames: Rule<EndpointSubset> = (subset) => {
  const ports = subset.at('ports').items();
  if (ports.length > 1) for (const item of ports) if (!item.value.name) item.at('name').required();
};

const subsets = each(
  fields<EndpointSubset>({ addresses, notReadyAddresses: addresses, ports: each(port) }, hasAddresses, severalPortsHaveNames),
);

function addressWarnings(object: Endpoints): string[] {
  // The endpoints controller only copies what pods report, and has no one to tell.
  if (object.metadata.labels?.['endpoints.kubernetes.io/managed-by'] === 'endpoint-controller') return [];
  return (object.subsets ?? []).flatMap((subset, position) =>
    (['addresses', 'notReadyAddresses'] as const).flatMap(
      (list) => subset[list]?.flatMap(({ ip }, index) => ipWarnings(`subsets[${position}].${list}[${index}].ip`, ip)) ?? [],
    ),
  );
}

/** Ports times addresses can be huge, so only the first few pairs are made. */
function formatEndpoints(object: Endpoints): string {
  if (!object.subsets?.length) return '<none>';
  const shown: string[] = [];
  let count = 0;
  for (const { addresses: ready = [], ports = [undefined] } of object.subsets) {
    count += ready.length * ports.length;
    for (const target of ports.slice(0, SHOWN_ENDPOINTS)) {
      for (const { ip } of ready.slice(0, SHOWN_ENDPOINTS - shown.length))
        shown.push(target ? `${ip.includes(':') ? `[${ip}]` : ip}:${target.port}` : ip);
    }
  }
  return formatSome(shown, SHOWN_ENDPOINTS, count);
}

export const endpoints = defineKind<Endpoints>({
  apiVersion: 'v1',
  kind: 'Endpoints',
  resource: 'endpoints',
  shortNames: ['ep'],
  isNamespaced: true,
  deprecation: 'v1 Endpoints is deprecated in v1.33+; use discovery.k8s.io/v1 EndpointSlice',
  without: { endpointsDeprecated: { deprecation: undefined } },
  name: dnsSubdomain,
  needsQualifiedFinalizers: true,
  createsOnUpdate: true,

  defaults(object) {
    for (const subset of object.subsets ?? []) for (const item of subset.ports ?? []) item.protocol ||= 'TCP';
  },

  validate(object, { old }) {
    if (!isEqual(object.value.subsets, old?.subsets)) object.at('subsets').check(subsets);
  },

  warnings: addressWarnings,

  columns: [nameColumn, column('Endpoints', 'The addresses that are ready, with their ports.', formatEndpoints), ageColumn],
  storage: { prefix: 'services/endpoints' },
});
