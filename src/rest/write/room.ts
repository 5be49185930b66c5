// Memory for a write: first for the bytes of its body, and then for all that is made of them and of the stored object.
import { isOverdue, nextTurn } from '../../base/runtime/scheduler.ts';
import { Exchange } from '../../http/exchange.ts';
import { weigh } from '../../model/codec/weight.ts';
import { idOf } from '../../storage/cache/entry.ts';
import type { Core } from '../core.ts';
import { memoryBudget, reserve } from '../memory.ts';
import type { Request } from '../request.ts';
import type { Job } from './job.ts';

/** Up to this many bytes of body and stored object, the seats of flow control are bound enough. */
const UNWEIGHED_BYTES = 16 * 1024;
/** A write of this weight takes several milliseconds. */
const BULKY_BYTES = 512 * 1024;

/** For `core.use`, and then `Exchange.readBody`. */
export const uploadGate =
  (core: Core) =>
  async (exchange: Exchange, bytes: number): Promise<unknown> =>
    reserve(core, exchange, 'transfer', bytes);

/** Undefined for a write that is too small to count. */
export function makeRoom(request: Request, body: Buffer | undefined): Promise<void> | undefined {
  const { resource, namespace, name } = request;
  const stored = name ? resource.collection.get(idOf(namespace, name)) : undefined;
  if ((body?.length ?? 0) + (stored?.size ?? 0) <= UNWEIGHED_BYTES) return undefined;
  return reserveFor(request, body);
}

async function reserveFor({ core, exchange, resource, namespace, name }: Request, body: Buffer | undefined): Promise<void> {
  if (isOverdue(exchange)) await nextTurn(exchange);
  const stored = resource.collection.get(idOf(namespace, name));
  const mayBeYaml = exchange.header('content-type')?.includes('yaml');
  // A patch has the object twice: as it was, and as it will be.
  const bytes = (body ? weigh(body, mayBeYaml) : 0) + (stored ? (exchange.method === 'PUT' ? 1 : 2) * weigh(stored.bytes) : 0);
  exchange.isBulky = bytes > BULKY_BYTES;
  const claim = await reserve(core, exchange, 'objects', bytes);
  // What a slow reader then holds is the reply alone.
  exchange.onAnswer(() => {
    exchange.onEnd(core.use(memoryBudget).transfer.seize(exchange.bytesSent, exchange.share).release);
    claim.release();
  });
}

/** For one of many deletions, which has room only for as long as it takes. The server's own wait for as long as they must. */
export async function withRoomToDelete<T>({ core, caller, resource, namespace, name }: Job, work: () => Promise<T>): Promise<T> {
  const entry = resource.collection.get(idOf(namespace, name));
  if (!entry || entry.size <= UNWEIGHED_BYTES) return work();
  if (isOverdue(caller)) await nextTurn(caller);
  const bytes = 2 * weigh(entry.bytes);
  caller.isBulky ||= bytes > BULKY_BYTES;
  const claim =
    caller instanceof Exchange ? await reserve(core, caller, 'objects', bytes) : core.use(memoryBudget).objects.claim(bytes);
  try {
    if (!claim.isGranted) await new Promise<void>((resolve) => Object.assign(claim, { onGranted: resolve }));
    return await work();
  } finally {
    claim.release();
  }
}
