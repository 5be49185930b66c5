// Shares the event loop by the time that work takes, so that a lease renewal never waits long, whatever else is asked.
// The time belongs to the loop, which is why all servers of a process share this one scheduler.
//
// A loop over many items asks `shouldYield`. A request asks `isOverdue` right before each step that may be long, with no
// `await` in between, since other requests run at each. Either then waits:
//
//   if (shouldYield()) await nextTurn(request);
//
// Each turn resumes short work first, and then long work. Work is long once it has been seen to take a slice.
import { Lineup, type Waiter } from './lineup.ts';
import { type Tenant, UNCLASSIFIED } from './share.ts';

/** What all long work together gets of a turn, and what all short work that had to wait gets. */
const SLICE_MS = 5;
const SHORT_SLICE_MS = 15;
/** What requests get that have never waited. It lets an ordinary cohort of writes finish in step. */
const BURST_MS = 30;
/** A write needs three or four turns. So while long work is about, which may overrun, short work gets this much in place of both. */
const CROWDED_MS = 5;
/** Watching for the end of a turn costs an allocation, which quick requests need not each pay. */
const UNWATCHED_MS = 2;
/** A user's long work is finished in the order of arrival, so that little is half done. After each of these it drops back. */
const STINT_MS = 250;
const DROP_BACK_MS = 2000;
/** A request needs several turns. So long work rests for as long as a step has overrun, up to this, and a request meets only one. */
const MAX_REST_MS = 200;

interface Paused extends Waiter {
  readonly tenant: Tenant | undefined;
  readonly since: number;
  resume(): void;
}

const short = new Lineup<Paused>();
const long = new Lineup<Paused>();
let isTurnWatched = false;
let unwatchedUntil = 0;
/** When this turn's time runs out; 0 until someone has asked in this turn. */
let sliceEnd = 0;
let burstEnd = 0;
/** Whether the code that runs now was resumed from here. */
let isResuming = false;
let resumed: Tenant | undefined;
let resumedAt = 0;
/** The rest that long work owes, unless it has had the server to itself. */
let owedMs = 0;
let lastServedAt = Number.NEGATIVE_INFINITY;
let restUntil = 0;
let isRestTimed = false;

function watchTurn(): void {
  if (isTurnWatched) return;
  isTurnWatched = true;
  setImmediate(beginTurn);
}

function beginTurn(): void {
  const now = performance.now();
  isTurnWatched = false;
  sliceEnd = burstEnd = 0;
  unwatchedUntil = now + UNWATCHED_MS;
  if (owedMs > 0 && now - lastServedAt < owedMs + MAX_REST_MS) restUntil = now + Math.min(owedMs, MAX_REST_MS);
  owedMs = 0;
  if (short.size > 0 || (long.size > 0 && now >= restUntil)) {
    watchTurn();
    sliceEnd = now + (long.size > 0 ? CROWDED_MS : SHORT_SLICE_MS);
    resumeFrom(short, now);
  } else if (long.size > 0 && !isRestTimed) {
    isRestTimed = true;
    setTimeout(endRest, restUntil - now);
  }
}

function endRest(): void {
  isRestTimed = false;
  watchTurn();
}

/** Resumes one waiter after another, while the slice lasts. */
function resumeFrom(lineup: Lineup<Paused>, began: number): void {
  const paused = began < sliceEnd ? lineup.take() : undefined;
  isResuming = paused !== undefined;
  if (!paused) {
    if (lineup === long || began < restUntil) return;
    sliceEnd = began + SLICE_MS;
    resumeFrom(long, began);
    return;
  }
  const { share, tenant } = paused;
  share.waiting--;
  share.waitedMs += began - paused.since;
  resumedAt = began;
  resumed = tenant;
  paused.resume();
  // The tick runs once the resumed work has yielded again or ended.
  queueMicrotask(() =>
    process.nextTick(() => {
      const now = performance.now();
      lineup.charge(paused, now - began);
      share.ranMs += now - began;
      if (tenant?.loopMs !== undefined) tenant.loopMs += now - began;
      resumed = undefined;
      owedMs += Math.max(0, now - began - SHORT_SLICE_MS);
      resumeFrom(lineup, now);
    }),
  );
}

/** Whether long work has used up this turn's time. */
export function shouldYield(): boolean {
  const now = performance.now();
  if (sliceEnd === 0) {
    sliceEnd = now + SLICE_MS;
    watchTurn();
  }
  return now >= sliceEnd;
}

/** Whether requests have held the loop for so long that the next step of one must wait. Bulky work runs only when it is resumed. */
export function isOverdue(tenant?: Pick<Tenant, 'isBulky'>): boolean {
  const now = performance.now();
  if (isResuming) return now >= sliceEnd;
  if (tenant?.isBulky) return true;
  lastServedAt = now;
  if (burstEnd !== 0) return now >= burstEnd;
  if (now < unwatchedUntil) return false;
  burstEnd = now + (long.size > 0 ? CROWDED_MS : BURST_MS);
  watchTurn();
  return false;
}

/** Waits for a share of a later turn. Rejects with the tenant's reason if it has given up by then. */
export function nextTurn(tenant?: Tenant): Promise<void> {
  const since = performance.now();
  const share = tenant?.share ?? UNCLASSIFIED;
  const usedMs = (tenant?.loopMs ?? 0) + (tenant && tenant === resumed ? since - resumedAt : 0);
  const isShort = tenant?.loopMs !== undefined && usedMs < SLICE_MS && !tenant.isBulky;
  const rank = (tenant?.startedAt ?? since) + Math.floor(usedMs / STINT_MS) * DROP_BACK_MS;
  watchTurn();
  share.waiting++;
  return new Promise((resolve, reject) => {
    function resume(): void {
      try {
        if (tenant?.throwIfAborted) tenant.throwIfAborted();
        else tenant?.signal.throwIfAborted();
        resolve();
      } catch (error) {
        reject(error);
      }
    }
    (isShort ? short : long).add({ share, user: tenant?.user?.name ?? '', rank, tenant, since, resume });
  });
}

/** Work that may be paused at each `yield`. */
export type Steps<T> = Generator<void, T>;

export function runAtOnce<T>(steps: Steps<T>): T {
  for (;;) {
    const step = steps.next();
    if (step.done) return step.value;
  }
}

/** Gives a promise only if it had to pause. */
export function runInTurns<T>(steps: Steps<T>, tenant?: Tenant): T | Promise<T> {
  for (;;) {
    const step = steps.next();
    if (step.done) return step.value;
    if (isOverdue(tenant)) return finishInTurns(steps, tenant);
  }
}

async function finishInTurns<T>(steps: Steps<T>, tenant: Tenant | undefined): Promise<T> {
  for (;;) {
    await nextTurn(tenant);
    do {
      const step = steps.next();
      if (step.done) return step.value;
    } while (!isOverdue());
  }
}
