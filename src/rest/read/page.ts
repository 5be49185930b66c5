// Finds the entries of one list, at the revision that it asks for.

import type { Caller } from '../../base/caller.ts';
import { badRequest, expired } from '../../base/errors.ts';
import { BAD_CONTINUE } from '../../base/phrases/verbs.ts';
import { nextTurn, shouldYield } from '../../base/runtime/scheduler.ts';
import type { ListMeta } from '../../model/schema/types/meta-v1.ts';
import { readAll } from '../../storage/cache/cache.ts';
import { Entry, idOf } from '../../storage/cache/entry.ts';
import { CompactedError } from '../../storage/store.ts';
import { type ListOptions, parseRevision } from '../options.ts';
import type { Resource } from '../resource.ts';
import { buildIndexes, candidatesOf } from './candidates.ts';
import { ensureFreshness, waitForStorage } from './freshness.ts';
import type { Selection } from './selection.ts';

const TOKEN_VERSION = 'meta.k8s.io/v1';
const BASE64_URL = /^[-\w\r\n]+$/;
const UNCLEAN_PATH = /\/\/|.\/$|(^|\/)\.\.?(\/|$)/;
/** Looking at the time costs as much as matching an entry, so it is done once for this many. */
const ENTRIES_PER_CHECK = 32;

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

async function readPast(resource: Resource, namespace: string, revision: number, from: string, caller: Caller): Promise<Entry[]> {
  const { collection, cache } = resource;
  const cached = collection.rangeAt(revision, namespace, from);
  if (cached) {
    // The cache remembers for longer than the store, whose compaction is what ends a revision.
    const probe = { revision, limit: 1, signal: caller.signal };
    if (revision < cache.revision) await waitForStorage(caller, cache.store.range(`${collection.prefix}\0`, probe));
    return cached;
  }
  const prefix = collection.prefix + idOf(namespace, '');
  const options = { revision, from: from ? collection.prefix + from : undefined, signal: caller.signal };
  const { values } = await waitForStorage(caller, readAll(cache.store, prefix, options));
  return values.map(
    ({ key, value, revision: written, problem }) => new Entry(key.slice(collection.prefix.length), value, written, problem),
  );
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
): Promise<{ revision: number; candidates: Entry[] }> {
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
    return { revision: cache.revision, candidates: candidatesOf(resource, selection) };
  }
  const revision = exactRevision || cache.revision;
  const from = token ? idOf(selection.namespace, token.start) : '';
  try {
    return { revision, candidates: await readPast(resource, selection.namespace, revision, from, caller) };
  } catch (error) {
    throw error instanceof CompactedError ? tooOld(token) : error;
  }
}

/** The first `limit` candidates that match, and how many candidates that took. */
export async function filter(
  candidates: readonly Entry[],
  selection: Selection,
  limit: number,
  caller: Caller,
): Promise<{ entries: readonly Entry[]; seen: number }> {
  if (!selection.isFiltered) {
    const entries = limit < candidates.length ? candidates.slice(0, limit) : candidates;
    return { entries, seen: entries.length };
  }
  const entries: Entry[] = [];
  let seen = 0;
  while (seen < candidates.length && entries.length < limit) {
    const entry = candidates[seen++] as Entry;
    if (selection.matches(entry)) entries.push(entry);
    if (seen % ENTRIES_PER_CHECK === 0 && shouldYield()) await nextTurn(caller);
  }
  return { entries, seen };
}

export async function readPage(resource: Resource, selection: Selection, options: ListOptions, caller: Caller): Promise<Page> {
  const { revision, candidates } = await readCandidates(resource, selection, options, caller);
  // As on the real server, a list that may be stale is not paged.
  const isPaged = options.limit > 0 && (options.resourceVersion !== '0' || options.continue !== '');
  if (selection.needsContent) await resource.form.prefetch(candidates);
  const { entries, seen } = await filter(candidates, selection, isPaged ? options.limit : Infinity, caller);
  await resource.form.prefetch(entries);

  const metadata: ListMeta = { resourceVersion: String(revision) };
  const last = entries.at(-1);
  if (last && seen < candidates.length) {
    metadata.continue = encodeToken({ rv: revision, start: `${selection.namespace ? last.name : last.id}\0` });
    if (!selection.isFiltered) metadata.remainingItemCount = candidates.length - seen;
  }
  return { entries, metadata };
}
