// The proxy subresource of pods, services and nodes.

import { lookup } from 'node:dns/promises';
import { badRequest, messageOf, methodNotAllowed, unavailable } from '../../base/errors.ts';
import { escapePath } from '../../base/url.ts';
import { Client } from '../../http/client/client.ts';
import type { EndpointAddress, Endpoints, Pod, PodProxyOptions, Service } from '../../model/schema/types/core-v1.ts';
import type { Core } from '../../rest/core.ts';
import type { Connector, Operation } from '../../rest/kind.ts';
import { tunnels } from '../../rest/tunnels.ts';
import { kubeletOf, readObject } from './kubelet.ts';
import { checkProxyable } from './proxyable.ts';
import { type Site, serveSite } from './site.ts';

const METHODS = ['GET', 'HEAD', 'POST', 'PUT', 'PATCH', 'DELETE', 'OPTIONS'];

/** What `name`, `name:port` or `scheme:name:port` in a URL says. */
interface Address {
  readonly scheme: string;
  readonly name: string;
  readonly port: string;
}

function parseAddress(text: string): Address {
  const parts = text.split(':');
  const [scheme = '', name = '', port = ''] = parts.length === 3 ? parts : ['', ...parts];
  if (parts.length > 3 || !name || !['', 'http', 'https'].includes(scheme)) {
    throw badRequest(`invalid request ${JSON.stringify(text)}: write name, name:port, http:name:port or https:name:port`);
  }
  return { scheme, name, port };
}

function portNumberOf(port: string): number {
  if (/^\d{1,5}$/.test(port) && Number(port) < 65_536) return Number(port);
  throw badRequest(`the port must be a number, not ${JSON.stringify(port)}`);
}

/** As on the real server, a pod's certificate is not checked, and none is shown to it. */
function siteClient(core: Core): Client {
  const client = new Client({
    skipsVerification: true,
    bytesPerSecond: core.flags['max-connection-bytes-per-sec'],
    tunnel: core.use(tunnels).cluster,
  });
  core.onStop(() => client.close());
  return client;
}

function siteAt({ core }: Operation, scheme: string, host: string, port: number): Site {
  return { isSecure: scheme === 'https', host, port, client: core.use(siteClient) };
}

async function locatePod(operation: Operation, { scheme, name, port }: Address): Promise<Site> {
  const { spec, status } = await readObject<Pod>(operation, 'pods', operation.namespace, name);
  const declared = spec.containers?.find(({ ports }) => ports?.length)?.ports?.[0]?.containerPort;
  const host = checkProxyable(status.podIPs?.[0]?.ip ?? '');
  return siteAt(operation, scheme, host, port ? portNumberOf(port) : (declared ?? (scheme === 'https' ? 443 : 80)));
}

/** Anyone who may write Endpoints could otherwise aim this server at any address. */
function belongsToPod({ core, namespace }: Operation, { ip, targetRef }: EndpointAddress): boolean {
  if (targetRef?.kind !== 'Pod') return false;
  const pod = core.objects.view<Pod>('pods').entry(targetRef.namespace || namespace, targetRef.name ?? '');
  return pod?.read().status.podIPs?.some((own) => own.ip === ip) ?? false;
}

async function locateService(operation: Operation, { scheme, name, port }: Address): Promise<Site> {
  let portName = port;
  if (/^\d+$/.test(port)) {
    const { spec } = await readObject<Service>(operation, 'services', operation.namespace, name);
    const declared = spec.ports?.find((candidate) => candidate.port === Number(port));
    if (!declared) throw unavailable(`no service port ${port} found for service "${name}"`);
    portName = declared.name ?? '';
  }
  const { subsets = [] } = await readObject<Endpoints>(operation, 'endpoints', operation.namespace, name, 'services');
  const candidates = subsets.flatMap(({ addresses = [], ports = [] }) => {
    const target = ports.find((candidate) => (candidate.name ?? '') === portName);
    return target ? addresses.map((address) => ({ address, port: target.port })) : [];
  });
  const first = Math.floor(Math.random() * candidates.length);
  const chosen = [...candidates.slice(first), ...candidates.slice(0, first)].find(({ address }) =>
    belongsToPod(operation, address),
  );
  if (!chosen) throw unavailable(`no endpoints available for service "${name}"`);
  return siteAt(operation, scheme, checkProxyable(chosen.address.ip), chosen.port);
}

async function locateNode(operation: Operation, { scheme, name, port }: Address): Promise<Site> {
  const kubelet = await kubeletOf(operation, name);
  const found = await lookup(kubelet.host, { all: true }).catch((error) => Promise.reject(badRequest(messageOf(error))));
  const [address = ''] = found.map((entry) => checkProxyable(entry.address));
  // The address that was checked is the one that is dialled, whatever the name means by then.
  if (port && portNumberOf(port) !== kubelet.port) return siteAt(operation, scheme, address, Number(port));
  return { ...kubelet, address: { host: address, port: kubelet.port } };
}

function proxyTo(kind: string, locate: (operation: Operation, address: Address) => Promise<Site>): Connector['connect'] {
  return async (exchange, operation, admit) => {
    if (!METHODS.includes(exchange.method)) throw methodNotAllowed();
    const { namespace, name } = operation;
    const prefix = `/api/v1${namespace && `/namespaces/${namespace}`}/${exchange.info.resource}/${name}/proxy`;
    const asked = { kind, apiVersion: 'v1', path: exchange.info.tail || undefined };
    const { path = '' } = await admit<PodProxyOptions>(asked);
    await serveSite(exchange, operation.core.flags, await locate(operation, parseAddress(name)), escapePath(prefix), path);
  };
}

export const proxyToPod = proxyTo('PodProxyOptions', locatePod);
export const proxyToService = proxyTo('ServiceProxyOptions', locateService);
export const proxyToNode = proxyTo('NodeProxyOptions', locateNode);
