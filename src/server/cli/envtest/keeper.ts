// The server's side of the folder's `etcd`, which keeps its objects from one start to the next.
import { type IncomingMessage, request } from 'node:http';
import { buffer } from 'node:stream/consumers';
import { deserialize, serialize } from 'node:v8';
import { ConfigurationError } from '../../../base/errors.ts';
import type { Contents } from '../../library/stores.ts';
import type { Options } from './options.ts';

/** The reply stays open for as long as its server runs. Until it closes, others get 409. */
export const TURN_PATH = '/pinnace/turn';
export const CONTENTS_PATH = '/pinnace/contents';
export const OPTIONS_HEADER = 'pinnace-options';

export interface Keeper {
  /** Those of the `pinnace envtest` that wrote its folder. */
  readonly options: Options;
  /** What the last server left. */
  readonly contents: Contents | undefined;
  keep(contents: Contents): Promise<void>;
}

function call(method: string, url: URL, body?: Buffer): Promise<IncomingMessage> {
  // The listener for errors stays, since the connection may also break after the reply has begun.
  return new Promise((resolve, reject) => request(url, { method, agent: false }, resolve).on('error', reject).end(body));
}

/** Resolves to nothing when the servers are a real etcd. */
export async function findKeeper([server, ...others]: readonly string[]): Promise<Keeper | undefined> {
  if (!server?.startsWith('http://') || others.length > 0 || !URL.canParse(server)) return undefined;
  // The store has better words for an etcd that cannot be reached.
  const turn = await call('GET', new URL(TURN_PATH, server)).catch(() => undefined);
  if (turn?.statusCode === 409) {
    throw new ConfigurationError('another server uses these --etcd-servers. To share one, name a real etcd in TEST_ASSET_ETCD');
  }
  const options = turn?.headers[OPTIONS_HEADER];
  if (typeof options !== 'string') return void turn?.destroy();
  const url = new URL(CONTENTS_PATH, server);
  const kept = await buffer(await call('GET', url));
  return {
    options: JSON.parse(options),
    contents: kept.length > 0 ? deserialize(kept) : undefined,
    keep: async (contents) => void (await call('PUT', url, serialize(contents))).resume(),
  };
}
