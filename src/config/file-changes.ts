// Tells when files may have changed, without waking the process while they stay as they are.
import { type FSWatcher, lstatSync, readlinkSync, watch } from 'node:fs';
import { basename, dirname, join, parse, resolve, sep } from 'node:path';
import type { Clock } from '../base/runtime/clock.ts';

/** A certificate and its key are written one after the other. */
const SETTLE_MS = 500;
/** Network disks send no notifications, and neither does a folder that is moved further up. The real server looks as often. */
const BACKSTOP_MS = 60_000;
/** While the system refuses notifications, as when its limit on them is reached. */
const POLL_MS = 1000;
const MAX_LINKS = 40;

/** The symbolic links on the way to a file, and last the file, or the first part of its path that is missing. */
function stepsTo(path: string, links: string[] = []): string[] {
  let reached = parse(path).root;
  const parts = path.slice(reached.length).split(sep);
  for (const [at, part] of parts.entries()) {
    reached = join(reached, part);
    const found = lstatSync(reached, { throwIfNoEntry: false });
    if (!found) break;
    if (found.isSymbolicLink() && links.length < MAX_LINKS)
      return stepsTo(resolve(dirname(reached), readlinkSync(reached), ...parts.slice(at + 1)), [...links, reached]);
  }
  return [...links, reached];
}

/** `look` never runs twice at once, and must not reject. */
export class FileChanges {
  readonly #paths: readonly string[];
  readonly #clock: Clock;
  readonly #look: () => Promise<unknown>;
  #watchers: FSWatcher[] = [];
  #cancelLook: (() => void) | undefined;
  #cancelBackstop: (() => void) | undefined;
  #looking: Promise<unknown> = Promise.resolve();
  #isStopped = false;

  constructor(paths: readonly string[], clock: Clock, look: () => Promise<unknown>) {
    this.#paths = paths;
    this.#clock = clock;
    this.#look = look;
    // Watching begins with the first look, which costs the start nothing and finds what changed until then.
    if (paths.length > 0) this.suspect();
  }

  /** Looks once the files have been left alone for a moment. */
  readonly suspect = (): void => {
    if (this.#isStopped) return;
    this.#cancelLook?.();
    this.#cancelLook = this.#clock.after(SETTLE_MS, this.#lookNow);
  };

  stop(): void {
    this.#isStopped = true;
    this.#cancelLook?.();
    this.#cancelBackstop?.();
    for (const watcher of this.#watchers) watcher.close();
  }

  readonly #lookNow = (): void => {
    this.#cancelBackstop?.();
    if (this.#paths.length > 0) {
      const delayMs = this.#watchAnew() ? BACKSTOP_MS : POLL_MS;
      // On the full minute, so that all of a server's files share one waking.
      this.#cancelBackstop = this.#clock.after(delayMs - (this.#clock.now() % delayMs), this.#lookNow);
    }
    this.#looking = this.#looking.then(() => (this.#isStopped ? undefined : this.#look()));
  };

  /** Kubernetes updates a mounted file by swapping a link on the way to it, so each link's folder is watched. */
  #watchAnew(): boolean {
    const previous = this.#watchers;
    this.#watchers = [];
    try {
      for (const path of this.#paths) {
        const steps = stepsTo(resolve(path));
        for (const step of steps) this.#watch(dirname(step), basename(step));
        // A file that is mounted by itself changes with no word to its folder.
        if (lstatSync(steps.at(-1) as string, { throwIfNoEntry: false })) this.#watch(steps.at(-1) as string);
      }
      return true;
    } catch {
      return false;
    } finally {
      for (const watcher of previous) watcher.close();
    }
  }

  /** An event bears the name of what is watched when that itself is changed, moved or removed. */
  #watch(path: string, member?: string): void {
    const onEvent = (_event: string, name: string | null): void => {
      if (!member || !name || name === member || name === basename(path)) this.suspect();
    };
    this.#watchers.push(watch(path, { persistent: false }, onEvent).on('error', this.suspect));
  }
}
