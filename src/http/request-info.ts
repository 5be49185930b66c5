// What a request is about, read from its method and URL alone. Authorization, flow control and routing all start here.
import { parseFieldSelector } from '../api/selectors.ts';

export interface RequestInfo {
  readonly isResource: boolean;
  /** An API verb such as `list` for a resource, and the method in lower case for any other path. */
  readonly verb: string;
  readonly path: string;
  readonly group: string;
  readonly version: string;
  readonly resource: string;
  readonly subresource: string;
  readonly namespace: string;
  /** For a list or watch, the name that its field selector asks for. */
  readonly name: string;
  /** The path from the resource on: resource, name, subresource, and any more. */
  readonly parts: readonly string[];
  /** Whether it has no time limit. */
  readonly isLongRunning: boolean;
}

const VERBS = new Map([
  ['GET', 'get'],
  ['HEAD', 'get'],
  ['POST', 'create'],
  ['PUT', 'update'],
  ['PATCH', 'patch'],
  ['DELETE', 'delete'],
]);
const STREAMING_SUBRESOURCES = new Set(['attach', 'exec', 'log', 'portforward', 'proxy']);

/** Any value of a boolean parameter but `false` and `0` is true. */
export function isSet(query: URLSearchParams, name: string): boolean {
  const value = query.get(name);
  return value !== null && value !== '0' && value.toLowerCase() !== 'false';
}

function selectedName(query: URLSearchParams): string {
  const selector = query.get('fieldSelector');
  if (!selector?.includes('metadata.name')) return '';
  try {
    const name = parseFieldSelector(selector).find(({ field, isEqual }) => isEqual && field === 'metadata.name')?.value ?? '';
    return /^\.\.?$|[/%]/.test(name) ? '' : name;
  } catch {
    return ''; // The list itself refuses it, once the caller is authorized.
  }
}

export function requestInfoOf(method: string, path: string, query: URLSearchParams): RequestInfo {
  const segments = (path[1] === '/' ? path.replace(/^\/+/, '/') : path).split('/');
  while (segments.at(-1) === '') segments.pop();
  let at = segments[1] === 'api' ? 3 : 4;
  const isResource = (segments[1] === 'api' || segments[1] === 'apis') && segments.length > at;
  if (!isResource) {
    const verb = method.toLowerCase();
    const none = { group: '', version: '', resource: '', subresource: '', namespace: '', name: '' };
    return { isResource, verb, path, ...none, parts: [], isLongRunning: false };
  }
  const group = at === 4 ? (segments[2] ?? '') : '';
  const version = segments[at - 1] ?? '';

  let verb = VERBS.get(method) ?? '';
  if (segments[at] === 'watch' || segments[at] === 'proxy') verb = segments[at++] ?? '';
  let namespace = '';
  if (segments[at] === 'namespaces' && segments.length > at + 1) {
    namespace = segments[at + 1] ?? '';
    const inside = segments[at + 2];
    if (inside !== undefined && inside !== 'status' && inside !== 'finalize') at += 2;
  }
  const parts = segments.slice(at);
  const resource = parts[0] ?? '';
  const subresource = verb === 'proxy' ? '' : (parts[2] ?? '');
  let name = parts[1] ?? '';

  if (name === '' && verb === 'get') {
    verb = isSet(query, 'watch') ? 'watch' : 'list';
    name = selectedName(query);
  } else if (name === '' && verb === 'delete') {
    verb = 'deletecollection';
  }
  const isLongRunning = verb === 'watch' || verb === 'proxy' || STREAMING_SUBRESOURCES.has(subresource);
  return { isResource, verb, path, group, version, resource, subresource, namespace, name, parts, isLongRunning };
}
