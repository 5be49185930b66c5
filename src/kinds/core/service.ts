// Its rules are in service/, and how it gets its addresses and node ports is in allocation/.

import type { Service } from '../../model/schema/types/core-v1.ts';
import { defineKind } from '../../rest/kind.ts';
import { releaseService, reserveForService } from '../allocation/services.ts';
import { serviceProxy } from '../proxy/subresources.ts';
import { dropWhatNoLongerApplies } from './service/carry-over.ts';
import { serviceColumns } from './service/columns.ts';
import { serviceName } from './service/name.ts';
import { isExternallyReachable, isExternalName, isLoadBalancer } from './service/traits.ts';
import { serviceRules, validateServiceStatus, validateServiceUpdate } from './service/validation.ts';
import { balancerWarnings, serviceWarnings } from './service/warnings.ts';

const AFFINITY_SECONDS = 3 * 60 * 60;

function defaults({ spec, status }: Service): void {
  spec.type ||= 'ClusterIP';
  spec.sessionAffinity ||= 'None';
  if (spec.sessionAffinity === 'None') spec.sessionAffinityConfig = undefined;
  if (spec.sessionAffinity === 'ClientIP')
    spec.sessionAffinityConfig = {
      clientIP: { timeoutSeconds: spec.sessionAffinityConfig?.clientIP?.timeoutSeconds ?? AFFINITY_SECONDS },
    };
  for (const port of spec.ports ?? []) {
    port.protocol ||= 'TCP';
    port.targetPort ||= port.port;
  }
  if (isExternallyReachable(spec)) spec.externalTrafficPolicy ||= 'Cluster';
  if (!isExternalName(spec)) spec.internalTrafficPolicy ??= 'Cluster';
  if (!isLoadBalancer(spec)) return;
  spec.allocateLoadBalancerNodePorts ??= true;
  for (const address of status.loadBalancer.ingress ?? []) if (address.ip) address.ipMode ??= 'VIP';
}

export const service = defineKind<Service>({
  apiVersion: 'v1',
  kind: 'Service',
  resource: 'services',
  shortNames: ['svc'],
  categories: ['all'],
  isNamespaced: true,
  without: { serviceFieldSelectors: { selectable: undefined } },
  gated: {
    'LoadBalancerIngress.ipMode': { gate: 'LoadBalancerIPMode', isDefaulted: true },
    'ServiceSpec.trafficDistribution': 'ServiceTrafficDistribution',
  },
  checksNamesOnce: true,
  subresources: { proxy: serviceProxy },
  name: serviceName,
  needsQualifiedFinalizers: true,
  createsOnUpdate: true,

  defaults,
  reserve: reserveForService,

  prepare(object, { old }) {
    const { spec } = object;
    if (old) dropWhatNoLongerApplies(spec, old.spec);
    if (!isLoadBalancer(spec)) object.status = { ...object.status, loadBalancer: {} };
    // A policy that means nothing here is dropped, but a misspelt one is left for validation to refuse.
    if (isExternalName(spec) && ['Cluster', 'Local'].includes(spec.internalTrafficPolicy ?? ''))
      spec.internalTrafficPolicy = undefined;
  },

  validate: serviceRules,
  validateUpdate: validateServiceUpdate,
  warnings: serviceWarnings,
  status: { validate: validateServiceStatus, warnings: balancerWarnings },
  deletion: { answersWithObject: true, after: releaseService },

  selectable: {
    'spec.clusterIP': ({ spec }) => spec.clusterIP ?? '',
    'spec.type': ({ spec }) => spec.type ?? '',
  },
  columns: serviceColumns,
  storage: { prefix: 'services/specs' },
});
