// Background work on definitions. The chores of one lane run one after another, and one that fails is tried again.
import { hasReason, messageOf } from '../../base/errors.ts';
import { nextTurn } from '../../base/runtime/scheduler.ts';
import type { Core } from '../../rest/core.ts';

const RETRY_MS = 5000;

type Chore = () => Promise<void>;

export class Chores {
  readonly #core: Core;
  /** The chores that wait in each lane, by the name of their definition. */
  readonly #lanes = new Map<string, Map<string, Chore>>();
  readonly #running = new Set<Promise<void>>();
  readonly #retries = new Set<() => void>();

  constructor(core: Core) {
    this.#core = core;
    core.onStop(async () => {
      await Promise.all(this.#running);
      for (const cancel of this.#retries) cancel();
    });
  }

  /** It replaces a chore for the same definition that is still waiting in the lane. */
  add(lane: string, name: string, chore: Chore): void {
    const waiting = this.#lanes.get(lane);
    if (waiting) {
      waiting.set(name, chore);
      return;
    }
    const run = this.#work(lane, new Map([[name, chore]])).finally(() => this.#running.delete(run));
    this.#running.add(run);
  }

  async #work(lane: string, waiting: Map<string, Chore>): Promise<void> {
    this.#lanes.set(lane, waiting);
    await nextTurn();
    for (const [name, chore] of waiting) {
      if (this.#core.stopping.aborted) break;
      waiting.delete(name);
      await chore().catch((error) => this.#retryLater(lane, name, chore, error));
    }
    this.#lanes.delete(lane);
  }

  #retryLater(lane: string, name: string, chore: Chore, error: unknown): void {
    if (hasReason(error, 'NotFound') || this.#core.stopping.aborted) return;
    this.#core.log.warn('Work on a CustomResourceDefinition failed, and will be tried again', {
      name,
      work: lane,
      err: messageOf(error),
    });
    const cancel = this.#core.clock.after(RETRY_MS, () => {
      this.#retries.delete(cancel);
      this.add(lane, name, chore);
    });
    this.#retries.add(cancel);
  }
}
