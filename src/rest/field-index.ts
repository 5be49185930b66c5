import { compareText } from '../base/json.ts';
import { nextTurn, shouldYield } from '../base/runtime/scheduler.ts';
import type { Observer } from '../storage/cache/collection.ts';
import type { CacheEvent, Entry } from '../storage/cache/entry.ts';
import type { Resource } from './resource.ts';

/** The entries of a resource by one value of their summary, such as the pods of each node. */
export class FieldIndex implements Observer {
  readonly #resource: Resource;
  readonly #valueOf: (entry: Entry) => string | undefined;
  readonly #groups = new Map<string, Set<Entry>>();
  /** The groups that have been asked for since they last changed, in key order. */
  readonly #sorted = new Map<string, readonly Entry[]>();
  /** The entries that were there before the index, and are yet to be read. */
  readonly #backlog: Entry[];

  constructor(resource: Resource, valueIn: (entry: Entry) => string | undefined) {
    this.#valueOf = valueIn;
    this.#resource = resource;
    this.#backlog = resource.collection.range();
    resource.collection.observers.add(this);
  }

  get isBuilt(): boolean {
    return this.#backlog.length === 0;
  }

  /** Reads the backlog a little at a time, so that `find` is quick. */
  async build(): Promise<void> {
    while (this.#backlog.length > 0) {
      if (shouldYield()) await nextTurn();
      this.#takeFromBacklog();
    }
  }

  /** In key order. The result never changes. */
  find(value: string): readonly Entry[] {
    while (this.#backlog.length > 0) this.#takeFromBacklog();
    const group = this.#groups.get(value);
    if (!group) return [];
    const sorted = this.#sorted.get(value) ?? [...group].sort((left, right) => compareText(left.id, right.id));
    this.#sorted.set(value, sorted);
    return sorted;
  }

  onEvent({ current, previous }: CacheEvent): void {
    try {
      if (current) this.#add(current);
    } catch {
      // It cannot be read. From the backlog it fails each search, so that none leaves it out unnoticed.
      this.#backlog.push(current as Entry);
    }
    if (!previous || this.#resource.form.served(previous).fields === undefined) return;
    const value = this.#valueOf(previous);
    if (value === undefined) return;
    const group = this.#groups.get(value);
    this.#sorted.delete(value);
    if (group?.delete(previous) && group.size === 0) this.#groups.delete(value);
  }

  #takeFromBacklog(): void {
    const entry = this.#backlog.at(-1);
    if (entry?.isCurrent) this.#add(entry);
    this.#backlog.pop();
  }

  #add(entry: Entry): void {
    const value = this.#valueOf(entry);
    if (value === undefined) return;
    this.#groups.set(value, (this.#groups.get(value) ?? new Set<Entry>()).add(entry));
    this.#sorted.delete(value);
  }
}
