// Admits work by the memory that it will take.
import { totalmem } from 'node:os';
import { getHeapStatistics } from 'node:v8';
import { type Share, UNCLASSIFIED } from './share.ts';

/** A level may always hold this part of a pool, so that no other level can shut it out. */
const ASSURED_PART = 1 / 8;
/** No claim counts for more than this part, so the largest runs as the only large one, and not never. */
const LARGEST_PART = 3 / 4;

/** What the process may take: the least of its heap's limit, its container's and the machine's. */
export function memoryLimit(): number {
  return Math.min(getHeapStatistics().heap_size_limit, process.constrainedMemory() || Infinity, totalmem());
}

export interface Claim {
  readonly isGranted: boolean;
  /** Set this on a claim that has to wait. */
  onGranted: (() => void) | undefined;
  /** Gives the memory back, or stops waiting for it. It may be called again. */
  release(): void;
}

interface Holding {
  bytes: number;
  /** In order of arrival. */
  readonly waiting: Set<OwnClaim>;
}

interface OwnClaim extends Claim {
  readonly bytes: number;
  isGranted: boolean;
}

/** Bytes that are lent out. The level that holds the least is served first, and each level's claims in order. */
export class Pool {
  usedBytes = 0;
  readonly #holdings = new Map<Share, Holding>();

  constructor(
    readonly name: string,
    public limitBytes: number,
  ) {}

  /** By level, how many claims wait. */
  waiting(): [Share, number][] {
    return [...this.#holdings].map(([share, { waiting }]) => [share, waiting.size]);
  }

  /** Granted at once if it fits, and else when others have released enough. */
  claim(bytes: number, share: Share = UNCLASSIFIED): Claim {
    const { claim, holding } = this.#open(bytes, share);
    holding.waiting.add(claim);
    this.#grant();
    return claim;
  }

  /** For work that cannot wait. It is granted even past the limit, and others wait the longer. */
  seize(bytes: number, share: Share = UNCLASSIFIED): Claim {
    const { claim, holding } = this.#open(bytes, share);
    this.#lend(claim, holding);
    return claim;
  }

  #open(bytes: number, share: Share): { claim: OwnClaim; holding: Holding } {
    const holding = this.#holdings.get(share) ?? { bytes: 0, waiting: new Set() };
    this.#holdings.set(share, holding);
    let isReleased = false;
    const claim: OwnClaim = {
      bytes: Math.ceil(Math.min(bytes, this.limitBytes * LARGEST_PART)) || 1,
      isGranted: false,
      onGranted: undefined,
      release: () => {
        if (isReleased) return;
        isReleased = true;
        if (!holding.waiting.delete(claim)) {
          holding.bytes -= claim.bytes;
          this.usedBytes -= claim.bytes;
        }
        if (holding.bytes === 0 && holding.waiting.size === 0) this.#holdings.delete(share);
        this.#grant();
      },
    };
    return { claim, holding };
  }

  #lend(claim: OwnClaim, holding: Holding): void {
    claim.isGranted = true;
    holding.bytes += claim.bytes;
    this.usedBytes += claim.bytes;
    claim.onGranted?.();
  }

  #grant(): void {
    for (let next = this.#next(); next; next = this.#next()) {
      next.holding.waiting.delete(next.claim);
      this.#lend(next.claim, next.holding);
    }
  }

  #next(): { claim: OwnClaim; holding: Holding } | undefined {
    let neediest: { claim: OwnClaim; holding: Holding } | undefined;
    for (const holding of this.#holdings.values()) {
      const [claim] = holding.waiting;
      if (!claim) continue;
      if (holding.bytes + claim.bytes <= this.limitBytes * ASSURED_PART) return { claim, holding };
      if (!neediest || holding.bytes < neediest.holding.bytes) neediest = { claim, holding };
    }
    return neediest && this.usedBytes + neediest.claim.bytes <= this.limitBytes ? neediest : undefined;
  }
}

/**
 * One server's budget, a quarter of `memoryLimit`. It has two pools, because a request keeps the bytes of its body while it
 * waits for room to decode them. In one pool, bodies could take all the room and wait for ever.
 */
export class MemoryBudget {
  /** For bytes on their way in or out: bodies, replies, initial events and audit events. */
  readonly transfer: Pool;
  /** For decoded objects, and all that a write or a conversion makes of them. */
  readonly objects: Pool;

  constructor(bytes = memoryLimit() / 4) {
    this.transfer = new Pool('transfer', Math.floor(bytes / 3));
    this.objects = new Pool('objects', Math.floor((2 * bytes) / 3));
  }
}
