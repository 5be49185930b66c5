import { nextTurn, shouldYield } from '../../base/runtime/scheduler.ts';
import type { Tenant } from '../../base/runtime/share.ts';
import { isEncrypted } from '../encryption/sealing.ts';
import type { Store } from '../store.ts';
import { Archive, type Stretch } from './archive.ts';
import type { CacheEvent, Entry } from './entry.ts';
import { batchAfter, History } from './history.ts';
import { KeptSnapshots } from './kept-snapshots.ts';
import { OrderedMap } from './ordered-map.ts';
import type { Residence } from './residence.ts';
import { amended, type Snapshot } from './snapshot.ts';

export interface Observer {
  /** Called before the write is acknowledged. */
  onEvent(event: CacheEvent): void;
  /** The history has a gap, so whoever needs every change must start again. The net changes still arrive as events. */
  onGap?(): void;
}

/** Changes in order, and a revision up to which there are no others. */
export interface Batch {
  readonly events: CacheEvent[];
  readonly revision: number;
}

const PROTOBUF_MAGIC = Buffer.from('k8s\0').readUInt32BE();
const JSON_STARTS = Buffer.from('{ \t\r\n');

/** Why a value cannot be an object, as far as its first bytes tell. */
function problemOf({ bytes, problem }: Entry): string | undefined {
  if (problem !== undefined || (bytes.length > 4 && bytes.readUInt32BE() === PROTOBUF_MAGIC)) return problem;
  if (isEncrypted(bytes)) return 'it is encrypted, so set --encryption-provider-config';
  return bytes.length > 0 && JSON_STARTS.includes(bytes[0] as number) ? undefined : 'it is neither protobuf nor JSON';
}

/** The keys of one resource: what they hold now, and how they changed lately. */
export class Collection {
  /** Such as `/registry/pods/`. */
  readonly prefix: string;
  history: History;
  /** No watch starts before this revision, since the store's history may not be the one that clients saw. */
  floor: number;
  kept = new KeptSnapshots();
  /** Grows with every change. */
  changeCount = 0;
  readonly observers = new Set<Observer>();
  /** By id, why the current value cannot be read. A reader that finds one more may add it. */
  readonly unreadable = new Map<string, string>();
  readonly #entries = new OrderedMap<Entry>();
  readonly #store: Store;
  readonly #residence: Residence | undefined;
  readonly #fetch: Entry['fetch'];
  #archive: Archive | undefined;

  constructor(prefix: string, store: Store, residence: Residence | undefined, horizon: number, floor: number) {
    this.#store = store;
    this.#residence = residence;
    this.#fetch = residence?.fetcherFor(prefix);
    this.floor = floor;
    this.prefix = prefix;
    this.history = new History(horizon);
  }

  get size(): number {
    return this.#entries.size;
  }

  /** The id of a value that is encrypted with a key that this server lacks, if there is one. */
  findLocked(): string | undefined {
    for (const id of this.unreadable.keys()) {
      const { bytes, problem } = this.get(id) as Entry;
      if (problem !== undefined || isEncrypted(bytes)) return id;
    }
    return undefined;
  }

  get(id: string): Entry | undefined {
    return this.#entries.get(id);
  }

  /** A copy, in key order, of one namespace or of all, from the id `from` on. */
  range(namespace = '', from = '', limit = Infinity): Entry[] {
    return this.#entries.range(namespace && `${namespace}/`, from, limit);
  }

  snapshot(): Snapshot {
    return this.#entries.snapshot();
  }

  /** What it held at a past revision. `present` is the cache's. Rejects as `Store.history` does. */
  async snapshotAt(revision: number, present: number, tenant?: Tenant): Promise<Snapshot> {
    const kept = this.kept.find(revision);
    if (kept) return kept;
    const snapshot = this.snapshot();
    const then = new Map<string, Entry | undefined>();
    for (let reached = revision; reached < Math.min(present, this.history.latest); ) {
      const batch = await this.changesAfter(reached);
      for (const { revision: changedAt, current, previous } of batch.events) {
        const { id } = (current ?? previous) as Entry;
        if (changedAt <= present && !then.has(id)) then.set(id, previous);
      }
      reached = batch.revision;
      if (shouldYield()) await nextTurn(tenant);
    }
    return then.size === 0 ? snapshot : amended(snapshot, then);
  }

  /** The next few changes after a revision below `history.latest`, from memory or else from the store. */
  changesAfter(revision: number): Batch | Promise<Batch> {
    const { history } = this;
    const batchOf = (events: CacheEvent[], end: number): Batch => ({ events, revision: events.at(-1)?.revision ?? end });
    if (revision >= history.horizon) return batchOf(history.batchAfter(revision), history.latest);
    this.#archive ??= new Archive(this.#store, this.prefix, (id) => this.get(id));
    const within = (stretch: Stretch): Batch => batchOf(batchAfter(stretch.events, revision), stretch.revision);
    const stretch = this.#archive.after(revision, history.horizon);
    return stretch instanceof Promise ? stretch.then(within) : within(stretch);
  }

  /** Forgets the changes up to `revision`, which is the present, and ends the watches that rely on them. */
  forgetHistory(revision: number, floor = revision): void {
    this.history = new History(revision);
    this.floor = floor;
    this.kept = new KeptSnapshots();
    this.#archive = undefined;
    for (const observer of this.observers) observer.onGap?.();
  }

  /** Lets go of what has not been needed for a while. */
  trim(now: number): void {
    this.history.trim(now);
    this.kept.sweep();
    this.#archive?.clear();
  }

  /** Sets or removes a key, and gives what it held. */
  replace(id: string, current: Entry | undefined): Entry | undefined {
    const previous = this.#entries.get(id);
    this.changeCount++;
    const problem = current && problemOf(current);
    if (problem) this.unreadable.set(id, problem);
    else if (this.unreadable.size > 0) this.unreadable.delete(id);
    if (current) {
      current.isCurrent = true;
      this.#entries.set(id, current);
    } else {
      this.#entries.delete(id);
    }
    if (previous) {
      previous.isCurrent = false;
      for (let memo = previous.memo; memo; memo = memo.next) memo.retire();
      this.#residence?.retire(previous);
      this.kept.noteReplaced(previous);
    }
    if (current) this.#residence?.admit(current, this.#fetch);
    return previous;
  }
}
