// Who goes next on the event loop: the priority level that has had the least time, then its users in turn.
import type { Share } from './share.ts';

export interface Waiter {
  readonly share: Share;
  readonly user: string;
  /** Of one user's waiters, the lowest goes first. */
  readonly rank: number;
}

interface Line<W> {
  /** The user whose turn it is comes first. */
  readonly byUser: Map<string, W[]>;
  servedMs: number;
}

export class Lineup<W extends Waiter> {
  size = 0;
  readonly #lines = new WeakMap<Share, Line<W>>();
  readonly #occupied = new Set<Line<W>>();
  /** A level that was idle starts from here, so that it cannot save up time. */
  #baseMs = 0;

  add(waiter: W): void {
    const line = this.#lines.get(waiter.share) ?? { byUser: new Map<string, W[]>(), servedMs: 0 };
    this.#lines.set(waiter.share, line);
    line.servedMs = Math.max(line.servedMs, this.#baseMs);
    this.#occupied.add(line);
    if (!line.byUser.get(waiter.user)?.push(waiter)) line.byUser.set(waiter.user, [waiter]);
    this.size++;
  }

  take(): W | undefined {
    let line: Line<W> | undefined;
    for (const other of this.#occupied) if (!line || other.servedMs < line.servedMs) line = other;
    const [waiters] = line?.byUser.values() ?? [];
    if (!line || !waiters) return undefined;
    let best = 0;
    for (let at = 1; at < waiters.length; at++) if ((waiters[at] as W).rank < (waiters[best] as W).rank) best = at;
    const waiter = waiters.splice(best, 1)[0] as W;
    line.byUser.delete(waiter.user);
    if (waiters.length > 0) line.byUser.set(waiter.user, waiters);
    if (line.byUser.size === 0) this.#occupied.delete(line);
    this.#baseMs = line.servedMs;
    this.size--;
    return waiter;
  }

  /** Counts the time that a waiter took when its turn came. */
  charge({ share }: W, ms: number): void {
    (this.#lines.get(share) as Line<W>).servedMs += ms;
  }
}
