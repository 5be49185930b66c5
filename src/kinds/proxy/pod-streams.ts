// Exec, attach and port forwarding. Most protocols pass through to the kubelet as they are; the newest are translated.

import type { OutgoingHttpHeaders } from 'node:http';
import type { Duplex } from 'node:stream';
import { createWebSocketStream } from 'ws';
import { badRequest, unclassified } from '../../base/errors.ts';
import { type Reply, readStart } from '../../http/client/message.ts';
import type { Exchange } from '../../http/exchange.ts';
import { isSet } from '../../http/request-info.ts';
import { acceptWebSocket, asksForWebSocket, offeredProtocols } from '../../http/websocket.ts';
import type { Node, Pod, PodExecOptions, PodPortForwardOptions } from '../../model/schema/types/core-v1.ts';
import type { Connector, Operation } from '../../rest/kind.ts';
import { join, relay, requestFor } from './forward.ts';
import { askKubelet, containerOf, type Kubelet, kubeletOfPod, kubeletPath, readObject } from './kubelet.ts';
import { type Streams, translateRemoteCommand } from './remote-command.ts';

const V5 = 'v5.channel.k8s.io';
/** Every kubelet has v4, from which on a command's result is a Status. */
const SPDY_PROTOCOLS = [V5, 'v4.channel.k8s.io', 'v3.channel.k8s.io', 'v2.channel.k8s.io', 'channel.k8s.io'];
const TUNNEL_PREFIX = 'SPDY/3.1+';
const MAX_ERROR_BYTES = 4096;
const KUBELET_NAMES = { stdin: 'input', stdout: 'output', stderr: 'error', tty: 'tty' } as const;

async function kubeletToUpgrade(exchange: Exchange, operation: Operation, pod: Pod): Promise<Kubelet> {
  const kubelet = await kubeletOfPod(operation, pod);
  if (!exchange.upgrade) throw badRequest('Upgrade request required');
  return kubelet;
}

function relayUnlessRedirect(exchange: Exchange, reply: Reply): void {
  if (!reply.upgrade && reply.status < 400) throw unclassified(`invalid upgrade response: the kubelet answered ${reply.status}`);
  relay(exchange, reply);
}

function askForSpdy(
  exchange: Exchange,
  kubelet: Kubelet,
  path: string,
  protocols: string[],
  others: OutgoingHttpHeaders = {},
): Promise<Reply> {
  const headers = {
    ...others,
    connection: 'Upgrade',
    upgrade: 'SPDY/3.1',
    'x-stream-protocol-version': protocols,
    'content-length': 0,
  };
  return askKubelet(kubelet, { method: 'POST', path, headers, signal: exchange.signal });
}

async function socketOf({ upgrade, body }: Reply): Promise<Duplex> {
  if (upgrade) return upgrade.socket;
  throw new Error(`unable to upgrade connection: ${await readStart(body, MAX_ERROR_BYTES)}`);
}

/** A WebSocket opens with GET, which alone would give a shell to anyone who may read. */
async function demandCreate({ info }: Exchange, { core, caller }: Operation): Promise<void> {
  if (info.verb !== 'create' && core.features.has('AuthorizePodWebsocketUpgradeCreatePermission'))
    await core.demand(caller, { ...info, verb: 'create' });
}

/** A kubelet that speaks WebSocket itself gets the client's connection unchanged. */
function speaksWebSocket({ core }: Operation, { nodeName }: Kubelet): boolean {
  if (!core.features.has('ExtendWebSocketsToKubelet')) return false;
  return (
    core.objects.view<Node>('nodes').get('', nodeName)?.status.declaredFeatures?.includes('ExtendWebSocketsToKubelet') ?? false
  );
}

function remoteCommand(action: 'exec' | 'attach', kind: string): Connector['connect'] {
  return async (exchange, operation, admit) => {
    await demandCreate(exchange, operation);
    const { query } = exchange;
    const asked = Object.keys(KUBELET_NAMES).filter((stream) => isSet(query, stream));
    const options = await admit<PodExecOptions>({
      ...{ kind, apiVersion: 'v1', ...Object.fromEntries(asked.map((stream) => [stream, true])) },
      container: query.get('container') || undefined,
      command: action === 'exec' ? (query.has('command') ? query.getAll('command') : null) : undefined,
    });
    const pod = await readObject<Pod>(operation, 'pods', operation.namespace, operation.name);
    const container = containerOf(pod, options.container);
    const kubelet = await kubeletToUpgrade(exchange, operation, pod);

    const forwarded = new URLSearchParams(options.command?.map((word): [string, string] => ['command', word]));
    for (const [stream, name] of Object.entries(KUBELET_NAMES)) if (options[stream as keyof Streams]) forwarded.set(name, '1');
    const path = kubeletPath(action, operation, container, forwarded);
    const translates =
      operation.core.features.has('TranslateStreamCloseWebsocketRequests') && !speaksWebSocket(operation, kubelet);
    if (!translates || !asksForWebSocket(exchange) || !offeredProtocols(exchange).includes(V5)) {
      return relayUnlessRedirect(exchange, await askKubelet(kubelet, requestFor(exchange, operation.core.flags, path)));
    }
    const client = await acceptWebSocket(exchange, [V5]);
    const streams = { stdin: false, stdout: false, stderr: false, tty: false, ...options };
    if (client)
      await translateRemoteCommand(client, streams, () => askForSpdy(exchange, kubelet, path, SPDY_PROTOCOLS).then(socketOf));
  };
}

export const exec = remoteCommand('exec', 'PodExecOptions');
export const attach = remoteCommand('attach', 'PodAttachOptions');

export const portForward: Connector['connect'] = async (exchange, operation, admit) => {
  await demandCreate(exchange, operation);
  const asked = exchange.query.getAll('ports').flatMap((list) => list.split(','));
  if (!asked.every((port) => /^\d{1,5}$/.test(port) && Number(port) < 65_536))
    throw badRequest('ports must be port numbers, separated by commas');
  const options = { kind: 'PodPortForwardOptions', apiVersion: 'v1', ports: asked.length > 0 ? asked.map(Number) : undefined };
  const { ports = [] } = await admit<PodPortForwardOptions>(options);
  const pod = await readObject<Pod>(operation, 'pods', operation.namespace, operation.name);
  const kubelet = await kubeletToUpgrade(exchange, operation, pod);
  const path = kubeletPath(
    'portForward',
    operation,
    undefined,
    new URLSearchParams(ports.length > 0 ? { port: ports.join() } : {}),
  );

  const tunnelled =
    asksForWebSocket(exchange) && operation.core.features.has('PortForwardWebsockets') && !speaksWebSocket(operation, kubelet)
      ? offeredProtocols(exchange).filter((offer) => offer.startsWith(TUNNEL_PREFIX))
      : [];
  const request = requestFor(exchange, operation.core.flags, path);
  if (tunnelled.length === 0) return relayUnlessRedirect(exchange, await askKubelet(kubelet, request));
  const headers = Object.fromEntries(Object.entries(request.headers).filter(([name]) => !name.startsWith('sec-websocket-')));
  const protocols = tunnelled.map((offer) => offer.slice(TUNNEL_PREFIX.length));
  const reply = await askForSpdy(exchange, kubelet, path, protocols, headers);
  if (!reply.upgrade) return relayUnlessRedirect(exchange, reply);
  const client = await acceptWebSocket(exchange, [TUNNEL_PREFIX + reply.headers['x-stream-protocol-version']]);
  if (client) join(createWebSocketStream(client), reply.upgrade.socket);
};
