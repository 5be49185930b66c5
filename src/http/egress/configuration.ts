// Reads --egress-selector-config-file, which says what tunnel each sort of outgoing traffic takes.

import { once } from 'node:events';
import { connect, type Socket } from 'node:net';
import type { ConnectionOptions } from 'node:tls';
import { urlOrNull } from '../../base/url.ts';
import { fileError } from '../../config/files.ts';
import type { Flags } from '../../config/flags.ts';
import { readCertificates, readKeyPair } from '../../config/pem.ts';
import { listOf, needed, record, type TypeOf, text, word } from '../../config/shape.ts';
import { outgoingTls } from '../../config/trust.ts';
import { readYamlFile } from '../../config/yaml-file.ts';
import { destinationOf } from '../client/destination.ts';
import { connectTo, openTunnel, secure, type Tunnel, type Tunnels } from '../client/dial.ts';

const FLAG = 'egress-selector-config-file';
/** `master` is the first name of `controlplane`. */
const NAMES = new Map<string, keyof Tunnels>([
  ['cluster', 'cluster'],
  ['controlplane', 'controlplane'],
  ['master', 'controlplane'],
  ['etcd', 'etcd'],
]);

const connection = record({
  proxyProtocol: needed(word('Direct', 'HTTPConnect', 'GRPC')),
  transport: record({
    tcp: record({ url: needed(text), tlsConfig: record({ caBundle: text, clientCert: text, clientKey: text }) }),
    uds: record({ udsName: needed(text) }),
  }),
});
const configuration = record({
  apiVersion: needed(word('apiserver.k8s.io/v1beta1', 'apiserver.k8s.io/v1alpha1')),
  kind: needed(word('EgressSelectorConfiguration')),
  egressSelections: listOf(record({ name: needed(text), connection: needed(connection) })),
});

type Given = NonNullable<TypeOf<typeof connection>>;
type Tcp = NonNullable<NonNullable<Given['transport']>['tcp']>;

/** The way to the proxy itself. */
interface Hop {
  readonly url: URL;
  connect(): Socket;
  /** Reads the files anew, as they may be rotated. */
  tls?(): ConnectionOptions;
}

function hopOverTcp({ url: given, tlsConfig }: Tcp): Hop {
  const url = urlOrNull(given);
  if (!url || !/^https?:$/.test(url.protocol)) throw new Error('transport.tcp.url must be an http or https URL');
  const hop = { url, connect: () => connectTo(destinationOf(url)) };
  const { caBundle, clientCert, clientKey } = tlsConfig ?? {};
  if (url.protocol === 'http:') {
    if (caBundle || clientCert || clientKey) throw new Error('tlsConfig needs an https URL');
    return hop;
  }
  if (!clientCert || !clientKey) throw new Error('an https URL needs tlsConfig.clientCert and tlsConfig.clientKey');
  const tls = (): ConnectionOptions =>
    outgoingTls({ ca: caBundle && readCertificates(FLAG, caBundle).join('') }, readKeyPair(FLAG, clientCert, FLAG, clientKey));
  tls();
  return { ...hop, tls };
}

function hopOf({ transport: { tcp, uds } = { tcp: undefined, uds: undefined } }: Given): Hop {
  if (tcp && !uds) return hopOverTcp(tcp);
  if (tcp || !uds?.udsName) throw new Error('transport must have either tcp or uds');
  return { url: new URL('http://localhost'), connect: () => connect(uds.udsName.replace(/^@/, '\0')) };
}

function tunnelOf(given: Given): Tunnel | undefined {
  if (given.proxyProtocol === 'Direct') {
    if (given.transport) throw new Error('a Direct connection takes no transport');
    return undefined;
  }
  const hop = hopOf(given);
  const isGrpc = given.proxyProtocol === 'GRPC';
  return {
    async open(to, signal) {
      let socket = hop.connect().on('error', () => {});
      try {
        await once(socket, 'connect', { signal });
        const tls = hop.tls && { ...hop.tls(), ALPNProtocols: isGrpc ? ['h2'] : undefined };
        if (tls) socket = await secure(socket, destinationOf(hop.url).host, tls, signal);
        if (isGrpc) return await (await import('./konnectivity.ts')).dialThrough(socket, to, signal);
        await openTunnel(socket, hop.url, to, signal);
        return socket;
      } catch (error) {
        socket.destroy();
        throw new Error(`the egress tunnel failed: ${(error as Error).message}`);
      }
    },
  };
}

export function readTunnels({ [FLAG]: path }: Flags): Tunnels {
  const tunnels: Tunnels = {};
  for (const [index, selection] of (readYamlFile(FLAG, path, configuration).egressSelections ?? []).entries()) {
    try {
      const name = NAMES.get(selection.name.toLowerCase());
      if (!name || name in tunnels) throw new Error('its name must be cluster, controlplane or etcd, and each may stand once');
      tunnels[name] = tunnelOf(selection.connection);
    } catch (error) {
      throw fileError(FLAG, path, `egressSelections[${index}]: ${(error as Error).message}`);
    }
  }
  return tunnels;
}
