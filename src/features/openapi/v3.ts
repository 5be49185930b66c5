// /openapi/v3: an index, and a document for each group version. A link holds its document's hash, so clients keep it for good.

import type { JsonObject } from '../../base/json.ts';
import { nextTurn, shouldYield } from '../../base/runtime/scheduler.ts';
import { covers, JSON_TYPE, parseAccept } from '../../http/accept.ts';
import type { Exchange } from '../../http/exchange.ts';
import { stringifyJson } from '../../model/codec/json.ts';
import type { Resource } from '../../rest/resource.ts';
import type { Listing, RemoteApi } from '../discovery/directory.ts';
import { answerIfUnchanged } from '../discovery/etag.ts';
import { BEARER_TOKEN, Document, joinJson, membersOf } from './document.ts';
import { discoveryOperation } from './operations.ts';
import { printPaths } from './paths.ts';
import { discoveryPaths, type Sources } from './sources.ts';
import { upgradeDocument } from './upgrade.ts';

const ROOT = '/openapi/v3';
const YEAR_MS = 365 * 24 * 3600 * 1000;
const CUSTOM_INFO = { title: 'Kubernetes CRD Swagger', version: 'v0.1.0' };

interface Entry {
  readonly resources: readonly Resource[];
  /** A built-in path is also a discovery path. */
  readonly isBuiltin: boolean;
  readonly remote?: RemoteApi['openApiV3'];
  /** What an extension server has instead. */
  readonly older?: RemoteApi['openApiV2'];
}

/** The documents that exist, by their path below the root. */
function entriesOf(listing: Listing): Map<string, Entry> {
  const entries = new Map<string, Entry>(discoveryPaths(listing).map((path) => [path, { resources: [], isBuiltin: true }]));
  for (const { group, apiVersion, resources, remote } of listing.versions.values()) {
    const path = `${group ? 'apis' : 'api'}/${apiVersion}`;
    const older = remote?.hasOnlyV2 ? remote.openApiV2 : undefined;
    if (resources.length > 0 || remote?.openApiV3 || older)
      entries.set(path, { resources, isBuiltin: entries.has(path), remote: remote?.openApiV3, older });
  }
  return entries;
}

const linkTo = (path: string, hash: string): string => `${ROOT}/${path}?hash=${encodeURIComponent(hash)}`;

async function build(path: string, { resources, isBuiltin, older }: Entry, listing: Listing, sources: Sources): Promise<Buffer> {
  if (older) return Buffer.from(stringifyJson(upgradeDocument(older.document)));
  const discovery = isBuiltin ? [discoveryOperation(path)] : [];
  const paths = [membersOf(printPaths(discovery, 'v3', sources.features))];
  const schemas = [membersOf(await sources.builtinDefinitions(resources, discovery, 'v3', listing))];
  for (const resource of resources) {
    if (shouldYield()) await nextTurn();
    const part = await sources.resourcePart(resource, 'v3');
    paths.push(membersOf(part.paths));
    schemas.push(membersOf(part.definitions));
  }
  const head = `{"openapi":"3.0.0","info":${stringifyJson(isBuiltin ? sources.info : CUSTOM_INFO)},"paths":{`;
  const security = isBuiltin ? `,"securitySchemes":${stringifyJson(BEARER_TOKEN)}` : '';
  return joinJson(head, paths, '},"components":{"schemas":{', schemas, `}${security}}}`);
}

export function createV3Handler(sources: Sources): (exchange: Exchange, listing: Listing) => Promise<void> {
  const documents = new Map<string, Document>();
  const hashOf = (path: string, { resources, older }: Entry): Promise<string> =>
    sources.hash(resources, older ? [path, older.hash] : [path]);

  async function sendIndex(exchange: Exchange, entries: Map<string, Entry>): Promise<void> {
    const paths: JsonObject = {};
    for (const [path, entry] of entries)
      paths[path] = { serverRelativeURL: linkTo(path, entry.remote?.hash ?? (await hashOf(path, entry))) };
    // The real server does not call this one JSON.
    exchange.send(200, 'text/plain; charset=utf-8', stringifyJson({ paths }));
  }

  async function sendDocument(exchange: Exchange, path: string, entry: Entry, listing: Listing): Promise<void> {
    exchange.setHeader('vary', 'Accept');
    if (!parseAccept(exchange.header('accept')).some((offer) => covers(offer, JSON_TYPE)))
      return exchange.send(406, undefined, '');
    const hash = await hashOf(path, entry);
    const asked = exchange.query.get('hash');
    if (asked && asked !== hash) {
      exchange.setHeader('location', linkTo(path, hash));
      return exchange.send(301, JSON_TYPE, '');
    }
    if (asked) {
      exchange.setHeader('cache-control', 'public, immutable');
      exchange.setHeader('expires', new Date(exchange.receivedAt + YEAR_MS).toUTCString());
    }
    if (answerIfUnchanged(exchange, hash)) return;
    const known = documents.get(path);
    const document = known?.hash === hash ? known : new Document(hash, () => build(path, entry, listing, sources));
    documents.set(path, document);
    await document.send(exchange, JSON_TYPE);
  }

  return async (exchange, listing) => {
    const entries = entriesOf(listing);
    for (const path of documents.keys()) if (!entries.has(path)) documents.delete(path);
    if (exchange.path === ROOT) return sendIndex(exchange, entries);
    const path = exchange.path.slice(ROOT.length + 1);
    const entry = entries.get(path);
    if (!entry) return exchange.send(404, undefined, '');
    return entry.remote ? entry.remote.serve(exchange) : sendDocument(exchange, path, entry, listing);
  };
}
