// Reading a user from request headers, as front proxies and impersonation send one.
import { getMember, setMember } from '../../base/json.ts';
import type { Exchange } from '../../http/exchange.ts';

/** Each occurrence of the header. Node reads header bytes as Latin-1, but clients send UTF-8. */
export function headerTexts(exchange: Exchange, name: string): string[] {
  return exchange.headerValues(name.trim().toLowerCase()).map((value) => Buffer.from(value, 'latin1').toString());
}

/** A key with a broken escape stays as it is, whole. */
function unescapeKey(key: string): string {
  try {
    return decodeURIComponent(key);
  } catch {
    return key;
  }
}

/** The headers whose names have one of the prefixes, by the rest of their names. */
export function extraFromHeaders(exchange: Exchange, prefixes: readonly string[]): Record<string, string[]> {
  const extra: Record<string, string[]> = {};
  for (const prefix of prefixes.map((given) => given.trim().toLowerCase())) {
    for (const name of Object.keys(exchange.headers).filter((header) => header.startsWith(prefix))) {
      const key = unescapeKey(name.slice(prefix.length));
      setMember(extra, key, [...(getMember(extra, key) ?? []), ...headerTexts(exchange, name)]);
    }
  }
  return extra;
}
