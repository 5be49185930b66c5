// Posts a TokenReview, SubjectAccessReview or ImageReview to a webhook, and remembers the answers.
import { createHash } from 'node:crypto';
import { isObject, type JsonObject } from '../../base/json.ts';
import { type Clock, pause, systemClock } from '../../base/runtime/clock.ts';
import { ExpiringMap } from '../../base/runtime/expiring-map.ts';
import type { Endpoint } from '../../config/kubeconfig.ts';
import type { MaybePromise } from '../../model/object.ts';
import { type Answer, call, isPassingFailure, type Target, withCleanPath } from './call.ts';
import { Client } from './client.ts';
import type { Tunnel } from './dial.ts';

const MAX_REMEMBERED = 8192;
/** Each pause before another try, as a multiple of the first. */
const RETRY_PAUSES = [1, 1.5, 2.25, 3.38];

export interface ReviewSettings {
  readonly timeoutMs: number;
  readonly tunnel?: Tunnel;
  readonly firstPauseMs?: number;
  /** For how long the answer with this status is remembered. */
  lifetimeMs(status: JsonObject): number;
}

export class ReviewClient {
  readonly #client: Client;
  readonly #target: Target;
  readonly #settings: ReviewSettings;
  readonly #answers: ExpiringMap<JsonObject>;
  readonly #underWay = new Map<string, Promise<JsonObject>>();
  readonly #calls = new Set<AbortController>();

  constructor(endpoint: Endpoint, clock: Clock, settings: ReviewSettings) {
    this.#client = new Client({ ...endpoint, tunnel: settings.tunnel });
    this.#target = { ...endpoint, url: withCleanPath(endpoint.url) };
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
    for (const asking of this.#calls) asking.abort(new Error('the server is stopping'));
    this.#client.close();
  }

  async #ask(key: string, body: string): Promise<JsonObject> {
    const reply = await this.#postWithRetries(body);
    if (reply.status < 200 || reply.status > 299) throw new Error(`the webhook answered with the status ${reply.status}`);
    const status = statusIn(reply.body);
    this.#answers.set(key, status, this.#settings.lifetimeMs(status));
    return status;
  }

  async #postWithRetries(json: string): Promise<Answer> {
    const asking = new AbortController();
    const { signal } = asking;
    const cancelTimer = systemClock.after(this.#settings.timeoutMs, () => asking.abort(new Error('it did not answer in time')));
    const post = (): Promise<Answer> => call(this.#client, this.#target, { json, signal, clock: systemClock });
    this.#calls.add(asking);
    try {
      for (const multiple of RETRY_PAUSES) {
        const answer = await post().catch((error: NodeJS.ErrnoException) => {
          if (error.code !== 'ECONNRESET') throw error;
        });
        if (answer && !isPassingFailure(answer.status)) return answer;
        await pause(systemClock, multiple * (this.#settings.firstPauseMs ?? 500), signal);
      }
      return await post();
    } catch (error) {
      throw signal.reason ?? error;
    } finally {
      cancelTimer();
      this.#calls.delete(asking);
    }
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
