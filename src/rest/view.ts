// How the server's own parts read a resource: straight from the cache, with no request and no informer.
import { messageOf } from '../base/errors.ts';
import type { ObjectSchema } from '../model/schema/schema.ts';
import type { ObjectMeta } from '../model/schema/types/meta-v1.ts';
import type { Labels } from '../model/selectors.ts';
import type { Observer } from '../storage/cache/collection.ts';
import { type Entry, idOf } from '../storage/cache/entry.ts';
import type { Catalog } from './catalog.ts';
import type { Resource } from './resource.ts';

/** One revision of an object, not yet parsed. */
export class Stored<T> {
  readonly #resource: Resource;
  readonly #entry: Entry;
  #isUnreadable = false;

  /** The same object for the same revision, so that readers can key what they remember on it. */
  static of<T>(resource: Resource, entry: Entry): Stored<T> {
    const served = resource.form.served(entry);
    served.handle ??= new Stored(resource, entry);
    return served.handle as Stored<T>;
  }

  private constructor(resource: Resource, entry: Entry) {
    this.#resource = resource;
    this.#entry = entry;
  }

  get namespace(): string {
    return this.#entry.namespace;
  }

  get name(): string {
    return this.#entry.name;
  }

  get revision(): number {
    return this.#entry.revision;
  }

  /** As stored. Servers that start from one snapshot share them. */
  get bytes(): Buffer {
    return this.#entry.bytes;
  }

  get labels(): Labels | undefined {
    return this.#resource.form.summary(this.#entry).labels;
  }

  /** Parsed once and kept, so it must not be changed. */
  get object(): T {
    return this.#resource.form.readShared(this.#entry) as T;
  }

  /** A fresh copy that is not kept, for kinds that are numerous or large. Fields that `wanted` lacks may be left out. */
  read(wanted?: ObjectSchema): T {
    return this.#resource.form.read(this.#entry, wanted) as T;
  }

  /**
   * As `read`, but a value that cannot be decrypted or decoded is logged once, makes the server unready, and gives
   * undefined. For readers that every request relies on, and to which a missing object grants nothing.
   * Rules that refuse requests must not use it.
   */
  tryRead(wanted?: ObjectSchema): T | undefined {
    try {
      return this.#isUnreadable ? undefined : this.read(wanted);
    } catch (error) {
      this.#isUnreadable = true;
      const { unreadable } = this.#resource.collection;
      const isKnown = unreadable.has(this.#entry.id);
      if (this.#entry.isCurrent && !isKnown) unreadable.set(this.#entry.id, 'it cannot be decoded');
      // A missing key makes hundreds unreadable at once, and the readiness check says that in one line.
      if (isKnown && unreadable.size > 1) return undefined;
      this.#resource.cache.log.error('A stored object has no effect until it can be read', { err: messageOf(error) });
      return undefined;
    }
  }

  /** A fresh copy of its metadata, which never needs a conversion webhook. */
  readMetadata(): ObjectMeta {
    return this.#resource.form.readMetadata(this.#entry);
  }
}

/** A resource that is not served looks empty. The namespace of a cluster-wide kind is "". */
export class View<T> {
  readonly #catalog: Catalog;
  readonly #id: string;
  #generation = -1;
  #served: Resource | undefined;
  /** Events may still arrive for a kind whose definition has gone. */
  #lastServed: Resource | undefined;

  constructor(catalog: Catalog, id: string) {
    this.#catalog = catalog;
    this.#id = id;
  }

  get size(): number {
    return this.#resource?.collection.size ?? 0;
  }

  /** Parsed once and kept, so it must not be changed. */
  get(namespace: string, name: string): T | undefined {
    const resource = this.#resource;
    const entry = resource?.collection.get(idOf(namespace, name));
    return entry && (resource?.form.readShared(entry) as T);
  }

  /** Parsed once and kept, so they must not be changed. */
  list(namespace = ''): T[] {
    return this.entries(namespace).map(({ object }) => object);
  }

  /** Fresh copies, as `Stored.tryRead` gives them. */
  listReadable(): T[] {
    return this.entries().flatMap((stored) => stored.tryRead() ?? []);
  }

  entry(namespace: string, name: string): Stored<T> | undefined {
    return this.#wrap(this.#resource?.collection.get(idOf(namespace, name)));
  }

  entries(namespace = ''): Stored<T>[] {
    const resource = this.#resource;
    return resource?.collection.range(namespace).map((entry) => Stored.of<T>(resource, entry)) ?? [];
  }

  /** Those whose `indexedBy` field has this value. */
  indexed(value: string): Stored<T>[] {
    const resource = this.#resource;
    return resource?.index.find(value).map((entry) => Stored.of<T>(resource, entry)) ?? [];
  }

  /** Undefined when `indexed` is quick. Otherwise its first call would read every object without a pause, and this does so with them. */
  buildIndex(): Promise<void> | undefined {
    const index = this.#resource?.index;
    // What cannot be read fails the search that comes across it.
    return index && !index.isBuilt ? index.build().catch(() => {}) : undefined;
  }

  /** The value of one object's `indexedBy` field. */
  indexedValue(namespace: string, name: string): string | undefined {
    const resource = this.#resource;
    const entry = resource?.collection.get(idOf(namespace, name));
    return entry && resource?.form.indexedValue(entry);
  }

  /** Runs the conversion webhook of a custom kind, if it has one, so that its objects can be read. */
  load(namespace = ''): Promise<void> | undefined {
    const resource = this.#resource;
    return resource?.kind.storage?.isRemote ? resource.form.prefetch(resource.collection.range(namespace)) : undefined;
  }

  /** Calls back on each change, before the write is acknowledged, until the returned function is called. */
  onChange(listener: (current: Stored<T> | undefined, previous: Stored<T> | undefined) => void): () => void {
    const observers = this.#resource?.collection.observers;
    const observer: Observer = { onEvent: ({ current, previous }) => listener(this.#wrap(current), this.#wrap(previous)) };
    observers?.add(observer);
    return () => observers?.delete(observer);
  }

  /** A function that gives what `compute` does, and computes it again only after the resource has changed. */
  derive<R>(compute: () => R): () => R {
    let value: R;
    let computedAt: number | undefined;
    return () => {
      const changeCount = this.#resource?.collection.changeCount ?? -1;
      if (computedAt !== changeCount) {
        value = compute();
        computedAt = changeCount;
      }
      return value;
    };
  }

  get #resource(): Resource | undefined {
    if (this.#generation !== this.#catalog.generation) {
      this.#generation = this.#catalog.generation;
      this.#served = this.#catalog.byId(this.#id);
      this.#lastServed = this.#served ?? this.#lastServed;
    }
    return this.#served;
  }

  #wrap(entry: Entry | undefined): Stored<T> | undefined {
    return entry && Stored.of<T>(this.#resource ?? (this.#lastServed as Resource), entry);
  }
}
