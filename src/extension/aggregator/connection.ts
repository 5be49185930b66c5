// The way to one extension server: its address, the trust in its certificate, and this server's identity as a front proxy.
import type { IncomingHttpHeaders, OutgoingHttpHeaders } from 'node:http';
import https from 'node:https';
import { createSecureContext } from 'node:tls';
import type { User } from '../../api/caller.ts';
import type { KeyPair } from '../../pki/certificates.ts';
import { proxyClientIdentity } from '../../proxy/client-identity.ts';
import { checkNames, readStart, retireAgent, send, type Upstream } from '../../proxy/upstream.ts';
import type { APIServiceSpec } from '../../schema/types/apiregistration-v1.ts';
import type { Core } from '../../server/core.ts';
import { serviceAddress } from '../service-address.ts';

/** The names in which the real server asks, which extension servers' audit policies and rules know. */
export const AGGREGATOR: User = { name: 'system:kube-aggregator', groups: ['system:masters'] };
export const OPENAPI_READER: User = { name: 'system:aggregator', groups: [] };

/** Shorter than the 90 seconds after which an extension server closes an idle connection. */
const IDLE_MS = 60_000;
const TIMEOUT_MS = 30_000;
const MAX_DOCUMENT_BYTES = 32 * 1024 * 1024;

export interface Fetched {
  readonly status: number;
  readonly headers: IncomingHttpHeaders;
  readonly body: Buffer;
}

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
  isClosed = false;
  readonly #core: Core;
  readonly #spec: APIServiceSpec;
  readonly #asking = new Set<AbortController>();
  #current: { readonly pair: KeyPair | undefined; readonly agent: https.Agent } | undefined;

  constructor(core: Core, spec: APIServiceSpec) {
    this.root = spec.group ? `/apis/${spec.group}/${spec.version}` : `/api/${spec.version}`;
    this.#core = core;
    this.#spec = spec;
  }

  /** Throws an Error that says why its Service leads nowhere. */
  upstream(): Upstream & { readonly agent: https.Agent } {
    const { namespace = '', name = '', port = 443 } = this.#spec.service ?? {};
    return { ...serviceAddress(this.#core, namespace, name, port), agent: this.#agentFor(`${name}.${namespace}.svc`) };
  }

  async get(path: string, user: User, { headers, timeoutMs = TIMEOUT_MS, skipsVerification }: Asking = {}): Promise<Fetched> {
    const upstream = this.upstream();
    const agent = skipsVerification
      ? new https.Agent({ ...upstream.agent.options, keepAlive: false, rejectUnauthorized: false })
      : upstream.agent;
    const call = new AbortController();
    const cancelTimer = this.#core.clock.after(timeoutMs, () => call.abort());
    this.#asking.add(call);
    if (this.isClosed) call.abort();
    try {
      const all = { accept: 'application/json', ...headers, ...identityHeaders(user) };
      const { response, socket } = await send({ ...upstream, agent }, { method: 'GET', path, headers: all, signal: call.signal });
      socket?.destroy();
      const body = await readStart(response, MAX_DOCUMENT_BYTES + 1);
      if (body.length > MAX_DOCUMENT_BYTES) throw new Error(`the reply to ${path} is over ${MAX_DOCUMENT_BYTES} bytes`);
      return { status: response.statusCode ?? 0, headers: response.headers, body };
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
    if (this.#current) retireAgent(this.#current.agent);
  }

  #agentFor(servername: string): https.Agent {
    const pair = this.#core.use(proxyClientIdentity)();
    if (this.#current && this.#current.pair === pair) return this.#current.agent;
    if (this.#current) retireAgent(this.#current.agent);
    const { caBundle, insecureSkipTLSVerify } = this.#spec;
    const ca = caBundle ? Buffer.from(caBundle, 'base64') : undefined;
    const agent = new https.Agent({
      keepAlive: true,
      timeout: IDLE_MS,
      servername,
      secureContext: createSecureContext({ ...pair, ca, allowPartialTrustChain: true }),
      rejectUnauthorized: !insecureSkipTLSVerify,
      checkServerIdentity: checkNames,
    });
    this.#current = { pair, agent };
    return agent;
  }
}
