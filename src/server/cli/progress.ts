// One line on a terminal, written over as long work goes on. A pipe or a log file gets none of it.
import { systemClock } from '../../base/runtime/clock.ts';

type Terminal = Pick<NodeJS.WriteStream, 'isTTY' | 'columns' | 'write'>;

/** Work that ends sooner shows nothing. */
const QUIET_MS = 500;
const REDRAW_MS = 100;
const ERASE_LINE = '\r\x1b[K';

export class ProgressLine {
  readonly #terminal: Terminal;
  readonly #now: () => number;
  #dueAt: number;
  #isShown = false;

  constructor(terminal: Terminal = process.stderr, now: () => number = systemClock.now) {
    this.#terminal = terminal;
    this.#now = now;
    this.#dueAt = now() + QUIET_MS;
  }

  show(text: string): void {
    if (!this.#terminal.isTTY || this.#now() < this.#dueAt) return;
    this.#dueAt = this.#now() + REDRAW_MS;
    this.#isShown = true;
    // A line that wraps could not be erased.
    this.#terminal.write(ERASE_LINE + text.slice(0, (this.#terminal.columns || 80) - 1));
  }

  /** To be called before anything else is printed. */
  erase(): void {
    if (this.#isShown) this.#terminal.write(ERASE_LINE);
    this.#isShown = false;
  }
}
