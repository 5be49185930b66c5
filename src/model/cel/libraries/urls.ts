import { INVALID_URI } from '../../../base/phrases/custom-resources.ts';
import { isRequestUrl, parseUrl, type UrlParts } from '../../../base/url.ts';
import { excerpt } from '../../codec/decode-error.ts';
import { fail } from '../errors.ts';
import { BOOL, listOf, mapOf, namedType, STRING } from '../types.ts';
import { ValueList, ValueMap } from '../values/collections.ts';
import { Boxed, type Value } from '../values/value.ts';
import { func, method, type Overload, SCANS_AND_KEEPS_SIZE } from './overload.ts';

const URL_TYPE = namedType<Url>('kubernetes.URL');

class Url extends Boxed {
  readonly typeName: string = URL_TYPE.name;

  constructor(readonly parts: UrlParts) {
    super();
  }

  equals(other: Value): boolean {
    return other instanceof Url && JSON.stringify(other.parts) === JSON.stringify(this.parts);
  }
}

/** The bytes that the text stands for, one character each. */
function unescapeBytes(text: string): string {
  return Buffer.from(text)
    .toString('latin1')
    .replace(/%([\da-f]{2})/gi, (_all, hex) => String.fromCharCode(Number.parseInt(hex, 16)));
}

const unescapeText = (text: string): string => Buffer.from(unescapeBytes(text), 'latin1').toString();

/** A path that is already well escaped stays as it was written. */
function escapedPath(path: string): string {
  if (!/[^\w.~!$&'()*+,;=:@/[\]%-]/.test(path)) return path;
  return unescapeBytes(path).replace(
    /[^\w.~$&+,;=:@/-]/g,
    (byte) => `%${byte.charCodeAt(0).toString(16).toUpperCase().padStart(2, '0')}`,
  );
}

function hostAndPort({ host }: UrlParts): [string, string] {
  const port = /:(\d*)$/.exec(host);
  const name = unescapeText(host.slice(0, port?.index));
  return [name.startsWith('[') ? name.slice(1, -1) : name, port?.[1] ?? ''];
}

/** Pairs with a semicolon or a broken escape are left out. */
function queryOf({ query }: UrlParts): ValueMap {
  const pairs = query.split('&').filter((pair) => !/;|%(?![\da-f]{2})/i.test(pair));
  const groups = new Map<string, string[]>();
  for (const [key, value] of new URLSearchParams(`&${pairs.join('&')}`)) {
    if (!groups.get(key)?.push(value)) groups.set(key, [value]);
  }
  const map = new ValueMap();
  for (const [key, values] of groups) map.set(key, new ValueList(values));
  return map;
}

function toUrl(text: string): Url {
  return new Url(
    (isRequestUrl(text) && parseUrl(text)) ||
      fail(`URL parse error during conversion from string: parse ${excerpt(text)}: ${INVALID_URI}`),
  );
}

export const urls: Overload[] = [
  func('url', [STRING], URL_TYPE, toUrl, SCANS_AND_KEEPS_SIZE),
  func('isURL', [STRING], BOOL, isRequestUrl),
  method('getScheme', [URL_TYPE], STRING, ({ parts }) => parts.scheme),
  method('getHost', [URL_TYPE], STRING, ({ parts }) => unescapeText(parts.host)),
  method('getHostname', [URL_TYPE], STRING, ({ parts }) => hostAndPort(parts)[0]),
  method('getPort', [URL_TYPE], STRING, ({ parts }) => hostAndPort(parts)[1]),
  method('getEscapedPath', [URL_TYPE], STRING, ({ parts }) => escapedPath(parts.path)),
  method('getQuery', [URL_TYPE], mapOf(STRING, listOf(STRING)), ({ parts }) => queryOf(parts)),
];
