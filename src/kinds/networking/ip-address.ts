// An IPAddress is named after one address, and says who holds it. Cluster IPs are allocated by creating them.
import type { IPAddress, IPAddressSpec, ParentReference } from '../../model/schema/types/networking-v1.ts';
import { canonicalIp } from '../../model/validation/ip.ts';
import { dnsSubdomain, pathSegment } from '../../model/validation/names.ts';
import { fields, immutable, required } from '../../model/validation/rules.ts';
import { ageColumn, column, nameColumn } from '../../rest/columns.ts';
import { beta, defineKind, stable } from '../../rest/kind.ts';

const parentRef = fields<ParentReference>({
  group: dnsSubdomain,
  resource: required(pathSegment),
  namespace: pathSegment,
  name: required(pathSegment),
});

function formatParent({ spec }: IPAddress): string {
  const { group, resource, namespace, name } = spec.parentRef ?? {};
  return [(group ? `${resource}.${group}` : resource)?.toLowerCase(), namespace, name].filter(Boolean).join('/') || '<none>';
}

export const ipAddress = defineKind<IPAddress>({
  apiVersion: 'networking.k8s.io/v1',
  kind: 'IPAddress',
  resource: 'ipaddresses',
  shortNames: ['ip'],
  isNamespaced: false,
  versions: [stable(33), beta('v1beta1', 31)],
  name: canonicalIp,
  needsQualifiedFinalizers: true,

  validate: fields<IPAddress>({ spec: fields<IPAddressSpec>({ parentRef: required(parentRef) }) }),
  validateUpdate: (object, old) => immutable(object.at('spec'), old.spec, 'parentRef'),

  // Its rows have an age, though the table has no column for it.
  columns: [nameColumn, column('ParentRef', 'The object that holds the address.', formatParent), { ...ageColumn, name: '' }],
});
