// A request to another server and its reply, the same over either version of HTTP.
import type { IncomingHttpHeaders, OutgoingHttpHeaders } from 'node:http';
import type { Duplex, Readable } from 'node:stream';

export interface OutgoingRequest {
  readonly method: string;
  /** With its query, escaped. */
  readonly path: string;
  /** Names are in lower case. With `upgrade` among them the request has no body. */
  readonly headers?: OutgoingHttpHeaders;
  readonly body?: Readable | string;
  /** Ends the request, and the reading of its reply. */
  readonly signal: AbortSignal;
}

export interface Reply {
  readonly status: number;
  readonly headers: IncomingHttpHeaders;
  /** Fails if the reply is broken off. */
  readonly body: Readable;
  /** Set when the other side has switched protocols. */
  readonly upgrade?: { readonly socket: Duplex; readonly rawHeaders: readonly string[] };
}

/** Whether a request may be sent again when the connection that it took turns out to have been closed. */
export const isRepeatable = ({ method, body }: OutgoingRequest): boolean =>
  typeof body === 'string' || (method === 'GET' && body === undefined);

export const isRedirect = ({ status, headers }: Pick<Reply, 'status' | 'headers'>): boolean =>
  status >= 300 && status < 400 && headers.location !== undefined;

/** The start of a reply's body. The rest is not read. */
export async function readStart(body: Readable, maxBytes: number): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let length = 0;
  for await (const chunk of body) {
    chunks.push(chunk);
    length += chunk.length;
    if (length >= maxBytes) break;
  }
  return Buffer.concat(chunks).subarray(0, maxBytes);
}
