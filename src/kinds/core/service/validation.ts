import { IMMUTABLE, SET_ONCE } from '../../../base/phrases/fields.ts';
import type { LoadBalancerIngress, Service, ServicePort, ServiceSpec } from '../../../model/schema/types/core-v1.ts';
import type { Field, Rule } from '../../../model/validation/field.ts';
import { cidr, ipAddress, notAnIp, portNumber, portNumberOrName, protocol, routableIp } from '../../../model/validation/ip.ts';
import { labels } from '../../../model/validation/labels.ts';
import { distinct } from '../../../model/validation/lists.ts';
import { dnsLabel, dnsSubdomain, qualifiedName } from '../../../model/validation/names.ts';
import { all, between, each, fields, forbidden, isBlank, oneOf, required, uniqueBy } from '../../../model/validation/rules.ts';
import { isStoredText } from '../../../model/validation/stored-text.ts';
import { addressFields, checkAddressChange } from './ip-families.ts';
import {
  isExternallyReachable,
  isExternalName,
  isHeadless,
  isLoadBalancer,
  mayHaveNodePorts,
  needsHealthCheck,
} from './traits.ts';

export const TOPOLOGY_HINTS = 'service.kubernetes.io/topology-aware-hints';
export const TOPOLOGY_MODE = 'service.kubernetes.io/topology-mode';
const SOURCE_RANGES = 'service.beta.kubernetes.io/load-balancer-source-ranges';
const ONLY_FOR_BALANCERS = "may only be used when `type` is 'LoadBalancer'";

const trafficPolicy = oneOf('Cluster', 'Local');

const trafficDistribution: Rule<string> = (field) => {
  const isWide = field.scope.features.has('PreferSameTrafficDistribution') || isStoredText(field);
  field.check(isWide ? oneOf('PreferClose', 'PreferSameZone', 'PreferSameNode') : oneOf('PreferClose'));
};

const port = fields<ServicePort>({
  name: dnsLabel,
  port: portNumber,
  protocol,
  targetPort: portNumberOrName,
  appProtocol: qualifiedName,
});

const portsSuitType: Rule<ServiceSpec> = (spec) => {
  const ports = spec.at('ports').items();
  if (ports.length === 0 && !isHeadless(spec.value) && !isExternalName(spec.value)) spec.at('ports').required();
  const nodePorts = new Set<string>();
  for (const item of ports) {
    if (ports.length > 1 && !item.value.name) item.at('name').required('each port needs a name when there are several');
    if (!item.value.nodePort) continue;
    const key = `${item.value.nodePort}/${item.value.protocol}`;
    if (spec.value.type === 'ClusterIP') item.at('nodePort').forbidden("may not be used when `type` is 'ClusterIP'");
    if (nodePorts.has(key)) item.at('nodePort').duplicate();
    nodePorts.add(key);
  }
};

const hasNoAddress = (field: Field<unknown>): void => field.forbidden('may not be set for an ExternalName Service');

const externalNameFields = fields<ServiceSpec>(
  { clusterIPs: hasNoAddress, ipFamilies: hasNoAddress, ipFamilyPolicy: hasNoAddress },
  (spec) => spec.child('externalName', spec.value.externalName?.replace(/\.$/, '')).check(required(dnsSubdomain)),
);

const addressesSuitType: Rule<ServiceSpec> = (spec) => {
  spec.check(isExternalName(spec.value) ? externalNameFields : addressFields);
  if (mayHaveNodePorts(spec.value) && isHeadless(spec.value))
    spec.at('clusterIPs').index(0, 'None').invalid(`a ${spec.value.type} Service cannot be headless`);
};

const affinityTimeout: Rule<ServiceSpec> = (spec) => {
  if (spec.value.sessionAffinity === 'ClientIP')
    spec.at('sessionAffinityConfig').at('clientIP').at('timeoutSeconds').check(between(1, 86_400));
};

const balancerFields: Rule<ServiceSpec> = (spec) => {
  if (isLoadBalancer(spec.value)) return spec.at('loadBalancerClass').check(qualifiedName);
  for (const name of ['allocateLoadBalancerNodePorts', 'loadBalancerClass'] as const)
    if (spec.value[name] !== undefined) spec.at(name).forbidden(ONLY_FOR_BALANCERS);
};

const externalTraffic: Rule<ServiceSpec> = (spec) => {
  const policy = spec.at('externalTrafficPolicy');
  const healthPort = spec.at('healthCheckNodePort');
  if (isExternallyReachable(spec.value)) policy.check(trafficPolicy);
  else if (policy.value) policy.invalid('may only be set for a Service with node ports or external IPs');
  if (needsHealthCheck(spec.value)) healthPort.check(required(portNumber));
  else if (healthPort.value) healthPort.invalid("may only be set for a LoadBalancer whose `externalTrafficPolicy` is 'Local'");
};

const spec = fields<ServiceSpec>(
  {
    type: oneOf('ClusterIP', 'ExternalName', 'LoadBalancer', 'NodePort'),
    ports: all<readonly ServicePort[]>(
      each(port),
      uniqueBy('name'),
      distinct((item) => `${item.port}/${item.protocol}`),
    ),
    selector: labels,
    sessionAffinity: oneOf('ClientIP', 'None'),
    externalIPs: each(routableIp),
    internalTrafficPolicy: trafficPolicy,
    trafficDistribution,
  },
  portsSuitType,
  addressesSuitType,
  affinityTimeout,
  balancerFields,
  externalTraffic,
);

/** The ranges come from the field, or else from the annotation that came before it. */
const sourceRanges: Rule<Service> = (service) => {
  const listed = service.absolute('spec.LoadBalancerSourceRanges', service.value.spec.loadBalancerSourceRanges);
  const annotated = service
    .absolute('metadata.annotations')
    .index(SOURCE_RANGES, service.value.metadata.annotations?.[SOURCE_RANGES]);
  const source = listed.value ? listed : annotated;
  if (source.value === undefined) return;
  if (!isLoadBalancer(service.value.spec)) source.forbidden(ONLY_FOR_BALANCERS);
  for (const range of listed.items()) cidr(range.with(range.value.trim()));
  if (!listed.value && annotated.value?.trim())
    for (const range of annotated.value.split(',')) cidr(annotated.with(range.trim()));
};

const topologyAnnotationsAgree: Rule<Service> = (service) => {
  const { [TOPOLOGY_MODE]: mode, [TOPOLOGY_HINTS]: hints } = service.value.metadata.annotations ?? {};
  if (mode !== undefined && hints !== undefined && mode !== hints)
    service
      .absolute('metadata.annotations')
      .index(TOPOLOGY_MODE, mode)
      .invalid(`must match ${TOPOLOGY_HINTS} when both are given`);
};

export const serviceRules: Rule<Service> = fields<Service>({ spec }, sourceRanges, topologyAnnotationsAgree);

export function validateServiceUpdate(service: Field<Service>, { spec: old }: Service): void {
  const now = service.at('spec');
  checkAddressChange(now, old);
  if (isLoadBalancer(old) && isLoadBalancer(now.value) && now.value.loadBalancerClass !== old.loadBalancerClass)
    now.at('loadBalancerClass').invalid(SET_ONCE);
  if (needsHealthCheck(old) && needsHealthCheck(now.value) && now.value.healthCheckNodePort !== old.healthCheckNodePort)
    now.at('healthCheckNodePort').forbidden(IMMUTABLE);
}

const balancerAddress = fields<LoadBalancerIngress>({ ip: ipAddress, hostname: all(dnsSubdomain, notAnIp) }, (address) => {
  const mode = address.at('ipMode');
  if (address.value.ip) mode.check(oneOf('Proxy', 'VIP'));
  else if (mode.value !== undefined) mode.forbidden('may only be set with `ip`');
});

export function validateServiceStatus(service: Field<Service>): void {
  const addresses = service.at('status').at('loadBalancer').at('ingress');
  if (isBlank(addresses.value)) return;
  const isAllowed = isLoadBalancer(service.value.spec) || service.scope.features.has('AllowServiceLBStatusOnNonLB');
  addresses.check(isAllowed ? each(balancerAddress) : forbidden(ONLY_FOR_BALANCERS));
}
