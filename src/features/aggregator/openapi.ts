// Asks an extension server for its OpenAPI documents. It need not have any.

import { getMember, isObject, type JsonObject } from '../../base/json.ts';
import type { Answer } from '../../http/client/call.ts';
import { encodeDefinitions, encodePaths } from '../../model/codec/gnostic.ts';
import { parseJson, stringifyJson } from '../../model/codec/json.ts';
import type { RemoteApi } from '../discovery/directory.ts';
import { digestOf } from '../discovery/etag.ts';
import { type Connection, OPENAPI_READER } from './connection.ts';

type OpenApiV2 = RemoteApi['openApiV2'];

function documentOf({ status, body }: Answer): JsonObject {
  if (status !== 200) throw new Error(`it answered ${status}`);
  const document = parseJson(body);
  if (!isObject(document)) throw new Error('its reply is not a JSON object');
  return document;
}

const membersOf = (document: JsonObject, name: string): JsonObject => (isObject(document[name]) ? document[name] : {});

/** Gives `known` itself when the document has not changed. */
export async function fetchOpenApiV2(connection: Connection, known: OpenApiV2): Promise<OpenApiV2> {
  const reply = await connection.get('/openapi/v2', OPENAPI_READER, {
    headers: known?.etag ? { 'if-none-match': known.etag } : {},
  });
  if (reply.status === 404) return undefined;
  const hash = digestOf(reply.body);
  if (reply.status === 304 || hash === known?.hash) return known;
  const document = documentOf(reply);
  // One that cannot be written must fail here, and not later in the document that all groups share.
  stringifyJson(document);
  encodePaths(membersOf(document, 'paths'));
  encodeDefinitions(membersOf(document, 'definitions'));
  return { hash, etag: reply.headers.etag, document };
}

/** The hash in its link to the document of the group version, if it has one. Null when it has no index either. */
export async function fetchOpenApiV3Hash(connection: Connection): Promise<string | null | undefined> {
  const reply = await connection.get('/openapi/v3', OPENAPI_READER);
  if (reply.status === 404) return null;
  const entry = getMember(membersOf(documentOf(reply), 'paths'), connection.root.slice(1));
  if (!isObject(entry)) return undefined;
  return new URLSearchParams(String(entry.serverRelativeURL).split('?')[1]).get('hash') ?? '';
}
