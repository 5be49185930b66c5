// HTTPS_PROXY, HTTP_PROXY and NO_PROXY, with the meaning that they have for the real server.

import { contains, parseCidr, parseIp } from '../base/ip.ts';
import { urlOrNull } from '../base/url.ts';

const SCHEMES = ['http:', 'https:', 'socks5:', 'socks5h:'];

const variable = (name: string): string => process.env[name] || process.env[name.toLowerCase()] || '';

/** The error does not quote the text, which may hold a password. */
export function parseProxyUrl(text: string, source: string): URL {
  const url = urlOrNull(text.includes('://') ? text : `http://${text}`);
  if (url?.hostname && SCHEMES.includes(url.protocol)) return url;
  throw new Error(`${source} must be an http, https or socks5 URL, such as http://proxy.example.com:3128`);
}

function isLoopback(host: string): boolean {
  const ip = parseIp(host);
  return ip ? (ip.family === 'IPv4' ? ip.value >> 24n === 127n : ip.value === 1n) : host === 'localhost';
}

/** An entry is `*`, a range, or an address or domain with an optional port. A leading dot means subdomains only. */
function isExempt(entry: string, host: string, port: number): boolean {
  if (entry === '*') return true;
  const ip = parseIp(host);
  const range = parseCidr(entry);
  if (range) return ip !== undefined && contains(range, ip);
  const [, bracketed, bare, onlyPort] = /^(?:\[(.*)\]|([^:]*)):(\d*)$/.exec(entry) ?? [];
  const name = bracketed ?? bare ?? entry;
  if (!name || (onlyPort && Number(onlyPort) !== port)) return false;
  const exempt = parseIp(name);
  if (exempt || ip) return exempt?.family === ip?.family && exempt?.value === ip?.value;
  const domain = name.replace(/^\*\./, '.');
  return domain.startsWith('.') ? host.endsWith(domain) : host === domain || host.endsWith(`.${domain}`);
}

/** The proxy through which a destination is reached, if any. */
export function proxyFor({ isSecure, host, port }: { isSecure: boolean; host: string; port: number }): URL | undefined {
  const source = isSecure ? 'HTTPS_PROXY' : 'HTTP_PROXY';
  const proxy = variable(source);
  const name = host.toLowerCase();
  if (!proxy || isLoopback(name)) return undefined;
  const entries = variable('NO_PROXY').toLowerCase().split(',');
  return entries.some((entry) => isExempt(entry.trim(), name, port)) ? undefined : parseProxyUrl(proxy, source);
}
