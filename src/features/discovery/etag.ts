import { createHash } from 'node:crypto';
import type { Exchange } from '../../http/exchange.ts';

export const digestOf = (content: string | Buffer): string => createHash('sha256').update(content).digest('hex').toUpperCase();

/** Sets the reply's ETag, and answers 304 if the client has that version already. */
export function answerIfUnchanged(exchange: Exchange, hash: string): boolean {
  const etag = `"${hash}"`;
  exchange.setHeader('etag', etag);
  const isUnchanged = exchange.header('if-none-match')?.includes(etag) === true;
  if (isUnchanged) exchange.send(304, undefined, '');
  return isUnchanged;
}
