import type { Features } from '../../../model/release/features.ts';
import type { Service, ServiceSpec } from '../../../model/schema/types/core-v1.ts';
import { cidrWarnings, ipWarnings } from '../../../model/validation/ip.ts';
import type { Operation } from '../../../rest/kind.ts';
import { isExternalName } from './traits.ts';
import { TOPOLOGY_HINTS, TOPOLOGY_MODE } from './validation.ts';

function ignoredFields(spec: ServiceSpec, features: Features): string[] {
  const warnings: string[] = [];
  if (spec.type === 'ClusterIP' && spec.clusterIP === 'None') {
    if (spec.loadBalancerIP) warnings.push('spec.loadBalancerIP is ignored for headless services');
    if (spec.externalIPs) warnings.push('spec.externalIPs is ignored for headless services');
    if (spec.sessionAffinity !== 'None' && !features.has('headlessAffinityAccepted'))
      warnings.push('spec.sessionAffinity is ignored for headless services');
  }
  if (isExternalName(spec) && spec.externalIPs) warnings.push('spec.externalIPs is ignored for an ExternalName Service');
  if (!isExternalName(spec) && spec.externalName) warnings.push('spec.externalName is ignored unless spec.type is ExternalName');
  return warnings;
}

export function serviceWarnings({ metadata, spec }: Service, { core: { features } }: Operation): string[] {
  const { clusterIPs = [], externalIPs = [], loadBalancerIP, loadBalancerSourceRanges = [] } = spec;
  const hasHints = metadata.annotations?.[TOPOLOGY_HINTS] !== undefined;
  return [
    ...(hasHints ? [`annotation ${TOPOLOGY_HINTS} is deprecated; use ${TOPOLOGY_MODE}`] : []),
    ...clusterIPs.flatMap((ip, index) => ipWarnings(`spec.clusterIPs[${index}]`, ip)),
    ...externalIPs.flatMap((ip, index) => ipWarnings(`spec.externalIPs[${index}]`, ip)),
    ...ipWarnings('spec.loadBalancerIP', loadBalancerIP),
    ...loadBalancerSourceRanges.flatMap((range, index) => cidrWarnings(`spec.loadBalancerSourceRanges[${index}]`, range)),
    ...(spec.externalIPs && features.has('externalIpsDeprecated')
      ? ['spec.externalIPs is deprecated; use a LoadBalancer or a Gateway']
      : []),
    ...ignoredFields(spec, features),
  ];
}

/** For the status of a Service or an Ingress. */
export function balancerWarnings({ status }: { status: { loadBalancer: { ingress?: { ip?: string }[] } } }): string[] {
  return status.loadBalancer.ingress?.flatMap(({ ip }, index) => ipWarnings(`status.loadBalancer.ingress[${index}]`, ip)) ?? [];
}
