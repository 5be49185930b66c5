import { contains, networkOf, parseCidr } from '../../base/ip.ts';
import { holdsSentEmpty } from '../../model/codec/sent-empty.ts';
import type {
  IPBlock,
  NetworkPolicy,
  NetworkPolicyEgressRule,
  NetworkPolicyIngressRule,
  NetworkPolicyPeer,
  NetworkPolicyPort,
  NetworkPolicySpec,
} from '../../model/schema/types/networking-v1.ts';
import { formatSelector } from '../../model/selectors.ts';
import type { Rule } from '../../model/validation/field.ts';
import { cidr, cidrWarnings, portNumber, portNumberOrName, protocol } from '../../model/validation/ip.ts';
import { labelSelector } from '../../model/validation/labels.ts';
import { dnsSubdomain } from '../../model/validation/names.ts';
import { each, fields, isBlank, oneOf, passes, required } from '../../model/validation/rules.ts';
import { ageColumn, column, nameColumn } from '../../rest/columns.ts';
import { defineKind } from '../../rest/kind.ts';

const portRange: Rule<NetworkPolicyPort> = (field) => {
  const { port, endPort } = field.value;
  if (endPort === undefined) return;
  const end = field.child('endPort', endPort);
  if (typeof port !== 'number') end.invalid('needs a `port` that is a number');
  else if (endPort < port) end.invalid('must be greater than or equal to `port`');
  else portNumber(end);
};

const exceptionsAreInside: Rule<IPBlock> = (block) => {
  const outer = parseCidr(block.value.cidr);
  if (!outer || !passes(block.at('cidr'), cidr)) return;
  for (const exception of block.at('except').items()) {
    const inner = parseCidr(exception.value);
    if (!inner || !passes(exception, cidr)) cidr(exception);
    else if (!contains(outer, networkOf(inner)) || inner.prefixLength <= outer.prefixLength)
      exception.invalid('must be a smaller range inside `cidr`');
  }
};

const oneSortOfPeer: Rule<NetworkPolicyPeer> = (peer) => {
  const { podSelector, namespaceSelector, ipBlock } = peer.value;
  const hasSelector = podSelector ?? namespaceSelector;
  if (!hasSelector && !ipBlock) peer.required('needs a podSelector, a namespaceSelector or an ipBlock');
  if (hasSelector && ipBlock) peer.forbidden('an ipBlock cannot be combined with a selector');
};

const ports = each(fields<NetworkPolicyPort>({ protocol, port: portNumberOrName }, portRange));
const ipBlock = fields<IPBlock>({ cidr: required(cidr) }, exceptionsAreInside);
const peers = each(
  fields<NetworkPolicyPeer>({ podSelector: labelSelector, namespaceSelector: labelSelector, ipBlock }, oneSortOfPeer),
);

const policyTypes: Rule<readonly string[]> = (types) =>
  types.value.length > 2 ? types.invalid('may have at most two items') : types.check(each(oneOf('Ingress', 'Egress')));

const spec = fields<NetworkPolicySpec>({
  podSelector: labelSelector,
  ingress: each(fields<NetworkPolicyIngressRule>({ ports, from: peers })),
  egress: each(fields<NetworkPolicyEgressRule>({ ports, to: peers })),
  policyTypes,
});

function peerWarnings(path: string, list: NetworkPolicyPeer[] = []): string[] {
  return list.flatMap(({ ipBlock: block }, position) => [
    ...cidrWarnings(`${path}[${position}].ipBlock.cidr`, block?.cidr),
    ...(block?.except ?? []).flatMap((text, index) => cidrWarnings(`${path}[${position}].ipBlock.except[${index}]`, text)),
  ]);
}

export const networkPolicy = defineKind<NetworkPolicy>({
  apiVersion: 'networking.k8s.io/v1',
  kind: 'NetworkPolicy',
  resource: 'networkpolicies',
  shortNames: ['netpol'],
  isNamespaced: true,
  name: dnsSubdomain,
  needsQualifiedFinalizers: true,

  defaults(object) {
    const { ingress = [], egress = [] } = object.spec;
    for (const rule of [...ingress, ...egress]) for (const port of rule.ports ?? []) port.protocol ??= 'TCP';
    if (isBlank(object.spec.policyTypes)) object.spec.policyTypes = isBlank(egress) ? ['Ingress'] : ['Ingress', 'Egress'];
  },

  validate: fields<NetworkPolicy>({ spec }),

  warnings: ({ spec: { ingress = [], egress = [] } }) => [
    ...ingress.flatMap(({ from }, index) => peerWarnings(`spec.ingress[${index}].from`, from)),
    ...egress.flatMap(({ to }, index) => peerWarnings(`spec.egress[${index}].to`, to)),
  ],

  generation: ({ spec }) => [spec, holdsSentEmpty(spec)],

  columns: [
    nameColumn,
    column('Pod-Selector', 'The pods that it applies to.', (object) => formatSelector(object.spec.podSelector) || '<none>'),
    ageColumn,
  ],
});
