// Finds the entries of one list, at the revision that it asks for.

import type { Caller } from '../../base/caller.ts';
import { badRequest, expired } from '../../base/errors.ts';
import { BAD_CONTINUE } from '../../base/phrases/verbs.ts';
import { isOverdue, nextTurn, shouldYield } from '../../base/runtime/scheduler.ts';
import type { ListMeta } from '../../model/schema/types/meta-v1.ts';
import { type Entry, idOf } from '../../storage/cache/entry.ts';
import { Cursor, type Snapshot } from '../../storage/cache/snapshot.ts';
import { CompactedError } from '../../storage/store.ts';
import { type ListOptions, parseRevision } from '../options.ts';
import type { Resource } from '../resource.ts';
import { buildIndexes, candidatesOf } from './candidates.ts';
import { ensureFreshness, waitForStorage } from './freshness.ts';
import type { Selection } from './selection.ts';

const TOKEN_VERSION = 'meta.k8s.io/v1';
const BASE64_URL = /^[-\w\r\n]+$/;
const UNCLEAN_PATH = /\/\/|.\/$|(^|\/)\.\.?(\/|$)/;
/** Looking at the time costs as much as matching an entry, so it is done once for this many bytes of them. */
const BYTES_PER_CHECK = 32 * 1024;
const BATCH_LENGTH = 500;

export interface Page {
  readonly entries: readonly Entry[];
  readonly metadata: ListMeta;
}

/** A continue token, in kube-apiserver's format, so that either server can finish the other's list. */
interface Token {
  /** Negative to go on in the present. */
  readonly rv: number;
  /** The next key, without the part that the list's URL fixes. */
  readonly start: string;
}

const encodeToken = (token: Token): string => Buffer.from(JSON.stringify({ v: TOKEN_VERSION, ...token })).toString('base64url');

function decodeToken(text: string): Token {
  try {
    const { v, rv, start } = JSON.parse(Buffer.from(text, 'base64url').toString());
    const isClean = typeof start === 'string' && start !== '' && !UNCLEAN_PATH.test(start) && BASE64_URL.test(text);
    if (v === TOKEN_VERSION && Number.isSafeInteger(rv) && rv !== 0 && isClean) {
      return { rv, start: start.replace(/^\//, '') };
    }
  } catch {
    // Refused below.
  }
  throw badRequest(`invalid continue token: ${BAD_CONTINUE}: pass on the one from the previous page unchanged`);
}

async function readPast({ collection, cache }: Resource, revision: number, caller: Caller): Promise<Snapshot> {
  // The cache may remember for longer than the store, whose compaction is what ends a revision.
  if (revision < cache.revision) await cache.store.history(collection.prefix, revision, revision);
  return collection.snapshotAt(revision, cache.revision, caller);
}

function tooOld(token: Token | undefined): Error {
  if (!token) return expired('The resourceVersion for the provided list is too old.');
  const error = expired(
    'The provided continue parameter is too old to display a consistent list result. ' +
      "List again from the start, or use this reply's token to get the rest as it is now.",
  );
  return Object.assign(error, { metadata: { continue: encodeToken({ rv: -1, start: token.start }) } });
}

async function readCandidates(
  resource: Resource,
  selection: Selection,
  options: ListOptions,
  caller: Caller,
): Promise<{ revision: number; candidates: Cursor; snapshot: Snapshot | undefined }> {
  const { resourceVersion, resourceVersionMatch: match } = options;
  const { cache } = resource;
  const token = options.continue ? decodeToken(options.continue) : undefined;
  if (token && parseRevision(resourceVersion) > 0)
    throw badRequest('specifying resource version is not allowed when using continue');
  const isExact = match === 'Exact' || (!match && options.limit > 0);
  const exactRevision = token ? Math.max(token.rv, 0) : Number(isExact) * parseRevision(resourceVersion);

  await ensureFreshness(cache, token ? String(exactRevision || '') : resourceVersion, caller);
  if (!token && exactRevision === 0) {
    await buildIndexes(resource, selection);
    if (isOverdue()) await nextTurn(caller);
    const snapshot = options.limit > 0 ? resource.collection.snapshot() : undefined;
    return { revision: cache.revision, candidates: candidatesOf(resource, selection), snapshot };
  }
  const revision = exactRevision || cache.revision;
  const from = token ? idOf(selection.namespace, token.start) : '';
  try {
    const snapshot = await waitForStorage(caller, readPast(resource, revision, caller));
    return { revision, candidates: Cursor.within(snapshot, selection.namespace, from), snapshot };
  } catch (error) {
    throw error instanceof CompactedError ? tooOld(token) : error;
  }
}

/** The first `limit` candidates that match, and how many candidates are left after them. */
export async function filter(
  { form, kind }: Resource,
  candidates: Cursor,
  selection: Selection,
  limit: number,
  caller: Caller,
): Promise<{ entries: readonly Entry[]; left: number }> {
  if (!selection.isFiltered) return { entries: candidates.take(limit), left: candidates.remaining };
  const entries: Entry[] = [];
  const needsConversion = selection.needsContent && kind.storage?.isRemote;
  for (let bytes = 0; candidates.remaining > 0; ) {
    const batch = candidates.take(BATCH_LENGTH);
    if (needsConversion) await form.prefetch(batch);
    for (let at = 0; at < batch.length; at++) {
      const entry = batch[at] as Entry;
      if (selection.matches(entry) && entries.push(entry) === limit)
        return { entries, left: candidates.remaining + batch.length - at - 1 };
      bytes += entry.size;
      if (bytes < BYTES_PER_CHECK) continue;
      bytes = 0;
      if (shouldYield()) await nextTurn(caller);
    }
  }
  return { entries, left: 0 };
}

export async function readPage(resource: Resource, selection: Selection, options: ListOptions, caller: Caller): Promise<Page> {
  // As on the real server, a list that may be stale is not paged.
  const isPaged = options.limit > 0 && (options.resourceVersion !== '0' || options.continue !== '');
  const { revision, candidates, snapshot } = await readCandidates(resource, selection, options, caller);
  const { entries, left } = await filter(resource, candidates, selection, isPaged ? options.limit : Infinity, caller);
  await resource.form.prefetch(entries);

  const metadata: ListMeta = { resourceVersion: String(revision) };
  const last = entries.at(-1);
  if (last && left > 0) {
    if (snapshot) resource.collection.kept.keep(revision, snapshot);
    metadata.continue = encodeToken({ rv: revision, start: `${selection.namespace ? last.name : last.id}\0` });
    if (!selection.isFiltered) metadata.remainingItemCount = left;
  }
  return { entries, metadata };
}
