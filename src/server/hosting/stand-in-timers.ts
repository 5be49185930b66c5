// Timers for a process whose own were faked before the library was loaded, so that the real ones are out of reach.
import { setImmediate as nextTask, setTimeout as sleep } from './real-waits.ts';

type Callback = (...args: unknown[]) => void;

class Timer {
  readonly #run: () => void;
  readonly #delayMs: number;
  readonly #repeats: boolean;
  #isHeld = true;
  #waiting: AbortController | undefined;

  constructor(run: () => void, delayMs: number, repeats: boolean) {
    this.#run = run;
    this.#delayMs = Math.max(delayMs, 0);
    this.#repeats = repeats;
    this.refresh();
  }

  refresh(): this {
    this.close();
    const waiting = new AbortController();
    this.#waiting = waiting;
    const fire = (): void => {
      if (waiting.signal.aborted) return;
      this.#waiting = undefined;
      if (this.#repeats) this.refresh();
      this.#run();
    };
    sleep(this.#delayMs, undefined, { signal: waiting.signal, ref: this.#isHeld }).then(fire, () => {});
    return this;
  }

  /** A wait cannot be changed, so it begins again. */
  unref(): this {
    this.#isHeld = false;
    return this.#waiting ? this.refresh() : this;
  }

  close(): void {
    this.#waiting?.abort();
    this.#waiting = undefined;
  }
}

function immediate(callback: Callback, ...args: unknown[]): Pick<Timer, 'close'> {
  let isWanted = true;
  void nextTask().then(() => isWanted && callback(...args));
  return {
    close() {
      isWanted = false;
    },
  };
}

const clear = (timer: Pick<Timer, 'close'> | undefined): void => timer?.close();

export const standIns = {
  setTimeout: (callback: Callback, delayMs = 0, ...args: unknown[]): Timer => new Timer(() => callback(...args), delayMs, false),
  setInterval: (callback: Callback, delayMs = 0, ...args: unknown[]): Timer => new Timer(() => callback(...args), delayMs, true),
  setImmediate: immediate,
  clearTimeout: clear,
  clearInterval: clear,
  clearImmediate: clear,
};
