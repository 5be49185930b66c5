// The watchers of one resource. An event is offered only to those that may want it, and encoded once for all of them.

import { nextTurn, shouldYield } from '../../base/runtime/scheduler.ts';
import type { Observer } from '../../storage/cache/collection.ts';
import { type CacheEvent, type Entry, idOf } from '../../storage/cache/entry.ts';
import type { Selection } from '../read/selection.ts';
import type { Resource } from '../resource.ts';
import type { EventType, Framer } from './frames.ts';
import type { Watcher } from './watcher.ts';

const MAX_SHARED_BYTES = 8 * 1024 * 1024;

type Shelf = Map<string, Set<Watcher>>;

export class WatchHub implements Observer {
  readonly #resource: Resource;
  // A watcher is on one shelf, under the narrowest thing that it asks for. "" stands for all namespaces.
  readonly #byId: Shelf = new Map();
  readonly #byIndexedValue: Shelf = new Map();
  readonly #byNamespace: Shelf = new Map();
  readonly #all = new Set<Watcher>();
  /** Those with something to send. All that reaches one in a turn of the event loop goes out in one write. */
  readonly #due = new Set<Watcher>();
  #isFlushing = false;
  /** The frames of the flush that is under way. */
  readonly #frames = new Map<CacheEvent, Record<string, Buffer>>();
  #frameBytes = 0;

  constructor(resource: Resource) {
    this.#resource = resource;
  }

  add(watcher: Watcher): void {
    const [shelf, key] = this.#placeOf(watcher.selection);
    shelf.set(key, (shelf.get(key) ?? new Set<Watcher>()).add(watcher));
    this.#all.add(watcher);
    this.#resource.collection.observers.add(this);
  }

  remove(watcher: Watcher): void {
    const [shelf, key] = this.#placeOf(watcher.selection);
    const peers = shelf.get(key);
    if (peers?.delete(watcher) && peers.size === 0) shelf.delete(key);
    this.#all.delete(watcher);
    if (this.#all.size === 0) this.#resource.collection.observers.delete(this);
  }

  onEvent(event: CacheEvent): void {
    const { current, previous } = event;
    const { id, namespace, name } = (current ?? previous) as Entry;
    const offer = (watchers: Set<Watcher> | undefined): void => {
      if (watchers) for (const watcher of watchers) watcher.offer(event);
    };
    offer(this.#byNamespace.get(''));
    offer(this.#byId.get(id));
    if (namespace) {
      offer(this.#byNamespace.get(namespace));
      offer(this.#byId.get(name));
    }
    if (this.#byIndexedValue.size === 0) return;
    const { form } = this.#resource;
    try {
      const now = current && form.indexedValue(current);
      const before = previous && form.indexedValue(previous);
      if (now !== undefined) offer(this.#byIndexedValue.get(now));
      if (before !== undefined && before !== now) offer(this.#byIndexedValue.get(before));
    } catch {
      // The value cannot be read. Each watcher meets the same error, and tells its client.
      for (const watchers of this.#byIndexedValue.values()) offer(watchers);
    }
  }

  onGap(): void {
    for (const watcher of this.#all) watcher.expire();
  }

  /** Tells each client that takes bookmarks where to resume from. */
  bookmark(): void {
    for (const watcher of this.#all) watcher.bookmark();
  }

  /** Ends every watch, after what is queued for it. */
  close(): void {
    for (const watcher of this.#all) watcher.finish();
  }

  schedule(watcher: Watcher): void {
    this.#due.add(watcher);
    if (this.#isFlushing) return;
    this.#isFlushing = true;
    setImmediate(() => void this.#flush());
  }

  frameOf(event: CacheEvent, type: EventType, framer: Framer): Buffer {
    const key = framer.sharingKeys?.[type];
    const shared = key && this.#frames.get(event)?.[key];
    if (shared) return shared;
    // A deletion, or leaving a selector, shows the object as it last was, at the revision of the change.
    const entry = type === 'DELETED' ? this.#resource.form.atRevision(event.previous as Entry, event.revision) : event.current;
    const frame = framer.event(type, entry as Entry);
    if (key && this.#all.size > 1 && this.#isFlushing) {
      if (this.#frameBytes > MAX_SHARED_BYTES) this.#forgetFrames();
      this.#frames.set(event, { ...this.#frames.get(event), [key]: frame });
      this.#frameBytes += frame.length;
    }
    return frame;
  }

  async #flush(): Promise<void> {
    // A watcher that has more to send joins the end of the set again, so they take turns.
    for (const watcher of this.#due) {
      this.#due.delete(watcher);
      watcher.flush();
      if (this.#due.size > 0 && shouldYield()) await nextTurn();
    }
    this.#forgetFrames();
    this.#isFlushing = false;
  }

  #forgetFrames(): void {
    if (this.#frames.size > 0) this.#frames.clear();
    this.#frameBytes = 0;
  }

  #placeOf({ namespace, name, indexed }: Selection): [Shelf, string] {
    if (name !== undefined && !name.includes('/')) return [this.#byId, idOf(namespace, name)];
    return indexed === undefined ? [this.#byNamespace, namespace] : [this.#byIndexedValue, indexed];
  }
}
