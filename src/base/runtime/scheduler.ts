// Long work shares about 5 ms per turn of the event loop, so that a lease renewal never waits behind it.
// The budget belongs to the loop, which is why all servers of a process share this one queue.
//
//   for (const item of many) {
//     if (shouldYield()) await nextTurn(request);
//     …
//   }

const SLICE_MS = 5;

const waiting: (() => void)[] = [];
/** When this turn's budget runs out; 0 until long work has asked in this turn. */
let sliceEnd = 0;

function beginSlice(): void {
  sliceEnd = performance.now() + SLICE_MS;
  setImmediate(() => {
    sliceEnd = 0;
    if (waiting.length === 0) return;
    beginSlice();
    resumeWhileTimeRemains();
  });
}

function resumeWhileTimeRemains(): void {
  waiting.shift()?.();
  // The tick runs once the resumed work has yielded again or ended.
  queueMicrotask(() =>
    process.nextTick(() => {
      if (waiting.length > 0 && performance.now() < sliceEnd) resumeWhileTimeRemains();
    }),
  );
}

/** Whether long work has used up this turn's budget. */
export function shouldYield(): boolean {
  if (sliceEnd === 0) beginSlice();
  return performance.now() >= sliceEnd;
}

/** Waits for a share of a later turn. Rejects with the caller's reason if it has given up by then. */
export async function nextTurn(caller?: { readonly signal: AbortSignal }): Promise<void> {
  if (sliceEnd === 0) beginSlice();
  await new Promise<void>((resume) => waiting.push(resume));
  caller?.signal.throwIfAborted();
}

/** Work that may be paused at each `yield`. */
export type Steps<T> = Generator<void, T>;

export function runAtOnce<T>(steps: Steps<T>): T {
  for (;;) {
    const step = steps.next();
    if (step.done) return step.value;
  }
}

/** Pauses only once the steps themselves have taken a slice, so that short work never queues behind long work. */
export async function runInTurns<T>(steps: Steps<T>, caller?: { readonly signal: AbortSignal }): Promise<T> {
  for (let began = performance.now(); ; ) {
    const step = steps.next();
    if (step.done) return step.value;
    if (performance.now() - began < SLICE_MS) continue;
    await nextTurn(caller);
    began = performance.now();
  }
}
