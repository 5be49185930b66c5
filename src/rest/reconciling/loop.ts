// The two shapes of the server's own housekeeping: a loop that reconciles, and an object that is kept as it should be.
import { hasReason, messageOf } from '../../base/errors.ts';
import { isEqual } from '../../base/json.ts';
import type { ApiObject } from '../../model/object.ts';
import type { Core } from '../core.ts';
import type { DeepPartial } from '../objects.ts';

const FIRST_RETRY_MS = 200;

/** No webhook or policy may keep the server from its own objects. */
export const OWN_WRITE = { skipAdmission: true } as const;

interface Loop {
  /** Settles after the first run, whether or not that succeeded. */
  readonly started: Promise<void>;
  /** Runs it again soon. */
  wake(): void;
  /** Runs it again within its interval. */
  wakeLater(): void;
}

export interface StoppableLoop extends Loop {
  /** Settles when the run that is under way has ended. */
  stop(): Promise<void>;
}

/** What `reconcile` gives to be run again as after a failure, with nothing logged. */
export const RETRY = Symbol('retry');
/** What `reconcile` gives when only a change, and not time alone, can make more work. The loop then sleeps until it is woken. */
export const SETTLED = Symbol('settled');

/** Runs `reconcile` now and then every `intervalMs`, never twice at once, and sooner after a failure. */
export function runLoop(core: Core, name: string, intervalMs: number, reconcile: () => Promise<unknown>): StoppableLoop {
  let isStopped = false;
  const isOver = (): boolean => isStopped || core.stopping.aborted;
  let cancel: (() => void) | undefined;
  let running: Promise<void> | undefined;
  let isWanted = false;
  let isWantedLater = false;
  let retryMs = FIRST_RETRY_MS;

  async function attempt(): Promise<number | undefined> {
    try {
      const outcome = await reconcile();
      if (outcome !== RETRY) {
        retryMs = FIRST_RETRY_MS;
        return outcome === SETTLED ? undefined : intervalMs;
      }
    } catch (error) {
      const isRace = ['AlreadyExists', 'Conflict', 'NotFound'].some((reason) => hasReason(error, reason));
      if (!isRace && !isOver())
        core.log.warn('Housekeeping failed, and will be tried again', { task: name, err: messageOf(error) });
    }
    retryMs = Math.min(retryMs * 2, intervalMs);
    return retryMs;
  }

  async function run(): Promise<void> {
    let delayMs: number | undefined;
    do {
      // A change wakes the loop from inside its commit, which must finish first.
      await new Promise(setImmediate);
      isWanted = isWantedLater = false;
      delayMs = await attempt();
    } while (isWanted && !isOver());
    running = undefined;
    if (isWantedLater) delayMs ??= intervalMs;
    if (delayMs !== undefined && !isOver()) cancel = core.clock.after(delayMs, wake);
  }

  function wake(): void {
    isWanted = true;
    if (running || isOver()) return;
    cancel?.();
    cancel = undefined;
    running = run();
  }

  function wakeLater(): void {
    isWantedLater = true;
    if (!running && !isOver()) cancel ??= core.clock.after(intervalMs, wake);
  }

  async function stop(): Promise<void> {
    isStopped = true;
    cancel?.();
    await running;
  }

  wake();
  return { started: running ?? Promise.resolve(), wake, wakeLater, stop };
}

/** A loop that runs for as long as the server does. */
export function startLoop(core: Core, name: string, intervalMs: number, reconcile: () => Promise<unknown>): StoppableLoop {
  const loop = runLoop(core, name, intervalMs, reconcile);
  core.onStop(loop.stop);
  return loop;
}

/** Wakes a loop when one of the named objects is deleted. Edits wait for its interval, so that two servers cannot race for ever. */
export function wakeOnDeletion(core: Core, loop: Loop, id: string, namespace: string, names: readonly string[]): void {
  core.objects.view(id).onChange((current, previous) => {
    if (previous?.namespace !== namespace || !names.includes(previous.name)) return;
    if (current) loop.wakeLater();
    else loop.wake();
  });
}

/** For an object that all servers mend towards the same end. */
export function wakeOnChange(core: Core, loop: Loop, id: string, { namespace, name }: { namespace: string; name: string }): void {
  core.objects.view(id).onChange((_current, previous) => {
    if (previous?.name === name && previous.namespace === namespace) loop.wake();
  });
}

/** Creates the object when it is missing. When it is there, `mend` may change it. */
export async function ensure<T extends ApiObject>(
  { objects, catalog }: Core,
  id: string,
  wanted: DeepPartial<T>,
  mend?: (object: T) => void,
): Promise<void> {
  if (!catalog.byId(id)) return;
  const { namespace = '', name = '' } = (wanted as Partial<ApiObject>).metadata ?? {};
  const stored = objects.view<T>(id).entry(namespace, name);
  if (!stored) await objects.create<T>(id, wanted, OWN_WRITE);
  if (!stored || !mend) return;
  const mended = stored.read();
  mend(mended);
  if (!isEqual(mended, stored.object)) await objects.update(id, namespace, name, mend, OWN_WRITE);
}
