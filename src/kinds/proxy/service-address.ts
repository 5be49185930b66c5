// Where the server dials to reach a Service: a webhook's, or an aggregated API's.
import type { Address } from '../../http/client/destination.ts';
import type { Service } from '../../model/schema/types/core-v1.ts';
import type { EndpointSlice } from '../../model/schema/types/discovery-v1.ts';
import type { Core } from '../../rest/core.ts';

export const SLICES = 'endpointslices.discovery.k8s.io';
export const SERVICE_NAME_LABEL = 'kubernetes.io/service-name';

export function slicesOf(core: Core, namespace: string, serviceName: string): EndpointSlice[] {
  const slices = core.objects.view<EndpointSlice>(SLICES).entries(namespace);
  return slices.filter(({ labels }) => labels?.[SERVICE_NAME_LABEL] === serviceName).map(({ object }) => object);
}

export function readyEndpoints(slices: readonly EndpointSlice[], portName: string): Address[] {
  return slices.flatMap(({ ports, endpoints }) => {
    const port = ports?.find((candidate) => (candidate.name ?? '') === portName)?.port;
    return (endpoints ?? []).flatMap(({ addresses, conditions }) => {
      const host = addresses?.[0];
      return host && port && conditions?.ready !== false ? [{ host, port }] : [];
    });
  });
}

/** Its cluster IP, or one of its endpoints under --enable-aggregator-routing. Throws an Error that says what is missing. */
export function serviceAddress(core: Core, namespace: string, name: string, port: number): Address {
  const spec = core.objects.view<Service>('services').get(namespace, name)?.spec;
  if (!spec) throw new Error(`service "${name}" not found`);
  if (spec.type === 'ExternalName' && spec.externalName) {
    if (!core.flags['enable-aggregator-routing']) return { host: spec.externalName, port };
    throw new Error(`service "${name}" is an ExternalName, and --enable-aggregator-routing needs endpoints`);
  }
  const declared = spec.ports?.find((candidate) => candidate.port === port);
  if (!declared) throw new Error(`no service port ${port} found for service "${name}"`);
  if (core.flags['enable-aggregator-routing']) {
    const endpoints = readyEndpoints(slicesOf(core, namespace, name), declared.name ?? '');
    const chosen = endpoints[Math.floor(Math.random() * endpoints.length)];
    if (!chosen) throw new Error(`no endpoints available for service "${name}"`);
    return chosen;
  }
  if (!spec.clusterIP || spec.clusterIP === 'None') throw new Error(`service "${name}" has no cluster IP`);
  return { host: spec.clusterIP, port };
}
