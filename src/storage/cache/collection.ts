import { compareText } from '../../base/json.ts';
import { isEncrypted } from '../encryption/sealing.ts';
import type { CacheEvent, Entry } from './entry.ts';
import { History } from './history.ts';
import { OrderedMap } from './ordered-map.ts';

export interface Observer {
  /** Called before the write is acknowledged. */
  onEvent(event: CacheEvent): void;
  /** The history has a gap, so whoever needs every change must start again. The net changes still arrive as events. */
  onGap?(): void;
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
  /** Grows with every change. */
  changeCount = 0;
  readonly observers = new Set<Observer>();
  /** By id, why the current value cannot be read. A reader that finds one more may add it. */
  readonly unreadable = new Map<string, string>();
  readonly #entries = new OrderedMap<Entry>();

  constructor(prefix: string, horizon: number) {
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

  /** A snapshot, in key order, of one namespace or of all, from the id `from` on. */
  range(namespace = '', from = '', limit = Infinity): Entry[] {
    return this.#entries.range(namespace && `${namespace}/`, from, limit);
  }

  /** The same at a past revision, or undefined when the history does not reach back to it. */
  rangeAt(revision: number, namespace = '', from = ''): Entry[] | undefined {
    if (revision < this.history.horizon) return undefined;
    const present = this.range(namespace, from);
    const later = this.history.after(revision);
    if (later.length === 0) return present;

    const then = new Map<string, Entry | undefined>();
    for (const { current, previous } of later.reverse()) then.set((current ?? (previous as Entry)).id, previous);
    const entries = present.filter((entry) => entry.revision <= revision);
    for (const entry of then.values()) {
      if (entry && (!namespace || entry.namespace === namespace) && compareText(entry.id, from) >= 0) entries.push(entry);
    }
    return entries.sort((left, right) => compareText(left.id, right.id));
  }

  /** Forgets the changes up to `revision`, which is the present, and ends the watches that rely on them. */
  forgetHistory(revision: number): void {
    this.history = new History(revision);
    for (const observer of this.observers) observer.onGap?.();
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
    }
    return previous;
  }
}
