// EndpointSlice v1beta1, which releases up to 1.30 store. It keeps an endpoint's zone and node among its topology labels.
import type { Endpoint, EndpointSlice } from '../../model/schema/types/discovery-v1.ts';
import type * as beta from '../../model/schema/types/discovery-v1beta1.ts';
import type { Conversion } from '../../rest/conversion.ts';

const ZONE = 'topology.kubernetes.io/zone';
const HOSTNAME = 'kubernetes.io/hostname';

const unlessEmpty = (labels: Record<string, string>): Record<string, string> | undefined =>
  Object.keys(labels).length > 0 ? labels : undefined;

function toV1({ topology = {}, ...endpoint }: beta.Endpoint): Endpoint {
  const { [ZONE]: zone, ...labels } = topology;
  if (labels[HOSTNAME] === endpoint.nodeName) delete labels[HOSTNAME];
  return { ...endpoint, zone, deprecatedTopology: unlessEmpty(labels) };
}

function toBeta({ zone, deprecatedTopology, ...endpoint }: Endpoint): beta.Endpoint {
  const labels = { ...deprecatedTopology };
  if (zone !== undefined) labels[ZONE] = zone;
  if (endpoint.nodeName !== undefined) labels[HOSTNAME] ??= endpoint.nodeName;
  return { ...endpoint, topology: unlessEmpty(labels) };
}

export const endpointSliceBeta: Conversion<beta.EndpointSlice, EndpointSlice> = {
  toDeclared: (slice) => ({ ...slice, endpoints: slice.endpoints?.map(toV1) ?? null }),
  fromDeclared: (slice) => ({ ...slice, endpoints: slice.endpoints?.map(toBeta) ?? null }),
};
