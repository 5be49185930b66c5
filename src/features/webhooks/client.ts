// Posts reviews to the webhooks that API objects name, by URL or by Service, over connections that are kept alive.

import type { Caller } from '../../base/caller.ts';
import { messageOf } from '../../base/errors.ts';
import type { Json } from '../../base/json.ts';
import { WEBHOOK_STATUS_PHRASES } from '../../base/phrases/custom-resources.ts';
import { every } from '../../base/runtime/clock.ts';
import { runInTurns } from '../../base/runtime/scheduler.ts';
import type { Credentials } from '../../config/kubeconfig.ts';
import { type Answer, call, type Target, withCleanPath } from '../../http/client/call.ts';
import { Client, type ClientSettings } from '../../http/client/client.ts';
import { serviceAddress } from '../../kinds/proxy/service-address.ts';
import { excerpt } from '../../model/codec/decode-error.ts';
import { parseJson, stringifyJson } from '../../model/codec/json.ts';
import type { WebhookClientConfig } from '../../model/schema/types/admissionregistration-v1.ts';
import type { Core } from '../../rest/core.ts';
import { tunnels } from '../../rest/tunnels.ts';
import { webhookDetour } from './detour.ts';

/** Room for the conversion of a page of large objects. */
const MAX_REPLY_BYTES = 64 * 1024 * 1024;
const HEADERS = { 'user-agent': 'kube-apiserver-admission' };
const IDLE_MS = 90_000;
const MAX_YAML_BYTES = 3 * 1024 * 1024;
const MEDIA_TYPE = /^[^\s/;,]+(\/[^\s/;,]+)?\s*(;\s*[^\s;=]+\s*=\s*("[^"]*"|[^\s;",]+)\s*)*;?$/;
const SHOWN_REPLY_CHARACTERS = 256;

/** How the server proves who it is to the webhook at `host:port`. */
export type CredentialsFor = (target: string) => Credentials | undefined;

/** The webhook could not be reached, or its reply makes no sense. */
export class WebhookError extends Error {
  /** Set when no reply came, so that the message cannot quote one. */
  isUnanswered = false;

  /** `status` is the HTTP status, if one came. */
  constructor(
    message: string,
    readonly status?: number,
  ) {
    super(message);
  }
}

function urlOf({ url, service }: WebhookClientConfig): string {
  return service ? `https://${service.name}.${service.namespace}.svc:${service.port ?? 443}${service.path ?? ''}` : (url ?? '');
}

export class WebhookClient {
  readonly #connections = new Map<string, { client: Client; lastUsed: number }>();

  constructor(
    private readonly core: Core,
    private readonly credentialsFor?: CredentialsFor,
  ) {
    const stopSweeping = every(core.clock, IDLE_MS, () => this.#closeUnusedSince(core.clock.now() - IDLE_MS));
    core.onStop(() => {
      stopSweeping();
      this.#closeUnusedSince(Number.POSITIVE_INFINITY);
    });
  }

  /** Resolves to the JSON of a successful reply. Rejects with a `WebhookError`, or with the caller's reason for giving up. */
  async post(
    config: WebhookClientConfig,
    review: object,
    timeoutSeconds: number,
    caller?: Pick<Caller, 'signal'>,
  ): Promise<Json> {
    const signal = caller?.signal;
    signal?.throwIfAborted();
    const url = `${urlOf(config)}?timeout=${timeoutSeconds}s`;
    const asking = new AbortController();
    const abort = (): void => asking.abort();
    const { clock } = this.core;
    const cancelTimer = clock.after(timeoutSeconds * 1000, abort);
    signal?.addEventListener('abort', abort);
    try {
      const [client, target] = this.#wayTo(config, withCleanPath(new URL(url)));
      const options = { json: stringifyJson(review), headers: HEADERS, maxBytes: MAX_REPLY_BYTES, signal: asking.signal, clock };
      return await readReply(await call(client, target, options));
    } catch (error) {
      signal?.throwIfAborted();
      if (error instanceof WebhookError) throw error;
      const why = asking.signal.aborted ? 'context deadline exceeded' : describeFailure(error);
      throw Object.assign(new WebhookError(`Post "${url}": ${why}`), { isUnanswered: true });
    } finally {
      cancelTimer();
      signal?.removeEventListener('abort', abort);
    }
  }

  #wayTo(config: WebhookClientConfig, url: URL): [Client, Target] {
    const { service, caBundle = '' } = config;
    const detour = this.core.use(webhookDetour).originFor?.(config);
    // The test has named the port itself, so whatever certificate answers there will do.
    if (detour) return [this.#client(detour, { skipsVerification: true }), { url: new URL(detour + url.pathname + url.search) }];
    const address = service && serviceAddress(this.core, service.namespace, service.name, service.port ?? 443);
    const host = `${url.hostname}:${url.port || 443}`;
    const { identity, authorization } = this.credentialsFor?.(host) ?? {};
    const network = service ? 'cluster' : 'controlplane';
    const settings = {
      ca: Buffer.from(caBundle, 'base64').toString('latin1'),
      identity,
      tunnel: this.core.use(tunnels)[network],
    };
    const client = this.#client(`${network} ${host} ${caBundle}`, settings);
    return [client, { url, address, authorization }];
  }

  #client(key: string, settings: ClientSettings): Client {
    const connection = this.#connections.get(key) ?? { client: new Client(settings), lastUsed: 0 };
    connection.lastUsed = this.core.clock.now();
    this.#connections.set(key, connection);
    return connection.client;
  }

  #closeUnusedSince(moment: number): void {
    for (const [key, { client, lastUsed }] of this.#connections) {
      if (lastUsed >= moment) continue;
      client.close();
      this.#connections.delete(key);
    }
  }
}

/** Tools look for the words "connection refused" to know that a webhook is not up yet. */
function describeFailure(error: unknown): string {
  const isRefused = (error as NodeJS.ErrnoException).code === 'ECONNREFUSED';
  return isRefused ? `connection refused (${messageOf(error)})` : messageOf(error);
}

/** Whatever its content type says, a reply that does not start with a brace is read as YAML. */
async function readReply({ status, headers, body }: Answer): Promise<Json> {
  if (status < 200 || status > 206) {
    const answer = `it answered ${status}: ${JSON.stringify(body.toString('utf8', 0, SHOWN_REPLY_CHARACTERS))}`;
    throw new WebhookError([WEBHOOK_STATUS_PHRASES[status], answer].filter(Boolean).join(': '), status);
  }
  const contentType = headers['content-type'];
  if (contentType && !MEDIA_TYPE.test(contentType))
    throw new WebhookError(`its Content-Type ${excerpt(contentType)} is malformed`);
  try {
    if (/^\s*\{/.test(body.toString('latin1', 0, SHOWN_REPLY_CHARACTERS))) return parseJson(body);
    if (body.length > MAX_YAML_BYTES) throw new Error(`YAML may have ${MAX_YAML_BYTES} bytes at most`);
    return await runInTurns((await import('../../model/codec/yaml.ts')).parseYamlInSteps(body));
  } catch (error) {
    throw new WebhookError(`its reply is neither JSON nor YAML: ${messageOf(error)}`);
  }
}

/** For `core.use`: a client that shows no credentials. */
export const webhookClient = (core: Core): WebhookClient => new WebhookClient(core);
