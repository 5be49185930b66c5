import { ApiError, expired, internalError, messageOf } from '../../base/errors.ts';
import type { CacheEvent } from '../../storage/cache/entry.ts';
import type { Selection } from '../read/selection.ts';
import type { Resource } from '../resource.ts';
import type { EventType, Framer } from './frames.ts';
import type { Sink } from './sinks.ts';

const MAX_WRITE_BYTES = 256 * 1024;
const MAX_EVENTS_PER_WRITE = 128;

/** An event, or what makes another frame, such as a bookmark. Frames are made in order, as a Table's first has its columns. */
export type Queued = CacheEvent | (() => Buffer);

/** One client's watch. It queues references to events and not their bytes, so a slow client costs little. */
export class Watcher {
  readonly selection: Selection;
  readonly #resource: Resource;
  readonly #framer: Framer;
  readonly #sink: Sink;
  /** The client has everything up to here already. */
  readonly #after: number;
  #queue: Queued[] = [];
  #sent = 0;
  /** Waiting for the client to read, or for a conversion. */
  #isBlocked = false;
  /** The first event that arrived while it was blocked. */
  #blockedSince: number | undefined;
  #isFinishing = false;
  #isClosed = false;

  /** `backlog` goes out first. The caller must have read it from the cache in this same tick. */
  constructor(resource: Resource, selection: Selection, framer: Framer, sink: Sink, after: number, backlog: Queued[]) {
    this.#resource = resource;
    this.selection = selection;
    this.#framer = framer;
    this.#sink = sink;
    this.#after = after;
    this.#queue = backlog;
    resource.watchers.add(this);
    resource.watchers.schedule(this);
  }

  offer(event: CacheEvent): void {
    if (event.revision <= this.#after) return;
    if (this.#isBlocked) {
      this.#blockedSince ??= event.revision;
      // What has left the history is held for this client alone, which must not go on without bound.
      if (this.#blockedSince <= this.#resource.collection.history.horizon) {
        this.close();
        this.#sink.drop();
      }
    }
    this.#enqueue(event);
  }

  /** Tells the client that it has seen everything up to the present. */
  bookmark(): void {
    const { revision } = this.#resource.cache;
    if (revision >= this.#after) this.#enqueue(() => this.#framer.bookmark(revision, false));
  }

  expire(): void {
    this.fail(expired('too old resource version: the history that this watch needs has gone, so list again'));
  }

  fail(error: ApiError): void {
    this.#enqueue(() => this.#framer.error(error));
    this.finish();
  }

  /** Takes no more events, and ends the reply once those that are queued have gone out. */
  finish(): void {
    this.#isFinishing = true;
    this.#resource.watchers.remove(this);
    this.#resource.watchers.schedule(this);
  }

  /** The reply has ended. */
  close(): void {
    this.#isClosed = true;
    this.#resource.watchers.remove(this);
    this.#clear();
  }

  /** Sends one batch. */
  flush(): void {
    if (this.#isBlocked || this.#isClosed) return;
    const batch = this.#queue.slice(this.#sent, this.#sent + MAX_EVENTS_PER_WRITE);
    const converting = this.#resource.kind.storage?.isRemote && this.#prefetch(batch);
    if (converting) this.#blockUntil(converting);
    else this.#send(batch);
  }

  #send(batch: readonly Queued[]): void {
    const frames = this.#framesOf(batch);
    if (this.#sent * 2 >= this.#queue.length) {
      this.#queue = this.#queue.slice(this.#sent);
      this.#sent = 0;
    }
    const drained = frames.length > 0 ? this.#sink.write(frames) : undefined;
    if (this.#queue.length === 0) {
      this.#blockedSince = undefined;
      if (this.#isFinishing) {
        this.close();
        this.#sink.end();
        return;
      }
    }
    if (drained) this.#blockUntil(drained);
    else if (this.#queue.length > 0) this.#resource.watchers.schedule(this);
  }

  #framesOf(batch: readonly Queued[]): Buffer[] {
    const frames: Buffer[] = [];
    let bytes = 0;
    try {
      for (const queued of batch) {
        const frame = typeof queued === 'function' ? queued() : this.#frameOf(queued);
        this.#sent++;
        if (frame) frames.push(frame);
        bytes += frame?.length ?? 0;
        if (bytes >= MAX_WRITE_BYTES) break;
      }
    } catch (error) {
      this.#giveUp(error);
    }
    return frames;
  }

  #frameOf(event: CacheEvent): Buffer | undefined {
    if (this.#blockedSince !== undefined && event.revision >= this.#blockedSince) this.#blockedSince = event.revision + 1;
    const wasSelected = event.previous !== undefined && this.selection.matches(event.previous);
    const isSelected = event.current !== undefined && this.selection.matches(event.current);
    if (!wasSelected && !isSelected) return undefined;
    const type: EventType = wasSelected && isSelected ? 'MODIFIED' : isSelected ? 'ADDED' : 'DELETED';
    return this.#resource.watchers.frameOf(event, type, this.#framer);
  }

  #prefetch(batch: readonly Queued[]): Promise<void> | undefined {
    const entries = batch.flatMap((queued) => (typeof queued === 'function' ? [] : [queued.current, queued.previous]));
    return this.#resource.form.prefetch(entries)?.catch((error) => this.#giveUp(error));
  }

  /** An event cannot be shown, and skipping it would leave the client with a wrong picture. */
  #giveUp(error: unknown): void {
    this.#clear();
    this.#isFinishing = false;
    this.fail(error instanceof ApiError ? error : internalError(messageOf(error)));
  }

  #blockUntil(event: Promise<void>): void {
    this.#isBlocked = true;
    void event.then(() => {
      this.#isBlocked = false;
      this.#resource.watchers.schedule(this);
    });
  }

  #enqueue(queued: Queued): void {
    if (this.#isFinishing || this.#isClosed) return;
    this.#queue.push(queued);
    if (!this.#isBlocked) this.#resource.watchers.schedule(this);
  }

  #clear(): void {
    this.#queue = [];
    this.#sent = 0;
  }
}
