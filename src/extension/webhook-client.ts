// Posts reviews to the webhooks that API objects name, by URL or by Service, over connections that are kept alive.
import { createSecureContext } from 'node:tls';
import type { Caller } from '../api/caller.ts';
import { messageOf } from '../api/errors.ts';
import type { Json } from '../api/json.ts';
import { parseJson, stringifyJson } from '../codec/json.ts';
import type { Endpoint } from '../config/kubeconfig.ts';
import { EndpointClient } from '../http/endpoint-client.ts';
import { checkNames } from '../proxy/upstream.ts';
import { every, pause } from '../runtime/clock.ts';
import type { WebhookClientConfig } from '../schema/types/admissionregistration-v1.ts';
import type { Core } from '../server/core.ts';
import { type Address, serviceAddress } from './service-address.ts';
import { connectLocally, webhookDetour } from './webhook-detour.ts';

/** Room for the conversion of a page of large objects. */
const MAX_REPLY_BYTES = 64 * 1024 * 1024;
/** Only a webhook that answers with Retry-After is asked again, and only within its time-out. */
const MAX_RETRIES = 9;
const IDLE_MS = 90_000;
const SHOWN_REPLY_CHARACTERS = 256;

/** How the server proves who it is to the webhook at `host:port`. */
export type CredentialsFor = (target: string) => (Pick<Endpoint, 'authorization'> & { cert?: string; key?: string }) | undefined;

/** The webhook could not be reached, or its reply makes no sense. */
export class WebhookError extends Error {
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
  readonly #connections = new Map<string, { client: EndpointClient; lastUsed: number }>();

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
    const call = new AbortController();
    const abort = (): void => call.abort();
    const cancelTimer = this.core.clock.after(timeoutSeconds * 1000, abort);
    signal?.addEventListener('abort', abort);
    try {
      const json = stringifyJson(review);
      for (let retries = 0; ; retries++) {
        const reply = await this.#clientFor(config, url).post(json, call.signal, MAX_REPLY_BYTES);
        const isBusy = (reply.status === 429 || reply.status >= 500) && /^\d+$/.test(reply.retryAfter ?? '');
        if (!isBusy || retries === MAX_RETRIES) return readReply(reply);
        await this.#pause(Number(reply.retryAfter) * 1000, call.signal);
      }
    } catch (error) {
      signal?.throwIfAborted();
      if (error instanceof WebhookError) throw error;
      throw new WebhookError(`Post "${url}": ${call.signal.aborted ? 'context deadline exceeded' : describeFailure(error)}`);
    } finally {
      cancelTimer();
      signal?.removeEventListener('abort', abort);
    }
  }

  #clientFor(config: WebhookClientConfig, url: string): EndpointClient {
    const { service, caBundle } = config;
    const detour = this.core.use(webhookDetour).originFor?.(config);
    const address =
      service && !detour ? serviceAddress(this.core, service.namespace, service.name, service.port ?? 443) : undefined;
    const key = `${url} ${address?.host} ${address?.port} ${caBundle}`;
    const connect = (): EndpointClient =>
      detour ? connectLocally(new URL(url), detour) : this.#connect(new URL(url), address, caBundle);
    const connection = this.#connections.get(key) ?? { client: connect(), lastUsed: 0 };
    connection.lastUsed = this.core.clock.now();
    this.#connections.set(key, connection);
    return connection.client;
  }

  async #pause(delayMs: number, signal: AbortSignal): Promise<void> {
    signal.throwIfAborted();
    if (delayMs > 0) await pause(this.core.clock, delayMs, signal);
    signal.throwIfAborted();
  }

  #connect(url: URL, address: Address | undefined, caBundle: string | undefined): EndpointClient {
    const { cert, key, authorization = () => undefined } = this.credentialsFor?.(`${url.hostname}:${url.port || 443}`) ?? {};
    const ca = caBundle ? Buffer.from(caBundle, 'base64') : undefined;
    const secureContext = createSecureContext({ ca, cert, key, allowPartialTrustChain: true });
    const tls = { secureContext, checkServerIdentity: checkNames, ...(address && { ...address, servername: url.hostname }) };
    return new EndpointClient({ url, tls, authorization });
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
  return isRefused ? `connection refused (${messageOf(error) || 'on every address'})` : messageOf(error);
}

function readReply({ status, body }: { status: number; body: Buffer }): Json {
  if (status < 200 || status > 206) {
    throw new WebhookError(`it answered ${status}: ${JSON.stringify(body.toString('utf8', 0, SHOWN_REPLY_CHARACTERS))}`, status);
  }
  try {
    return parseJson(body);
  } catch (error) {
    throw new WebhookError(`its reply is not JSON: ${messageOf(error)}`);
  }
}

/** For `core.use`: a client that shows no credentials. */
export const webhookClient = (core: Core): WebhookClient => new WebhookClient(core);
