// URLs as Go reads them. JavaScript's `URL` repairs and normalises, so it accepts other texts and gives other parts.
import { isIP } from 'node:net';
import { parseIp } from './ip.ts';

/** The parts as they were written, but for the scheme, which is in lower case. */
export interface UrlParts {
  readonly scheme: string;
  readonly user: string | undefined;
  /** With its port and brackets. */
  readonly host: string;
  readonly path: string;
  readonly query: string;
  readonly fragment: string;
}

const SCHEME = /^([a-z][a-z\d+.-]*):/i;
const BAD_ESCAPE = /%(?![\da-f]{2})/i;
const BAD_IN_USER = /[^\w.:~!$&'()*+,;=%@-]/;
const BAD_IN_HOST = /[ #/?@\\^`{|}]|%(?![89a-f][\da-f]|25)/i;

function cut(text: string, separator: string): [string, string] {
  const position = text.indexOf(separator);
  return position < 0 ? [text, ''] : [text.slice(0, position), text.slice(position + 1)];
}

function isHost(host: string): boolean {
  if (BAD_IN_HOST.test(host)) return false;
  if (!host.startsWith('[')) return !host.includes(':') || /:\d*$/.test(host);
  const [, address = ''] = /^\[([^\]%]*)(?:%25[^\]]+)?\](?::\d*)?$/.exec(host) ?? [];
  return address.includes(':') && parseIp(address) !== undefined;
}

function parse(text: string, fragment: string, isRequest: boolean): UrlParts | undefined {
  if (/[^ -~\x80-\uffff]/.test(text) || BAD_ESCAPE.test(fragment)) return undefined;
  const [prefix = '', scheme = ''] = SCHEME.exec(text) ?? [];
  const [rest, query] = cut(text.slice(prefix.length), '?');
  const parts = { scheme: scheme.toLowerCase(), user: undefined, host: '', path: rest, query, fragment };
  if (!rest.startsWith('/') && text !== '*') {
    if (scheme) return { ...parts, path: '' };
    if (isRequest || cut(rest, '/')[0].includes(':')) return undefined;
  }
  if (BAD_ESCAPE.test(rest)) return undefined;
  if (!rest.startsWith('//') || (!scheme && (isRequest || rest.startsWith('///')))) return parts;
  const [authority] = cut(rest.slice(2), '/');
  const at = authority.lastIndexOf('@');
  const user = at < 0 ? undefined : authority.slice(0, at);
  const host = authority.slice(at + 1);
  return isHost(host) && !BAD_IN_USER.test(user ?? '')
    ? { ...parts, user, host, path: rest.slice(2 + authority.length) }
    : undefined;
}

/** Any URL, relative ones too. */
export function parseUrl(text: string): UrlParts | undefined {
  return parse(...cut(text, '#'), false);
}

/** An absolute URL, or an absolute path. */
export function isRequestUrl(text: string): boolean {
  return parse(text, '', true) !== undefined;
}

export const hostAndPort = (host: string, port: number): string => `${isIP(host) === 6 ? `[${host}]` : host}:${port}`;

/** Escapes no more than a path must, as servers that match on `:` or `@` expect. */
export const escapePath = (path: string): string => encodeURI(path).replaceAll('?', '%3F').replaceAll('#', '%23');

/** As `URL.parse`, which Node 22.0 lacks. */
export const urlOrNull = (text: string): URL | null => (URL.canParse(text) ? new URL(text) : null);
