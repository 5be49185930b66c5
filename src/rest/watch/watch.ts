// The watch verb: where a watch starts, and when it ends.
import { isOverdue, nextTurn } from '../../base/runtime/scheduler.ts';
import { asksForWebSocket } from '../../http/websocket.ts';
import { reserve } from '../memory.ts';
import { listOptionsOf, parseRevision } from '../options.ts';
import { negotiate } from '../output/format.ts';
import { buildIndexes, candidatesOf } from '../read/candidates.ts';
import { ensureFreshness } from '../read/freshness.ts';
import { Selection } from '../read/selection.ts';
import type { Request } from '../request.ts';
import { bookmarkRounds } from './bookmarks.ts';
import { Framer } from './frames.ts';
import { streamSink, webSocketSink } from './sinks.ts';
import { MAX_BACKLOG_WRITE_BYTES, tooOld, Watcher } from './watcher.ts';

/** How long before its time is up a watch gets a last bookmark, to resume from. */
const LAST_BOOKMARK_MS = 2000;
/** How long a client has, after its time is up, to read what is queued for it. */
const LINGER_MS = 30_000;
/** A watch with more initial events draws on the memory budget: until they have gone out, or for this long if it reads slowly. */
const MAX_UNCOUNTED_OBJECTS = 128;
const SYNC_PATIENCE_MS = 10_000;

function limitTime({ core, exchange }: Request, watcher: Watcher, timeoutSeconds: number): void {
  const { sendsBookmarks } = watcher;
  const { clock, flags } = core;
  // Without a limit of their own, watches that began together end at different times.
  const timeoutMs = 1000 * (timeoutSeconds > 0 ? timeoutSeconds : flags['min-request-timeout'] * (1 + Math.random()));
  const cancels: (() => void)[] = [];
  const bookmark = (): void => watcher.bookmark();
  if (sendsBookmarks) cancels.push(core.use(bookmarkRounds).join(bookmark));
  if (sendsBookmarks && timeoutMs > LAST_BOOKMARK_MS) cancels.push(clock.after(timeoutMs - LAST_BOOKMARK_MS, bookmark));
  function finish(): void {
    watcher.finish();
    cancels.push(clock.after(LINGER_MS, () => exchange.reset()));
  }
  if (timeoutMs > 0) cancels.push(clock.after(timeoutMs, finish));
  exchange.onEnd(() => {
    for (const cancel of cancels) cancel();
    watcher.close();
  });
}

export async function watch(request: Request): Promise<void> {
  const { core, exchange, resource, namespace, name } = request;
  const { cache, collection } = resource;
  // Watches begin in crowds.
  if (isOverdue(exchange)) await nextTurn(exchange);
  const format = negotiate(exchange, !resource.kind.custom);
  const options = listOptionsOf(exchange.query, true, core.features);
  const selection = new Selection(resource, namespace, exchange.query, name);
  const framer = new Framer(resource, format, exchange.query, core.clock);
  const asked = parseRevision(options.resourceVersion);
  const sendsState = options.sendInitialEvents ?? asked === 0;

  if (sendsState || asked === 0) await ensureFreshness(cache, options.resourceVersion, exchange);
  if (sendsState || selection.indexed !== undefined) await buildIndexes(resource, selection);
  const isLong =
    sendsState && selection.name === undefined && candidatesOf(resource, selection).remaining > MAX_UNCOUNTED_OBJECTS;
  const room = isLong ? await reserve(core, exchange, 'transfer', 2 * MAX_BACKLOG_WRITE_BYTES) : undefined;
  if (room) exchange.onEnd(core.clock.after(SYNC_PATIENCE_MS, room.release));
  const sink = asksForWebSocket(exchange)
    ? await webSocketSink(exchange, framer.isBinary)
    : streamSink(exchange, framer.isBinary);
  if (!sink) return;

  const after = sendsState || asked === 0 ? cache.revision : asked;
  const state = sendsState ? candidatesOf(resource, selection) : undefined;
  const marksEnd = Boolean(options.sendInitialEvents && options.allowWatchBookmarks);
  const watcher = new Watcher(resource, selection, framer, sink, exchange, { after, state, marksEnd, onSynced: room?.release });
  watcher.sendsBookmarks = options.allowWatchBookmarks;
  limitTime(request, watcher, options.timeoutSeconds);
  if (after < collection.floor) watcher.fail(tooOld(after, collection.floor));
  else if (resource.isRetired) watcher.finish();
  void watcher.catchUp();
}
