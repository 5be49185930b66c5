import { ApiError, expired, internalError, messageOf } from '../../base/errors.ts';
import { nextTurn, shouldYield } from '../../base/runtime/scheduler.ts';
import type { Tenant } from '../../base/runtime/share.ts';
import { type CacheEvent, Entry } from '../../storage/cache/entry.ts';
import type { Cursor } from '../../storage/cache/snapshot.ts';
import { CompactedError } from '../../storage/store.ts';
import type { Selection } from '../read/selection.ts';
import type { Resource } from '../resource.ts';
import type { EventType, Framer } from './frames.ts';
import type { Sink } from './sinks.ts';

const MAX_WRITE_BYTES = 256 * 1024;
/** Thousands may be catching up at once, each with one write unread. */
export const MAX_BACKLOG_WRITE_BYTES = 64 * 1024;
const MAX_EVENTS_PER_WRITE = 128;

/**
 * A change, an object of the initial state, or what makes another frame, such as a bookmark. Frames are made in order, as a
 * Table's first has its columns.
 */
type Queued = CacheEvent | Entry | (() => Buffer);

export interface Start {
  /** The changes after this revision are sent. */
  readonly after: number;
  /** The objects at that revision, to be sent first. */
  readonly state?: Cursor | undefined;
  /** Whether a bookmark follows them. */
  readonly marksEnd: boolean;
  /** Called once they have gone out. */
  onSynced?: (() => void) | undefined;
}

export const tooOld = (revision: number, oldest: number): ApiError =>
  expired(`too old resource version: ${revision} (${oldest})`);

/**
 * One client's watch. While it keeps up, the hub offers it each change. Otherwise it is only a place in the state or the
 * history, and fetches a little at a time as the client reads. So a slow client costs little, and loses nothing.
 */
export class Watcher {
  readonly selection: Selection;
  /** Whether its client takes bookmarks. */
  sendsBookmarks = false;
  readonly #resource: Resource;
  readonly #framer: Framer;
  readonly #sink: Sink;
  readonly #tenant: Tenant;
  /** The client has everything up to here already. */
  readonly #after: number;
  /** Until the initial state has been queued. */
  #start: Start | undefined;
  /** While it is behind: the revision up to which changes have been queued. */
  #behindAt: number | undefined;
  #queue: Queued[] = [];
  #sent = 0;
  /** Waiting for the client to read or for a conversion, or catching up: the hub must leave it alone. */
  #isBusy = false;
  /** Once it is finishing, the last revision that it owes. */
  #endsAt: number | undefined;
  #isClosed = false;

  constructor(resource: Resource, selection: Selection, framer: Framer, sink: Sink, tenant: Tenant, start: Start) {
    this.#resource = resource;
    this.selection = selection;
    this.#framer = framer;
    this.#sink = sink;
    this.#tenant = tenant;
    this.#after = this.#behindAt = start.after;
    this.#start = start.state && start;
    resource.watchers.add(this);
  }

  /** Sends what lies between its place and the present, in its own level's time. */
  async catchUp(): Promise<void> {
    this.#isBusy = true;
    while (this.#behindAt !== undefined && !this.#isClosed) {
      try {
        const waiting = this.#queue.length > 0 ? this.#send(MAX_BACKLOG_WRITE_BYTES) : this.#refill(this.#behindAt);
        if (waiting) await waiting;
        if (this.#behindAt !== undefined && shouldYield()) await nextTurn(this.#tenant);
      } catch (error) {
        this.#giveUp(error);
      }
    }
    this.#isBusy = false;
    if (this.#queue.length > 0 || this.#endsAt !== undefined) this.#resource.watchers.schedule(this);
  }

  offer(event: CacheEvent): void {
    if (event.revision <= this.#after || this.#behindAt !== undefined) return;
    if (!this.#isBusy || !this.#fallsBehind(event)) this.#enqueue(event);
  }

  /** Tells the client how far it has seen everything. */
  bookmark(): void {
    const revision = this.#behindAt ?? this.#resource.cache.revision;
    if (this.sendsBookmarks && !this.#start && revision >= this.#after)
      this.#enqueue(() => this.#framer.bookmark(revision, false));
  }

  expire(): void {
    this.fail(expired('too old resource version: the history that this watch needs has gone, so list again'));
  }

  fail(error: ApiError): void {
    this.#start = this.#behindAt = undefined;
    this.#enqueue(() => this.#framer.error(error));
    this.finish();
  }

  /** Takes no later changes, and ends the reply once those up to now have gone out. */
  finish(): void {
    this.#endsAt ??= this.#resource.cache.revision;
    this.#resource.watchers.remove(this);
    this.#resource.watchers.schedule(this);
  }

  /** The reply has ended. */
  close(): void {
    this.#isClosed = true;
    this.#resource.watchers.remove(this);
    this.#clear();
  }

  /** For the hub: sends one batch. */
  flush(): void {
    if (this.#isBusy || this.#isClosed) return;
    const waiting = this.#send(MAX_WRITE_BYTES);
    if (this.#queue.length === 0 && this.#endsAt !== undefined) {
      this.close();
      this.#sink.end();
    } else if (waiting) {
      this.#isBusy = true;
      void waiting.then(() => this.catchUp());
    } else if (this.#queue.length > 0) this.#resource.watchers.schedule(this);
  }

  /** What has left the cache's history would be held for this client alone. So its queue goes, and is read back later. */
  #fallsBehind(offered: CacheEvent): boolean {
    let oldest = this.#sent;
    while (typeof this.#queue[oldest] === 'function') oldest++;
    const { revision } = (this.#queue[oldest] as CacheEvent | undefined) ?? offered;
    if (revision === offered.revision || revision > this.#resource.collection.history.horizon) return false;
    // The changes of one revision stay together, as some of them may have been sent.
    this.#queue = this.#queue.slice(this.#sent).filter((queued) => isChange(queued) && queued.revision === revision);
    this.#sent = 0;
    this.#behindAt = revision;
    return true;
  }

  #refill(behindAt: number): Promise<void> | undefined {
    const { collection } = this.#resource;
    const start = this.#start;
    if (start?.state?.remaining) this.#queue = start.state.take(MAX_EVENTS_PER_WRITE);
    else if (start) {
      this.#start = undefined;
      if (start.marksEnd) this.#queue.push(() => this.#framer.bookmark(behindAt, true));
      start.onSynced?.();
    } else if (behindAt >= Math.min(collection.history.latest, this.#endsAt ?? Infinity)) this.#behindAt = undefined;
    else {
      const accept = ({ events, revision }: { events: CacheEvent[]; revision: number }): void => {
        if (this.#behindAt !== behindAt) return;
        this.#queue = this.#queue.concat(events);
        this.#behindAt = revision;
      };
      const changes = collection.changesAfter(behindAt);
      if (changes instanceof Promise) return changes.then(accept);
      accept(changes);
    }
    return undefined;
  }

  /** Sends from the front of the queue. A promise, which never rejects, means that nothing more can be sent before it resolves. */
  #send(maxBytes: number): Promise<void> | undefined {
    const queue = this.#queue;
    const isWhole = this.#sent === 0 && queue.length <= MAX_EVENTS_PER_WRITE;
    const batch = isWhole ? queue : queue.slice(this.#sent, this.#sent + MAX_EVENTS_PER_WRITE);
    const converting = this.#resource.kind.storage?.isRemote && this.#prefetch(batch);
    if (converting) return converting;
    const frames = this.#framesOf(batch, maxBytes);
    if (this.#sent * 2 >= this.#queue.length) {
      this.#queue = this.#sent === this.#queue.length ? [] : this.#queue.slice(this.#sent);
      this.#sent = 0;
    }
    return frames.length > 0 ? this.#sink.write(frames) : undefined;
  }

  #framesOf(batch: readonly Queued[], maxBytes: number): Buffer[] {
    const frames: Buffer[] = [];
    let bytes = 0;
    try {
      for (const queued of batch) {
        const frame = typeof queued === 'function' ? queued() : this.#frameOf(queued);
        this.#sent++;
        if (frame) frames.push(frame);
        bytes += frame?.length ?? 0;
        if (bytes >= maxBytes) break;
        // Even an object that is not selected has been decoded, if that was not known.
        if (typeof queued !== 'function' && sizeOf(queued) > MAX_BACKLOG_WRITE_BYTES && shouldYield()) break;
      }
    } catch (error) {
      this.#giveUp(error);
    }
    return frames;
  }

  #frameOf(event: CacheEvent | Entry): Buffer | undefined {
    if (event instanceof Entry) return this.selection.matches(event) ? this.#framer.event('ADDED', event, true) : undefined;
    const wasSelected = event.previous !== undefined && this.selection.matches(event.previous);
    const isSelected = event.current !== undefined && this.selection.matches(event.current);
    if (!wasSelected && !isSelected) return undefined;
    const type: EventType = wasSelected && isSelected ? 'MODIFIED' : isSelected ? 'ADDED' : 'DELETED';
    return this.#resource.watchers.frameOf(event, type, this.#framer);
  }

  #prefetch(batch: readonly Queued[]): Promise<void> | undefined {
    const entries = batch.flatMap((queued) =>
      isChange(queued) ? [queued.current, queued.previous] : queued instanceof Entry ? [queued] : [],
    );
    return this.#resource.form.prefetch(entries)?.catch((error) => this.#giveUp(error));
  }

  /** An event cannot be shown, and skipping it would leave the client with a wrong picture. */
  #giveUp(error: unknown): void {
    const failure =
      error instanceof CompactedError
        ? tooOld(this.#behindAt ?? this.#after, this.#resource.collection.history.horizon)
        : error instanceof ApiError
          ? error
          : internalError(messageOf(error));
    this.#clear();
    this.#endsAt = undefined;
    this.fail(failure);
  }

  #enqueue(queued: Queued): void {
    if (this.#endsAt !== undefined || this.#isClosed) return;
    this.#queue.push(queued);
    if (!this.#isBusy) this.#resource.watchers.schedule(this);
  }

  #clear(): void {
    this.#start = undefined;
    this.#queue = [];
    this.#sent = 0;
  }
}

const isChange = (queued: Queued): queued is CacheEvent => typeof queued !== 'function' && !(queued instanceof Entry);

const sizeOf = (queued: CacheEvent | Entry): number =>
  (queued instanceof Entry ? queued : (queued.current ?? queued.previous))?.size ?? 0;
