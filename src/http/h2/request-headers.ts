// From the fields of a header block to the headers of a request, by the rules of RFC 9113, section 8.
import type { IncomingHttpHeaders } from 'node:http';
import type { HeaderField } from './hpack.ts';

const PSEUDO = new Set([':method', ':path', ':scheme', ':authority']);
const OF_HTTP1 = new Set(['connection', 'keep-alive', 'proxy-connection', 'transfer-encoding', 'upgrade']);
/** Of these the first counts. */
const SINGLE = new Set(['audit-id', 'authorization', 'content-type', 'host', 'user-agent']);
const METHOD = /^[\w!#$%&'*+.^`|~-]+$/;
const PATH = /^(\/[^\t ]*|\*)$/;
/** Inherits nothing, so that no name finds a value. Unlike one with no prototype, an object made from it stays fast. */
const NO_HEADERS: object = Object.create(null);

/** Undefined for a malformed request. */
export function requestHeadersOf(fields: readonly HeaderField[]): IncomingHttpHeaders | undefined {
  const headers: Record<string, string> = Object.create(NO_HEADERS);
  let isPastPseudo = false;
  for (const { name, value, isWellFormed } of fields) {
    const earlier = headers[name];
    const isPseudo = name[0] === ':';
    if (!isWellFormed || (isPseudo ? isPastPseudo || earlier !== undefined || !PSEUDO.has(name) : OF_HTTP1.has(name)))
      return undefined;
    isPastPseudo = !isPseudo;
    if (earlier === undefined) headers[name] = value;
    else if (!SINGLE.has(name)) headers[name] = earlier + (name === 'cookie' ? '; ' : ', ') + value;
  }
  const {
    ':method': method = '',
    ':path': path = '',
    ':scheme': scheme,
    'content-length': length = '0',
    te = 'trailers',
  } = headers;
  return METHOD.test(method) && PATH.test(path) && scheme && /^\d{1,15}$/.test(length) && te === 'trailers' ? headers : undefined;
}
