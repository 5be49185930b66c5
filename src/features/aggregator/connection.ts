// The way to one extension server: its address, the trust in its certificate, and this server's identity as a front proxy.

import type { OutgoingHttpHeaders } from 'node:http';
import type { User } from '../../base/caller.ts';
import { type Answer, readAnswer, USER_AGENT } from '../../http/client/call.ts';
import { Client } from '../../http/client/client.ts';
import type { Destination } from '../../http/client/destination.ts';
import { proxyClientIdentity } from '../../kinds/proxy/client-identity.ts';
import { serviceAddress } from '../../kinds/proxy/service-address.ts';
import type { APIServiceSpec } from '../../model/schema/types/apiregistration-v1.ts';
import type { Core } from '../../rest/core.ts';
import { tunnels } from '../../rest/tunnels.ts';

/** The names in which the real server asks, which extension servers' audit policies and rules know. */
export const AGGREGATOR: User = { name: 'system:kube-aggregator', groups: ['system:masters'] };
export const OPENAPI_READER: User = { name: 'system:aggregator', groups: [] };

const TIMEOUT_MS = 30_000;
const MAX_DOCUMENT_BYTES = 32 * 1024 * 1024;

interface Asking {
  readonly headers?: OutgoingHttpHeaders;
  readonly timeoutMs?: number;
  /** For a request whose reply is not believed beyond its status. */
  readonly skipsVerification?: boolean;
}

/** Node writes each character of a header as one byte. */
const asHeaderValue = (text: string): string => Buffer.from(text).toString('latin1');
const escapeHeaderName = (text: string): string =>
  asHeaderValue(text).replace(/[^\w!#$&'*+.^`|~-]/g, (byte) => `%${byte.charCodeAt(0).toString(16).padStart(2, '0')}`);

export function identityHeaders({ name, uid, groups, extra = {} }: User): OutgoingHttpHeaders {
  const headers: Record<string, string[]> = {
    'x-remote-user': [asHeaderValue(name)],
    'x-remote-group': groups.map(asHeaderValue),
  };
  if (uid) headers['x-remote-uid'] = [asHeaderValue(uid)];
  for (const [key, values] of Object.entries(extra)) {
    const header = `x-remote-extra-${escapeHeaderName(key).toLowerCase()}`;
    headers[header] = [...(headers[header] ?? []), ...values.map(asHeaderValue)];
  }
  return headers;
}

export class Connection {
  /** The path of its group version. */
  readonly root: string;
  readonly client: Client;
  isClosed = false;
  readonly #core: Core;
  readonly #spec: APIServiceSpec;
  readonly #asking = new Set<AbortController>();
  readonly #trustingClient: Client;

  constructor(core: Core, spec: APIServiceSpec) {
    const identity = core.use(proxyClientIdentity);
    const ca = Buffer.from(spec.caBundle ?? '', 'base64').toString('latin1');
    const tunnel = core.use(tunnels).cluster;
    this.root = spec.group ? `/apis/${spec.group}/${spec.version}` : `/api/${spec.version}`;
    this.client = new Client({ ca, skipsVerification: spec.insecureSkipTLSVerify, identity, offersHttp2: true, tunnel });
    this.#trustingClient = new Client({ skipsVerification: true, identity, tunnel });
    this.#core = core;
    this.#spec = spec;
  }

  /** Throws an Error that says why its Service leads nowhere. */
  destination(): Destination {
    const { namespace = '', name = '', port = 443 } = this.#spec.service ?? {};
    return { ...serviceAddress(this.#core, namespace, name, port), isSecure: true, serverName: `${name}.${namespace}.svc` };
  }

  async get(path: string, user: User, { headers, timeoutMs = TIMEOUT_MS, skipsVerification }: Asking = {}): Promise<Answer> {
    const destination = this.destination();
    const client = skipsVerification ? this.#trustingClient : this.client;
    const call = new AbortController();
    const cancelTimer = this.#core.clock.after(timeoutMs, () => call.abort());
    this.#asking.add(call);
    if (this.isClosed) call.abort();
    try {
      const all = { accept: 'application/json', 'user-agent': USER_AGENT, ...headers, ...identityHeaders(user) };
      const reply = await client.send(destination, { method: 'GET', path, headers: all, signal: call.signal });
      return await readAnswer(reply, MAX_DOCUMENT_BYTES);
    } catch (error) {
      throw call.signal.aborted ? new Error(`no reply to ${path} within ${timeoutMs / 1000}s`) : error;
    } finally {
      cancelTimer();
      this.#asking.delete(call);
    }
  }

  /** Clients' requests that are under way go on to their end. */
  close(): void {
    this.isClosed = true;
    for (const call of this.#asking) call.abort();
    this.client.retire();
    this.#trustingClient.close();
  }
}
