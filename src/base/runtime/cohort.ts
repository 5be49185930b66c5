// Requests that arrive in one turn of the event loop go on together. Each `await` then lets all of them take one step before
// any takes the next, so the step's code is still in the processor's caches. That makes a write much cheaper under load.

/** Await this between two steps, to keep pace with the cohort. */
export const IN_STEP = undefined;

let gathering: Promise<void> | undefined;

/** Resolves, for all who ask in this turn of the loop at once, when its input has been read. */
export function joinCohort(): Promise<void> {
  gathering ??= new Promise((resolve) => {
    setImmediate(() => {
      gathering = undefined;
      resolve();
    });
  });
  return gathering;
}
