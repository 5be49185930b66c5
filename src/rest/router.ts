// From a request to its verb, for every resource alike. It goes by `exchange.info` alone, which is what was authorized.
import { badRequest, methodNotAllowed, noSuchPath, notFound } from '../base/errors.ts';
import type { Exchange } from '../http/exchange.ts';
import type { MaybePromise } from '../model/object.ts';
import type { Core } from './core.ts';
import { reportDeprecatedUse } from './deprecation.ts';
import { get, list } from './read/verbs.ts';
import type { Request } from './request.ts';
import { watch } from './watch/watch.ts';
import { connect, create, deleteCollection, deleteOne, patch, update } from './write/verbs.ts';

const VERBS: Record<string, (request: Request) => MaybePromise<void>> = {
  get,
  list,
  watch,
  create,
  update,
  patch,
  delete: deleteOne,
  deletecollection: deleteCollection,
};
const ACROSS_NAMESPACES = new Set(['list', 'watch']);
const COLLECTION_VERBS = new Set(['list', 'create', 'deletecollection']);

/** The real server answers in Status for the groups that its main part serves, and in plain text for all others. */
function refuseUnknownPath({ catalog }: Core, exchange: Exchange): void {
  const { group, version, isRoutable } = exchange.info;
  const isMainGroup = (): boolean => catalog.resources().some((resource) => resource.group === group && !resource.kind.custom);
  if (isRoutable && (group || version) && isMainGroup()) throw noSuchPath();
  exchange.setHeader('x-content-type-options', 'nosniff');
  exchange.send(404, 'text/plain; charset=utf-8', '404 page not found\n');
}

function checkSegment(what: string, segment: string): void {
  if (segment === '.' || segment === '..' || segment.includes('%'))
    throw badRequest(`${what} parameter invalid: ${JSON.stringify(segment)}`);
}

function resolve(core: Core, exchange: Exchange): Request | undefined {
  const { verb, group, version, resource: plural, subresource, parts, pathVerb, isInNamespace } = exchange.info;
  const resource = core.catalog.find(group, version, plural);
  if (!resource || pathVerb === 'proxy') return undefined;
  const { custom, isNamespaced } = resource.kind;
  const name = parts[1] ?? '';
  const namespace = isInNamespace ? exchange.info.namespace : '';
  const endpoint = resource.subresources.get(subresource);
  if (custom && isNamespaced && !namespace && !ACROSS_NAMESPACES.has(verb)) return undefined;
  if (custom && !endpoint && subresource) throw notFound(resource, name);
  if (parts.length > 2 && (!endpoint || (parts.length > 3 && !endpoint.connector?.takesPath))) return undefined;
  if (isNamespaced ? name !== '' && namespace === '' : isInNamespace) return undefined;
  return { core, exchange, resource, endpoint, namespace, name };
}

function isServed({ exchange, resource, endpoint, namespace, name }: Request): boolean {
  const { verb, pathVerb } = exchange.info;
  const { custom, isNamespaced } = resource.kind;
  // A verb in the path is authorized whatever the method is, so it must open nothing but a watch.
  if (pathVerb) return !endpoint && exchange.method === 'GET' && resource.verbs.includes(verb);
  if (endpoint?.connector?.takesPath) return true;
  if (exchange.method === 'HEAD' && (!custom || verb === 'watch')) return false;
  if (endpoint) return endpoint.verbs.includes(verb);
  if (!resource.verbs.includes(verb)) return false;
  if (verb === 'watch') return true;
  return COLLECTION_VERBS.has(verb) === (name === '') && (verb === 'list' || namespace !== '' || !isNamespaced);
}

/** Whether any method is served at this URL, which tells 405 from 404. */
function hasRoute({ exchange, resource, endpoint, namespace, name }: Request): boolean {
  const { kind, verbs } = resource;
  if (kind.custom) return true;
  if (exchange.info.pathVerb) return !endpoint && verbs.includes('watch');
  if (name) return endpoint !== undefined || verbs.includes('get');
  return namespace !== '' || !kind.isNamespaced || verbs.includes('list');
}

export function route(core: Core, exchange: Exchange): MaybePromise<void> {
  if (!exchange.info.isRoutable) return refuseUnknownPath(core, exchange);
  const taken = core.routes.offer(exchange);
  if (taken) return taken;
  if (!exchange.info.isResource) {
    const handler = core.routes.find(exchange.info.path);
    return handler ? handler(exchange) : refuseUnknownPath(core, exchange);
  }
  const request = resolve(core, exchange);
  if (!request) return refuseUnknownPath(core, exchange);
  const verb = VERBS[exchange.info.verb];
  // The real server routes this as a list, and so gets as far as the warning.
  const { deprecation, compute } = request.resource.kind;
  if (compute && exchange.info.verb === 'watch' && exchange.query.has('watch') && !request.name) {
    if (deprecation) reportDeprecatedUse(core, exchange, deprecation);
    throw methodNotAllowed(request.resource);
  }
  if (!isServed(request))
    throw hasRoute(request) ? methodNotAllowed(request.resource.kind.custom && request.resource) : noSuchPath();
  const { resource, endpoint, namespace, name } = request;
  if (resource.kind.deprecation) reportDeprecatedUse(core, exchange, resource.kind.deprecation);
  if (endpoint && !name) throw badRequest('Name parameter required: a subresource belongs to one object');
  checkSegment('Namespace', namespace);
  checkSegment('Name', name);
  return endpoint?.connector ? connect(request, endpoint.connector) : verb?.(request);
}
