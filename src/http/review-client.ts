// Posts a TokenReview or SubjectAccessReview to a webhook, and remembers the answers.
import { createHash } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { isObject, type JsonObject } from '../api/json.ts';
import type { MaybePromise } from '../api/object.ts';
import type { Endpoint } from '../config/kubeconfig.ts';
import type { Clock } from '../runtime/clock.ts';
import { ExpiringMap } from '../runtime/expiring-map.ts';
import { EndpointClient } from './endpoint-client.ts';

const MAX_REMEMBERED = 8192;
const RETRY_PAUSES_MS = [500, 750, 1125, 1690];
const PASSING_FAILURES = [429, 500, 504];

export interface ReviewSettings {
  readonly timeoutMs: number;
  /** For how long the answer with this status is remembered. */
  lifetimeMs(status: JsonObject): number;
}

export class ReviewClient {
  readonly #client: EndpointClient;
  readonly #settings: ReviewSettings;
  readonly #answers: ExpiringMap<JsonObject>;
  readonly #underWay = new Map<string, Promise<JsonObject>>();
  readonly #closing = new AbortController();

  constructor(endpoint: Endpoint, clock: Clock, settings: ReviewSettings) {
    this.#client = new EndpointClient(endpoint);
    this.#settings = settings;
    this.#answers = new ExpiringMap(clock, MAX_REMEMBERED);
  }

  /** The `status` of the webhook's reply. Those who ask the same thing at the same time share one call. */
  review(review: object): MaybePromise<JsonObject> {
    const body = JSON.stringify(review);
    const key = createHash('sha256').update(body).digest('base64');
    const known = this.#answers.get(key) ?? this.#underWay.get(key);
    if (known) return known;
    const asking = this.#ask(key, body).finally(() => this.#underWay.delete(key));
    this.#underWay.set(key, asking);
    return asking;
  }

  close(): void {
    this.#closing.abort();
    this.#client.close();
  }

  async #ask(key: string, body: string): Promise<JsonObject> {
    const reply = await this.#postWithRetries(body);
    if (reply.status < 200 || reply.status > 299) throw new Error(`the webhook answered with the status ${reply.status}`);
    const status = statusIn(reply.body);
    this.#answers.set(key, status, this.#settings.lifetimeMs(status));
    return status;
  }

  async #postWithRetries(body: string): Promise<{ status: number; body: Buffer }> {
    const signal = AbortSignal.timeout(this.#settings.timeoutMs);
    for (const pause of RETRY_PAUSES_MS) {
      const reply = await this.#client.post(body, signal).catch((error: NodeJS.ErrnoException) => {
        if (error.code !== 'ECONNRESET') throw error;
      });
      if (reply && !PASSING_FAILURES.includes(reply.status)) return reply;
      await sleep(pause, undefined, { signal: this.#closing.signal });
    }
    return this.#client.post(body, signal);
  }
}

/** A parser's own error would quote the reply, which may hold the token. */
function statusIn(reply: Buffer): JsonObject {
  try {
    const status = JSON.parse(reply.toString()).status ?? {};
    if (isObject(status)) return status;
  } catch {}
  throw new Error('the reply of the webhook is not a review in JSON');
}
