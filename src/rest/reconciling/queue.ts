// The work of the built-in controllers. A queue with nothing to do holds no timer and costs nothing.
import { hasReason, messageOf } from '../../base/errors.ts';
import { nextTurn, shouldYield } from '../../base/runtime/scheduler.ts';
import type { Core } from '../core.ts';

/** Enough for writes to share their flushes, and for one slow webhook not to hold up the rest. */
export const WRITES_AT_ONCE = 16;
const FIRST_RETRY_MS = 50;
const LAST_RETRY_MS = 30_000;
/** The object changed between reading and writing, which is no cause for a line in the log. */
const RACES = ['Conflict', 'AlreadyExists', 'NotFound'];

const workers = (): Set<Promise<void>> => new Set();

/** Resolves when no queue has work that is due. What has failed and waits for its next try does not count. */
export async function queuesSettled(core: Core): Promise<void> {
  const running = core.use(workers);
  while (running.size > 0) await Promise.all(running);
}

/** Reconciles each key that is added: once however often it was added meanwhile, never twice at once, and again after a failure. */
export class Queue {
  readonly #core: Core;
  readonly #name: string;
  readonly #reconcile: (key: string) => Promise<unknown>;
  readonly #due = new Set<string>();
  /** Shared by the workers, as a new iterator would have to step over every deleted key. */
  #cursor = this.#due.values();
  /** The keys being worked on, and whether each has been added again since. */
  readonly #active = new Map<string, boolean>();
  readonly #retries = new Map<string, { delayMs: number; cancel(): void }>();
  readonly #atOnce: number;
  #workerCount = 0;

  constructor(core: Core, name: string, reconcile: (key: string) => Promise<unknown>, atOnce = WRITES_AT_ONCE) {
    this.#atOnce = atOnce;
    this.#core = core;
    this.#name = name;
    this.#reconcile = reconcile;
    core.onStop(async () => {
      await queuesSettled(core);
      for (const { cancel } of this.#retries.values()) cancel();
    });
  }

  add(key: string): void {
    if (this.#core.stopping.aborted) return;
    if (this.#active.has(key)) this.#active.set(key, true);
    else this.#due.add(key);
    if (this.#workerCount >= Math.min(this.#due.size + this.#active.size, this.#atOnce)) return;
    const running = this.#core.use(workers);
    const worker: Promise<void> = this.#work().finally(() => running.delete(worker));
    running.add(worker);
  }

  async #work(): Promise<void> {
    this.#workerCount++;
    // Keys are added from inside a commit, which must finish first.
    await nextTurn();
    while (this.#due.size > 0 && !this.#core.stopping.aborted) {
      const key = this.#take();
      this.#active.set(key, false);
      await this.#attempt(key);
      if (this.#active.get(key)) this.#due.add(key);
      this.#active.delete(key);
      if (shouldYield()) await nextTurn();
    }
    this.#workerCount--;
  }

  #take(): string {
    const key = this.#cursor.next().value as string;
    this.#due.delete(key);
    if (this.#due.size === 0) this.#cursor = this.#due.values();
    return key;
  }

  async #attempt(key: string): Promise<void> {
    const { clock, log, stopping } = this.#core;
    const earlier = this.#retries.get(key);
    earlier?.cancel();
    this.#retries.delete(key);
    try {
      await this.#reconcile(key);
    } catch (error) {
      if (stopping.aborted) return;
      if (!RACES.some((reason) => hasReason(error, reason)))
        log.warn('A controller failed, and will try again', { controller: this.#name, key, err: messageOf(error) });
      const delayMs = earlier ? Math.min(earlier.delayMs * 2, LAST_RETRY_MS) : FIRST_RETRY_MS;
      this.#retries.set(key, { delayMs, cancel: clock.after(delayMs, () => this.add(key)) });
    }
  }
}
