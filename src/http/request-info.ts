// What a request is about, read from its method and URL alone. Authorization, flow control and routing all start here.
import { parseFieldSelector } from '../model/selectors.ts';

export interface RequestInfo {
  readonly isResource: boolean;
  /** An API verb such as `list` for a resource, and the method in lower case for any other path. */
  readonly verb: string;
  readonly path: string;
  /** These two are also set for the path of a group's or version's discovery. */
  readonly group: string;
  readonly version: string;
  readonly resource: string;
  readonly subresource: string;
  readonly namespace: string;
  /** For a list or watch, the name that its field selector asks for. */
  readonly name: string;
  /** The path from the resource on: resource, name, subresource, and any more. */
  readonly parts: readonly string[];
  /** What follows the subresource, with its slashes: the path that a proxy is asked for. */
  readonly tail: string;
  /** A verb that is written before the resource, as in `/api/v1/watch/pods`. It stands in place of the method. */
  readonly pathVerb: '' | 'watch' | 'proxy';
  /** Whether the resource follows `/namespaces/NAME`. A Namespace's own path has a `namespace`, and is not inside one. */
  readonly isInNamespace: boolean;
  /** False for a path that is authorized as a tidier one would be, and is never served: `//api/v1` or `/apis//v1`. */
  readonly isRoutable: boolean;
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
const NO_RESOURCE = {
  resource: '',
  subresource: '',
  namespace: '',
  name: '',
  parts: [],
  tail: '',
  pathVerb: '',
  isInNamespace: false,
} as const;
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
  const isGrouped = segments[1] === 'apis';
  let at = isGrouped ? 4 : 3;
  const isApi = isGrouped || segments[1] === 'api';
  const isResource = isApi && segments.length > at;
  const group = isGrouped ? (segments[2] ?? '') : '';
  const version = isApi ? (segments[at - 1] ?? '') : '';
  const isRoutable = path[1] !== '/' && !(isGrouped && version !== '' && group === '');
  if (!isResource) {
    const verb = method.toLowerCase();
    return { isResource, verb, path, group, version, ...NO_RESOURCE, isRoutable, isLongRunning: false };
  }

  const word = segments[at];
  const pathVerb = word === 'watch' || word === 'proxy' ? word : '';
  let verb = pathVerb || (VERBS.get(method) ?? '');
  if (pathVerb) at++;
  let namespace = '';
  let isInNamespace = false;
  if (segments[at] === 'namespaces' && segments.length > at + 1) {
    namespace = segments[at + 1] ?? '';
    const inside = segments[at + 2];
    isInNamespace = inside !== undefined && inside !== 'status' && inside !== 'finalize';
    if (isInNamespace) at += 2;
  }
  const parts = segments.slice(at);
  const tail = parts.length > 2 ? path.slice(segments.slice(0, at + 3).join('/').length) : '';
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
  return {
    isResource,
    verb,
    path,
    group,
    version,
    resource,
    subresource,
    namespace,
    name,
    parts,
    tail,
    pathVerb,
    isInNamespace,
    isRoutable,
    isLongRunning,
  };
}
