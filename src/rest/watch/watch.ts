// The watch verb: where a watch starts, and when it ends.
import { expired } from '../../base/errors.ts';
import { every } from '../../base/runtime/clock.ts';
import { asksForWebSocket } from '../../http/websocket.ts';
import { listOptionsOf, parseRevision } from '../options.ts';
import { negotiate } from '../output/format.ts';
import { buildIndexes, candidatesOf } from '../read/candidates.ts';
import { ensureFreshness } from '../read/freshness.ts';
import { Selection } from '../read/selection.ts';
import type { Request } from '../request.ts';
import { Framer } from './frames.ts';
import { streamSink, webSocketSink } from './sinks.ts';
import { type Queued, Watcher } from './watcher.ts';

const BOOKMARK_INTERVAL_MS = 60_000;
/** How long before its time is up a watch gets a last bookmark, to resume from. */
const LAST_BOOKMARK_MS = 2000;
/** How long a client has, after its time is up, to read what is queued for it. */
const LINGER_MS = 30_000;

function limitTime({ core, exchange }: Request, watcher: Watcher, timeoutSeconds: number, sendsBookmarks: boolean): void {
  const { clock, flags } = core;
  // Without a limit of their own, watches that began together end at different times.
  const timeoutMs = 1000 * (timeoutSeconds > 0 ? timeoutSeconds : flags['min-request-timeout'] * (1 + Math.random()));
  const cancels: (() => void)[] = [];
  const bookmark = (): void => watcher.bookmark();
  if (sendsBookmarks) cancels.push(every(clock, BOOKMARK_INTERVAL_MS, bookmark));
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
  const format = negotiate(exchange, !resource.kind.custom);
  const options = listOptionsOf(exchange.query, true, core.features);
  const selection = new Selection(resource, namespace, exchange.query, name);
  const framer = new Framer(resource, format, exchange.query, core.clock);
  const asked = parseRevision(options.resourceVersion);
  const sendsState = options.sendInitialEvents ?? asked === 0;

  if (sendsState || asked === 0) await ensureFreshness(cache, options.resourceVersion, exchange);
  if (sendsState || selection.indexed !== undefined) await buildIndexes(resource, selection);
  const sink = asksForWebSocket(exchange)
    ? await webSocketSink(exchange, framer.isBinary)
    : streamSink(exchange, framer.isBinary);
  if (!sink) return;

  // Nothing below waits, so no change can fall between the backlog and the live events.
  const after = sendsState || asked === 0 ? cache.revision : asked;
  const { horizon } = collection.history;
  let backlog: Queued[] = [];
  if (sendsState) {
    backlog = candidatesOf(resource, selection).map((current) => ({ revision: current.revision, current, previous: undefined }));
    if (options.sendInitialEvents && options.allowWatchBookmarks) backlog.push(() => framer.bookmark(after, true));
  } else if (after >= horizon) {
    backlog = collection.history.after(after);
  }
  const watcher = new Watcher(resource, selection, framer, sink, after, backlog);
  limitTime(request, watcher, options.timeoutSeconds, options.allowWatchBookmarks);
  if (after < horizon) watcher.fail(expired(`too old resource version: ${after} (${horizon})`));
  else if (resource.isRetired) watcher.finish();
}
