// A whole call of a JSON service: its redirects are followed, its requests to wait are honoured, and its reply is read.
import type { IncomingHttpHeaders, OutgoingHttpHeaders } from 'node:http';
import { posix } from 'node:path';
import { unescape as percentDecode } from 'node:querystring';
import { type Clock, pause } from '../../base/runtime/clock.ts';
import { escapePath } from '../../base/url.ts';
import { gitVersion } from '../../model/release/version.ts';
import type { Client } from './client.ts';
import { type Address, destinationOf } from './destination.ts';
import { isRedirect, type Reply, readStart } from './message.ts';

const MAX_REPLY_BYTES = 3 * 1024 * 1024;
const MAX_REDIRECTS = 10;
const MAX_RETRIES = 10;

/** Receivers know the real server by how this begins. */
export const USER_AGENT = `kube-apiserver/${gitVersion()}`;

/** A service at a URL. Whatever else is given here holds for that URL's origin alone, and not after a redirect to another. */
export interface Target {
  readonly url: URL;
  readonly address?: Address;
  readonly serverName?: string;
  /** The Authorization header. It is never sent without TLS. */
  authorization?(): string | undefined;
}

export interface Call {
  /** Posted if it is given. Otherwise the call is a GET. */
  readonly json?: string;
  readonly headers?: OutgoingHttpHeaders;
  readonly maxBytes?: number;
  readonly signal: AbortSignal;
  /** With a clock, a reply of 429 or 5xx that has Retry-After is waited out. */
  readonly clock?: Clock;
}

export interface Answer {
  readonly status: number;
  readonly headers: IncomingHttpHeaders;
  readonly body: Buffer;
}

/** A webhook's URL as the real server calls it: with no doubled slash, and none at the end. */
export function withCleanPath(url: URL): URL {
  const clean = new URL(url);
  clean.pathname = escapePath(posix.resolve('/', percentDecode(url.pathname)));
  return clean;
}

function ask(client: Client, target: Target, url: URL, { json, headers, signal }: Call): Promise<Reply> {
  const { address, serverName, authorization: credential } = url.origin === target.url.origin ? target : ({} as Target);
  const authorization = url.protocol === 'https:' && credential?.();
  const all = {
    accept: 'application/json',
    'user-agent': USER_AGENT,
    ...(json && { 'content-type': 'application/json', 'content-length': Buffer.byteLength(json) }),
    ...(authorization && { authorization }),
    ...headers,
  };
  const request = { method: json ? 'POST' : 'GET', path: url.pathname + url.search, headers: all, body: json, signal };
  return client.send({ ...destinationOf(url), address, serverName }, request);
}

export async function readAnswer({ status, headers, body }: Reply, maxBytes = MAX_REPLY_BYTES): Promise<Answer> {
  const bytes = await readStart(body, maxBytes + 1);
  if (bytes.length > maxBytes) throw new Error(`the reply is larger than ${maxBytes} bytes`);
  return { status, headers, body: bytes };
}

async function follow(client: Client, target: Target, options: Call): Promise<Answer> {
  let { url } = target;
  for (let redirects = 0; ; redirects++) {
    const answer = await readAnswer(await ask(client, target, url, options), options.maxBytes);
    // The other redirects turn a post into a GET, whose success would not mean that the body had arrived.
    const followed = options.json ? [307, 308] : [301, 302, 303, 307, 308];
    if (!isRedirect(answer) || !followed.includes(answer.status)) return answer;
    if (redirects === MAX_REDIRECTS - 1) throw new Error(`stopped after ${MAX_REDIRECTS} redirects`);
    url = new URL(answer.headers.location ?? '', url);
    if (!/^https?:$/.test(url.protocol)) throw new Error('it redirected to a URL that is neither http nor https');
  }
}

export const isPassingFailure = (status: number): boolean => status === 429 || status >= 500;

/** Resolves to the last reply, whatever its status. Rejects when none comes. */
export async function call(client: Client, target: Target, options: Call): Promise<Answer> {
  const { clock, signal } = options;
  for (let retries = 0; ; retries++) {
    signal.throwIfAborted();
    const answer = await follow(client, target, options);
    const seconds = answer.headers['retry-after'] ?? '';
    if (!clock || retries === MAX_RETRIES || !isPassingFailure(answer.status) || !/^\d+$/.test(seconds)) return answer;
    if (Number(seconds) > 0 && !signal.aborted) await pause(clock, Number(seconds) * 1000, signal);
  }
}
