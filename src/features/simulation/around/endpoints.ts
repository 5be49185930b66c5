// The EndpointSlices and Endpoints of each Service that selects pods.
import { isEqual } from '../../../base/json.ts';
import { isFinished } from '../../../kinds/core/pod-status.ts';
import { startedContainers } from '../../../kinds/pod-spec/container-lists.ts';
import { SERVICE_NAME_LABEL, SLICES } from '../../../kinds/proxy/service-address.ts';
import type { ApiObject } from '../../../model/object.ts';
import type { EndpointPort, Endpoints, Node, Pod, Service } from '../../../model/schema/types/core-v1.ts';
import type { EndpointSlice } from '../../../model/schema/types/discovery-v1.ts';
import { selects } from '../../../model/selectors.ts';
import { Actor } from '../actor.ts';
import { NODES } from '../nodes/registration.ts';
import { hashOf, isReady, PODS } from '../pods.ts';
import type { World } from '../world.ts';

export const SERVICES = 'services';
const ENDPOINTS = 'endpoints';
const MOST_IN_SLICE = 100;
const MOST_IN_ENDPOINTS = 1000;

interface Backends {
  readonly ports: EndpointPort[];
  readonly pods: Pod[];
}

const isSelectedBy = ({ spec }: Service, { metadata }: Pod): boolean =>
  spec.selector !== undefined && selects({ matchLabels: spec.selector }, metadata.labels);

function portsOf({ spec }: Service, pod: Pod): EndpointPort[] {
  return (spec.ports ?? []).flatMap(({ name, protocol, appProtocol, targetPort }) => {
    const named = (): number | undefined =>
      startedContainers(pod.spec)
        .flatMap(({ ports }) => ports ?? [])
        .find((one) => one.name === targetPort && one.protocol === protocol)?.containerPort;
    const port = typeof targetPort === 'string' ? named() : targetPort;
    return port ? { name, port, protocol, appProtocol } : [];
  });
}

function backendsOf(world: World, service: Service): Backends[] {
  const byPorts = new Map<string, Backends>();
  for (const pod of world.list<Pod>(PODS, service.metadata.namespace)) {
    if (!pod.status.podIP || isFinished(pod.status) || !isSelectedBy(service, pod)) continue;
    const ports = portsOf(service, pod);
    const backends = byPorts.get(JSON.stringify(ports)) ?? { ports, pods: [] };
    byPorts.set(JSON.stringify(ports), backends);
    backends.pods.push(pod);
  }
  return [...byPorts.values()];
}

function targetOf(service: Service, { metadata: { namespace, name, uid }, spec }: Pod) {
  const hostname = spec.subdomain === service.metadata.name ? spec.hostname : undefined;
  return { hostname, nodeName: spec.nodeName, targetRef: { kind: 'Pod', namespace, name, uid } };
}

function labelsFor({ metadata, spec }: Service, own: Record<string, string>): Record<string, string> {
  return { ...metadata.labels, ...(spec.clusterIP === 'None' && { 'service.kubernetes.io/headless': '' }), ...own };
}

export function keepEndpoints(world: World): void {
  const [slicer, actor] = [new Actor(world, 'endpointslice-controller'), new Actor(world, 'endpoint-controller')];

  async function keep<T extends ApiObject>(by: Actor, id: string, { metadata, ...content }: T): Promise<void> {
    const stored = world.get<T>(id, metadata.namespace, metadata.name);
    if (!stored) return by.create<T>(id, { metadata, ...content } as T);
    const wanted = { ...stored, ...content, metadata: { ...stored.metadata, labels: metadata.labels } };
    if (!isEqual(wanted, stored))
      await by.change(id, stored, (object) => Object.assign(object, content, { metadata: wanted.metadata }));
  }

  function slicesFor(service: Service, backends: readonly Backends[]): EndpointSlice[] {
    const { namespace, name = '' } = service.metadata;
    const chunks = backends.flatMap(({ ports, pods }) =>
      Array.from({ length: Math.ceil(pods.length / MOST_IN_SLICE) }, (_, at) => ({
        ports,
        pods: pods.slice(at * MOST_IN_SLICE, (at + 1) * MOST_IN_SLICE),
      })),
    );
    const labels = labelsFor(service, {
      [SERVICE_NAME_LABEL]: name,
      'endpointslice.kubernetes.io/managed-by': 'endpointslice-controller.k8s.io',
    });
    const ownerReferences = [slicer.referenceTo(SERVICES, service)];
    // A Service with no pods has one empty slice.
    return (chunks.length > 0 ? chunks : [undefined]).map((chunk, at) => ({
      metadata: {
        namespace,
        name: `${name.slice(0, 57)}-${hashOf(`${service.metadata.uid} ${at}`, 5)}`,
        generateName: `${name}-`,
        labels,
        ownerReferences,
      },
      addressType: 'IPv4',
      ports: chunk?.ports.length ? chunk.ports.map((port) => ({ ...port, name: port.name ?? '' })) : null,
      endpoints:
        chunk?.pods.map((pod) => {
          const [serving, terminating] = [isReady(pod), pod.metadata.deletionTimestamp !== undefined];
          const ready = service.spec.publishNotReadyAddresses || (serving && !terminating);
          const zone = world.get<Node>(NODES, '', pod.spec.nodeName)?.metadata.labels?.['topology.kubernetes.io/zone'];
          return {
            addresses: [pod.status.podIP ?? ''],
            conditions: { ready, serving, terminating },
            zone,
            ...targetOf(service, pod),
          };
        }) ?? null,
    }));
  }

  function endpointsFor(service: Service, backends: readonly Backends[]): Endpoints {
    const publishesAll = service.spec.publishNotReadyAddresses;
    const subsets = backends.flatMap(({ ports, pods }) => {
      const listed = pods.filter(({ metadata }) => publishesAll || !metadata.deletionTimestamp).slice(0, MOST_IN_ENDPOINTS);
      const [addresses, notReadyAddresses] = [true, false].map((wanted) => {
        const found = listed.filter((pod) => Boolean(publishesAll || isReady(pod)) === wanted);
        return found.length > 0 ? found.map((pod) => ({ ip: pod.status.podIP ?? '', ...targetOf(service, pod) })) : undefined;
      });
      return listed.length > 0 ? { addresses, notReadyAddresses, ports: ports.length > 0 ? ports : undefined } : [];
    });
    const { namespace, name } = service.metadata;
    const labels = labelsFor(service, { 'endpoints.kubernetes.io/managed-by': 'endpoint-controller' });
    return { metadata: { namespace, name, labels }, subsets: subsets.length > 0 ? subsets : undefined };
  }

  async function reconcile(service: Service): Promise<undefined> {
    if (!service.spec.selector || service.spec.type === 'ExternalName' || service.metadata.deletionTimestamp) return;
    const backends = backendsOf(world, service);
    const slices = slicesFor(service, backends);
    for (const slice of slices) await keep(slicer, SLICES, slice);
    const names = new Set(slices.map(({ metadata }) => metadata.name));
    for (const old of world.owned<EndpointSlice>(SLICES, service))
      if (!names.has(old.metadata.name)) await slicer.delete(SLICES, old);
    await keep(actor, ENDPOINTS, endpointsFor(service, backends));
  }

  const services = world.control('endpoints', SERVICES, reconcile, [SLICES]);
  world.follow<Pod>(PODS, (current, previous, { metadata }) => {
    const pods = [current, previous].filter((pod) => pod?.status.podIP) as Pod[];
    if (pods.length > 0) services.wakeAll(metadata.namespace, (service) => pods.some((pod) => isSelectedBy(service, pod)));
  });
  // Endpoints have no owner, and go with their Service all the same.
  const leftovers = world.control<Endpoints>('endpoints-cleaner', ENDPOINTS, async (endpoints) => {
    const { namespace, name, labels } = endpoints.metadata;
    const isOurs = labels?.['endpoints.kubernetes.io/managed-by'] === 'endpoint-controller';
    if (isOurs && !world.get(SERVICES, namespace, name)) await actor.delete(ENDPOINTS, endpoints);
    return undefined;
  });
  world.follow<Service>(
    SERVICES,
    (current, _previous, { metadata }) => current || leftovers.wake(metadata.namespace, metadata.name),
  );
}
