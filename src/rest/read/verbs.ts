// Get and list.

import { badRequest, notFound } from '../../base/errors.ts';
import { isSet } from '../../http/request-info.ts';
import type { MaybePromise } from '../../model/object.ts';
import { Entry, idOf } from '../../storage/cache/entry.ts';
import { Cursor } from '../../storage/cache/snapshot.ts';
import { reserve } from '../memory.ts';
import { listOptionsOf } from '../options.ts';
import { type Format, negotiate } from '../output/format.ts';
import { sendList } from '../output/list.ts';
import { sendEntry } from '../output/single.ts';
import type { Request } from '../request.ts';
import { sendScale } from '../scale.ts';
import { ensureFreshness } from './freshness.ts';
import { filter, readPage } from './page.ts';
import { checkSelectorSyntax, Selection } from './selection.ts';

/** The reply to a get of a larger object is counted until its client has read it. As JSON it is about twice the size. */
const UNCOUNTED_BYTES = 64 * 1024;

/** The objects of a computed kind, as entries that were never stored. */
async function compute({ core, exchange, resource, name }: Request): Promise<Entry[]> {
  const objects = (await resource.kind.compute?.({ core, caller: exchange, namespace: '', name, isDryRun: false })) ?? [];
  return objects.map((object) => new Entry(object.metadata.name ?? '', resource.form.encode(object, exchange) as Buffer, 0));
}

export function negotiateFor({ exchange, resource: { kind }, endpoint }: Request): Format {
  return negotiate(exchange, !kind.custom, !(kind.answer || endpoint?.action || endpoint?.part?.hasNoTable));
}

/** Sends a stored object as the request's endpoint shows it. */
export function sendStored(request: Request, format: Format, status: number, entry: Entry | undefined): MaybePromise<void> {
  const { exchange, resource, endpoint, name } = request;
  if (!entry) throw notFound(resource, name);
  if (endpoint?.name === 'scale') return sendScale(exchange, format, resource, entry);
  return sendEntry(exchange, format, status, resource, entry);
}

export function get(request: Request): MaybePromise<void> {
  const { exchange, resource, namespace, name } = request;
  const format = negotiateFor(request);
  if (isSet(exchange.query, 'export')) throw badRequest('the export parameter is no longer supported: leave it out');
  const send = (entry: Entry | undefined): MaybePromise<void> => sendStored(request, format, 200, entry);
  if (!resource.isStored) return compute(request).then((entries) => send(entries.find(({ id }) => id === name)));
  const id = idOf(namespace, name);
  const resourceVersion = exchange.query.get('resourceVersion');
  function sendCurrent(): MaybePromise<void> {
    const entry = resource.collection.get(id);
    const shown = resourceVersion ? entry : resource.form.afresh(entry);
    const room = entry && entry.size > UNCOUNTED_BYTES && reserve(request.core, exchange, 'transfer', 2 * entry.size);
    return room instanceof Promise ? room.then(() => send(shown)) : send(shown);
  }
  const waiting = ensureFreshness(resource.cache, resourceVersion, exchange);
  return waiting ? waiting.then(sendCurrent) : sendCurrent();
}

export async function list(request: Request): Promise<void> {
  const { core, exchange, resource, namespace } = request;
  checkSelectorSyntax(exchange.query);
  const options = listOptionsOf(exchange.query, false, core.features);
  const format = negotiateFor(request);
  const selection = new Selection(resource, namespace, exchange.query);
  const page = resource.isStored
    ? await readPage(resource, selection, options, exchange)
    : { ...(await filter(resource, new Cursor([await compute(request)]), selection, Infinity, exchange)), metadata: {} };
  await sendList(request, format, page);
}
