// The Service through which pods reach the API, with an endpoint for each running server.
import { isIP } from 'node:net';
import { conflict, messageOf } from '../../../base/errors.ts';
import { firstServiceIp } from '../../../kinds/allocation/ranges.ts';
import { encodeEnveloped, unwrap } from '../../../model/codec/envelope.ts';
import { decodeProtobuf } from '../../../model/codec/protobuf.ts';
import { builtinSchema } from '../../../model/schema/builtin.ts';
import type { Endpoints, Service } from '../../../model/schema/types/core-v1.ts';
import type { EndpointSlice } from '../../../model/schema/types/discovery-v1.ts';
import type { Core } from '../../../rest/core.ts';
import { ensure, SETTLED, startLoop, wakeOnDeletion } from '../../../rest/reconciling/loop.ts';

const NAME = { namespace: 'default', name: 'kubernetes' };
const SLICES = 'endpointslices.discovery.k8s.io';
const MASTER_LEASES = '/registry/masterleases/';
const INTERVAL_MS = 10_000;
const LEASE_SECONDS = 15;
const LEAVING_PATIENCE_MS = 2000;

function ensureService(core: Core, isFirstRun: boolean): Promise<void> {
  const nodePort = core.flags['kubernetes-service-node-port'] || undefined;
  const ports = [{ name: 'https', protocol: 'TCP', port: 443, targetPort: core.advertised.port, nodePort }];
  const type = nodePort ? 'NodePort' : 'ClusterIP';
  const wanted = {
    metadata: { ...NAME, labels: { component: 'apiserver', provider: 'kubernetes' } },
    spec: { type, ports, clusterIP: firstServiceIp(core.flags), ipFamilyPolicy: 'SingleStack' },
  };
  // Only at start, or servers on different ports would take it from each other for ever.
  return ensure<Service>(core, 'services', wanted, isFirstRun ? ({ spec }) => Object.assign(spec, { type, ports }) : undefined);
}

/** Writes or removes this server's record among those of all servers, in the form that kube-apiserver gives it. */
async function setMasterLease({ cache, advertised }: Core, isHeld: boolean, signal: AbortSignal): Promise<void> {
  const key = MASTER_LEASES + advertised.address;
  const schema = builtinSchema('v1', 'Endpoints');
  const current = cache.record(key);
  if (!current && !isHeld) return;
  const renewals = current
    ? Number(decodeProtobuf<Endpoints>(schema, unwrap(current.bytes).message).metadata.generation ?? 0)
    : 0;
  const lease = { metadata: { generation: renewals + 1 }, subsets: [{ addresses: [{ ip: advertised.address }] }] };
  const change = isHeld
    ? { value: encodeEnveloped('v1', 'Endpoints', schema, lease), ttlSeconds: LEASE_SECONDS }
    : { value: undefined };
  const { outcome } = await cache.commit([{ key, expectedRevision: current?.revision ?? 0, ...change }], { signal });
  // It has just expired.
  if (outcome === 'conflict') throw conflict({ group: '', resource: 'masterleases' }, advertised.address, 'it has changed');
}

/** Endpoints have one port for all servers. Among peers only one that starts sets it, or they would take it from each other. */
function portOf({ objects, cache, advertised }: Core, isFirstRun: boolean): number {
  const stored = objects.view<Endpoints>('endpoints').get(NAME.namespace, NAME.name)?.subsets?.[0]?.ports?.[0]?.port;
  return cache.store.isShared && !isFirstRun && stored ? stored : advertised.port;
}

async function publishAddresses(core: Core, candidates: readonly string[], port: number): Promise<void> {
  // No pod can reach a server on loopback, and Endpoints may not hold such an address.
  const addresses = candidates.filter((address) => !/^(127\.|::1$)/.test(address));
  const ports = [{ name: 'https', port, protocol: 'TCP' }];
  const subsets = addresses.length > 0 ? [{ addresses: addresses.map((ip) => ({ ip })), ports }] : undefined;
  const labels = { 'endpointslice.kubernetes.io/skip-mirror': 'true' };
  const addressType = isIP(core.advertised.address) === 6 ? 'IPv6' : 'IPv4';
  const ofFamily = addresses.filter((address) => isIP(address) === isIP(core.advertised.address));
  const slice = {
    endpoints: ofFamily.length > 0 ? ofFamily.map((ip) => ({ addresses: [ip], conditions: { ready: true } })) : null,
    ports,
  };
  const sliceMetadata = { ...NAME, labels: { 'kubernetes.io/service-name': NAME.name } };

  const storedType = core.objects.view<EndpointSlice>(SLICES).get(NAME.namespace, NAME.name)?.addressType ?? addressType;
  if (storedType !== addressType) await core.objects.delete(SLICES, NAME.namespace, NAME.name, {}, { skipAdmission: true });
  await Promise.all([
    ensure<Endpoints>(core, 'endpoints', { metadata: { ...NAME, labels }, subsets }, (stored) => {
      stored.metadata.labels = { ...stored.metadata.labels, ...labels };
      stored.subsets = subsets;
    }),
    ensure<EndpointSlice>(core, SLICES, { metadata: sliceMetadata, addressType, ...slice }, (stored) =>
      Object.assign(stored, slice),
    ),
  ]);
}

/** A server that has its store to itself has no peers to find. */
async function reconcileEndpoints(core: Core, isRunning: boolean, port: number, signal: AbortSignal): Promise<void> {
  if (core.flags['endpoint-reconciler-type'] === 'none') return;
  if (!core.cache.store.isShared) return isRunning ? publishAddresses(core, [core.advertised.address], port) : undefined;
  await setMasterLease(core, isRunning, signal);
  const addresses = core.cache.records(MASTER_LEASES).map(({ id }) => id);
  await publishAddresses(core, addresses, port);
}

export function keepKubernetesService(core: Core): Promise<void> {
  let isFirstRun = true;
  const loop = startLoop(core, 'kubernetes Service', INTERVAL_MS, async () => {
    // It can throw, which must not leave a write under way that nobody awaits.
    const port = portOf(core, isFirstRun);
    await Promise.all([ensureService(core, isFirstRun), reconcileEndpoints(core, true, port, core.stopping)]);
    isFirstRun = false;
    // Among peers the lease must be renewed.
    return core.cache.store.isShared ? undefined : SETTLED;
  });
  for (const id of ['services', 'endpoints', SLICES]) wakeOnDeletion(core, loop, id, NAME.namespace, [NAME.name]);

  // Leaving begins at once, so that clients move away during the shutdown delay.
  let leaving: Promise<void> | undefined;
  core.stopping.addEventListener('abort', () => {
    const signal = AbortSignal.timeout(LEAVING_PATIENCE_MS);
    leaving = loop
      .stop()
      .then(() => reconcileEndpoints(core, false, portOf(core, false), signal))
      .catch((error) =>
        core.log.warn('This server could not take itself out of the kubernetes Service', { err: messageOf(error) }),
      );
  });
  core.onStop(() => leaving);
  return loop.started;
}
