// The path and query of a request, read once and as Go reads them.
import { unescape as percentDecode } from 'node:querystring';

export interface Target {
  /** The path and query as they were sent, without the scheme and host of an absolute target. */
  readonly text: string;
  /** Decoded. */
  readonly path: string;
  readonly query: URLSearchParams;
  /** The parameters that cannot be read, and so are not in `query`. */
  readonly unreadable: readonly string[];
  readonly isMalformed: boolean;
}

const ORIGIN = /^[a-z][a-z\d+.-]*:\/\/[^/?]*/i;
const BAD_ESCAPE = /%(?![\da-f]{2})/i;
/** Some proxies take a semicolon for a separator and others do not, so Go refuses to choose. */
const UNREADABLE = /;|%(?![\da-f]{2})/i;
const NOT_PLAIN = /[%\x80-\xff]/;
const NONE: readonly string[] = [];

/** Each character of a target stands for one byte. */
const escapeBytes = (text: string): string => text.replace(/[\x80-\xff]/g, (byte) => `%${byte.charCodeAt(0).toString(16)}`);

export function readTarget(sent: string): Target {
  const text = sent[0] === '/' ? sent : sent.replace(ORIGIN, '');
  const mark = text.indexOf('?');
  const rawPath = mark < 0 ? text : text.slice(0, mark);
  const isPlain = !NOT_PLAIN.test(text);
  const path = isPlain ? rawPath : percentDecode(escapeBytes(rawPath));
  const isMalformed = (text === sent && text[0] !== '/' && text !== '*') || (!isPlain && BAD_ESCAPE.test(rawPath));
  if (mark < 0) return { text, path, query: new URLSearchParams(), unreadable: NONE, isMalformed };

  const search = isPlain ? text.slice(mark) : escapeBytes(text.slice(mark));
  if (!UNREADABLE.test(search)) return { text, path, query: new URLSearchParams(search), unreadable: NONE, isMalformed };
  const pairs = search.slice(1).split('&');
  const query = new URLSearchParams(`?${pairs.filter((pair) => !UNREADABLE.test(pair)).join('&')}`);
  return { text, path, query, unreadable: pairs.filter((pair) => UNREADABLE.test(pair)), isMalformed };
}
