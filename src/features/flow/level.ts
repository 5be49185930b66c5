// One priority level: its seats, and the fair queues in which requests wait for them.
import { Share } from '../../base/runtime/share.ts';
import type { QueuingConfiguration } from '../../model/schema/types/flowcontrol-v1.ts';
import { dealHand } from './shuffle-sharding.ts';

/** What a request is charged when it starts. Its real duration replaces this when it ends. */
export const ESTIMATED_MS = 3;

export type Refusal = 'concurrency-limit' | 'queue-full' | 'time-out' | 'cancelled';

export interface Allowance {
  /** Its own seats; the fewest that it keeps when lending; the most that it may have when borrowing. */
  readonly nominal: number;
  readonly lower: number;
  readonly upper: number;
  readonly isExempt: boolean;
  /** Undefined for a level that refuses what does not fit. */
  readonly queuing: QueuingConfiguration | undefined;
}

/** A request's claim on seats. */
export interface Claim {
  readonly seats: number;
  /** Set if it had to wait. */
  queue?: Queue;
  onSeated?: () => void;
}

export interface Queue {
  readonly index: number;
  /** In order of arrival. */
  readonly waiting: Set<Claim>;
  readonly executing: Set<Claim>;
  /** Seat-milliseconds served, on the level's virtual clock. The queue that is furthest behind goes next. */
  served: number;
}

export class Level {
  /** Only queues with a waiting or executing request exist, as a level may be configured with millions. */
  readonly queues = new Map<number, Queue>();
  readonly counts = { dispatched: 0, 'concurrency-limit': 0, 'queue-full': 0, 'time-out': 0, cancelled: 0 };
  readonly share: Share;
  limit = 0;
  executing = 0;
  seatsInUse = 0;
  waiting = 0;
  #seatsWaiting = 0;
  #peakDemand = 0;
  #virtualTime = 0;

  constructor(
    readonly name: string,
    public allowance: Allowance,
  ) {
    this.share = new Share(name);
  }

  /** Seats a request at once, if it fits and nobody is ahead of it. */
  trySeat(claim: Claim): boolean {
    this.#peakDemand = Math.max(this.#peakDemand, this.seatsInUse + this.#seatsWaiting + claim.seats);
    if (this.waiting > 0 || !this.#fits(claim)) return false;
    this.#seat(claim);
    return true;
  }

  /** Puts a request in the shortest queue of its flow's hand, or says why not. */
  enqueue(claim: Claim, flow: string): Refusal | undefined {
    const { queuing } = this.allowance;
    if (!queuing) return 'concurrency-limit';
    const lengthOf = (index: number): number => this.queues.get(index)?.waiting.size ?? 0;
    const index = dealHand(flow, queuing.queues, queuing.handSize).reduce((best, next) =>
      lengthOf(next) < lengthOf(best) ? next : best,
    );
    if (lengthOf(index) >= queuing.queueLengthLimit) return 'queue-full';
    claim.queue = this.queues.get(index) ?? { index, waiting: new Set(), executing: new Set(), served: this.#virtualTime };
    this.queues.set(index, claim.queue);
    claim.queue.waiting.add(claim);
    this.waiting++;
    this.#seatsWaiting += claim.seats;
    this.#dispatch();
    return undefined;
  }

  /** Takes a request out of its queue. False if it no longer waits. */
  withdraw(claim: Claim): boolean {
    if (!claim.queue?.waiting.has(claim)) return false;
    this.#dequeue(claim.queue, claim);
    this.#dropIfIdle(claim.queue);
    this.#dispatch();
    return true;
  }

  release(claim: Claim, heldMs: number): void {
    const { seats, queue } = claim;
    this.executing--;
    this.seatsInUse -= seats;
    if (queue) {
      queue.executing.delete(claim);
      queue.served += seats * (heldMs - ESTIMATED_MS);
      this.#dropIfIdle(queue);
    }
    this.#dispatch();
  }

  setLimit(limit: number): void {
    this.limit = limit;
    this.#dispatch();
  }

  /** The most seats that were wanted at once since the last call. */
  takePeakDemand(): number {
    const peak = this.#peakDemand;
    this.#peakDemand = this.seatsInUse + this.#seatsWaiting;
    return peak;
  }

  /** A request wider than the whole level runs alone. */
  #fits({ seats }: Claim): boolean {
    return this.allowance.isExempt || this.executing === 0 || this.seatsInUse + seats <= this.limit;
  }

  #seat({ seats }: Claim): void {
    this.counts.dispatched++;
    this.executing++;
    this.seatsInUse += seats;
  }

  #dequeue(queue: Queue, claim: Claim): void {
    queue.waiting.delete(claim);
    this.waiting--;
    this.#seatsWaiting -= claim.seats;
  }

  #dropIfIdle(queue: Queue): void {
    if (queue.executing.size === 0 && queue.waiting.size === 0) this.queues.delete(queue.index);
  }

  #furthestBehind(): Queue | undefined {
    let best: Queue | undefined;
    for (const queue of this.queues.values()) if (queue.waiting.size > 0 && (!best || queue.served < best.served)) best = queue;
    return best;
  }

  #dispatch(): void {
    while (this.waiting > 0) {
      const queue = this.#furthestBehind();
      const [claim] = queue?.waiting ?? [];
      if (!queue || !claim || !this.#fits(claim)) return;
      this.#virtualTime = Math.max(this.#virtualTime, queue.served);
      queue.served = this.#virtualTime + claim.seats * ESTIMATED_MS;
      queue.executing.add(claim);
      this.#dequeue(queue, claim);
      this.#seat(claim);
      claim.onSeated?.();
    }
  }
}
