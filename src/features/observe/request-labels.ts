// How metrics and logs name a request. These words differ from the verbs of authorization.
import type { Exchange } from '../../http/exchange.ts';

const METHODS = new Set(['GET', 'POST', 'PUT', 'PATCH', 'DELETE', 'HEAD', 'OPTIONS']);
const CONNECTING = new Set(['exec', 'attach', 'portforward', 'proxy', 'log']);

export function verbOf(exchange: Exchange): string {
  const { info, method } = exchange;
  if (info.isLongRunning && CONNECTING.has(info.subresource)) return 'CONNECT';
  if (info.isResource && info.verb === 'list') return 'LIST';
  if (info.isResource && info.verb === 'watch') return 'WATCH';
  if (method === 'PATCH' && exchange.header('content-type')?.startsWith('application/apply-patch+')) return 'APPLY';
  return METHODS.has(method) ? method : 'other';
}

export function scopeOf({ info }: Exchange): string {
  if (!info.isResource) return '';
  if (info.name || info.verb === 'create') return 'resource';
  return info.namespace ? 'namespace' : 'cluster';
}
