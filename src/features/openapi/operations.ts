// The HTTP operations that a resource has, in a form that both versions of OpenAPI are printed from.

import { JSON_TYPE, PROTOBUF_TYPE, YAML_TYPE } from '../../http/accept.ts';
import { ALL_TYPES } from '../../http/reply.ts';
import { splitApiVersion, type TypeName } from '../../model/object.ts';
import { kindTypeName } from '../../model/schema/facts.ts';
import type { Resource } from '../../rest/resource.ts';
import { customTypeName } from './custom-definitions.ts';
import { capitalized, META } from './dialect.ts';
import * as parameters from './parameters.ts';

export interface Operation {
  readonly path: string;
  readonly method: string;
  /** Generated clients name their methods after it. */
  readonly id: string;
  readonly tag: string;
  readonly description: string;
  readonly action?: string;
  readonly kind?: TypeName;
  readonly parameters: readonly parameters.Parameter[];
  readonly consumes: readonly string[];
  readonly produces: readonly string[];
  /** The OpenAPI name of the request's type. */
  readonly body?: string;
  /** That of the reply's, or `undefined` for text. */
  readonly reply: string | undefined;
  readonly statuses: readonly number[];
}

/** A URL, and the type of the objects that are exchanged there. */
interface Endpoint {
  readonly resource: Resource;
  readonly path: string;
  /** What an operation's id ends with, such as `NamespacedPodStatus`. */
  readonly subject: string;
  readonly type: TypeName;
}

const ANYTHING = ['*/*'];
const WATCHABLE = [...ALL_TYPES, `${JSON_TYPE};stream=watch`, `${PROTOBUF_TYPE};stream=watch`];
const CUSTOM_TYPES = [JSON_TYPE, YAML_TYPE];
const PATCH_TYPES = ['json-patch+json', 'merge-patch+json', 'strategic-merge-patch+json', 'apply-patch+yaml'].map(
  (type) => `application/${type}`,
);
const CONNECT_METHODS: Readonly<Record<string, string>> = { create: 'post', update: 'put' };

/** The paths outside the API groups, without their leading slash. */
export const PAGES = new Map<string, Partial<Operation>>([
  [
    'version',
    {
      id: 'getCodeVersion',
      tag: 'version',
      description: 'say which release this is',
      consumes: [JSON_TYPE],
      reply: 'io.k8s.apimachinery.pkg.version.Info',
    },
  ],
  [
    '.well-known/openid-configuration',
    {
      id: 'getServiceAccountIssuerOpenIDConfiguration',
      tag: 'WellKnown',
      description: 'describe the issuer of service account tokens',
    },
  ],
  [
    'openid/v1/jwks',
    {
      id: 'getServiceAccountIssuerOpenIDKeyset',
      tag: 'openid',
      description: 'give the keys that verify service account tokens',
      produces: ['application/jwk-set+json'],
    },
  ],
]);

/** `RbacAuthorization` for `rbac.authorization.k8s.io`. */
function groupTitle(group: string): string {
  return (group || 'core')
    .replace(/\.k8s\.io$/, '')
    .split(/[.-]/)
    .map(capitalized)
    .join('');
}

function tagOf(group: string, version?: string): string {
  const title = groupTitle(group);
  return title.charAt(0).toLowerCase() + title.slice(1) + (version ? `_${version}` : '');
}

function typeNameAt({ resource, type }: Endpoint, kind = type.kind): string | undefined {
  const isCustom = resource.kind.custom && type.apiVersion === resource.apiVersion;
  return isCustom ? customTypeName(resource, kind) : kindTypeName(type.apiVersion, kind);
}

type Particulars = Pick<Operation, 'method' | 'action'> & Partial<Operation>;

function operation(endpoint: Endpoint, verb: string, particulars: Particulars): Operation {
  const { resource, path, subject, type } = endpoint;
  const { group, version, kind } = resource;
  const inPath = [parameters.NAME, parameters.NAMESPACE, parameters.REST_OF_PATH].filter(({ name }) =>
    path.includes(`{${name}}`),
  );
  return {
    path,
    id: `${verb}${groupTitle(group)}${capitalized(version)}${subject}`,
    tag: tagOf(group, version),
    description: `${verb} ${subject.replace(/(?<=[a-z])(?=[A-Z])/g, ' ').toLowerCase()}`,
    kind: kind.custom ? kind : type,
    reply: typeNameAt(endpoint),
    statuses: [200],
    consumes: kind.custom ? CUSTOM_TYPES : ANYTHING,
    ...particulars,
    produces: kind.custom ? CUSTOM_TYPES : (particulars.produces ?? ALL_TYPES),
    parameters: [...inPath, ...(particulars.action === 'connect' ? [] : [parameters.PRETTY]), ...(particulars.parameters ?? [])],
  };
}

function list(at: Endpoint): Operation {
  const reply = typeNameAt(at, at.resource.listKind);
  return operation(at, 'list', { method: 'get', action: 'list', parameters: parameters.LISTING, produces: WATCHABLE, reply });
}

/** The older way to watch, which has its own URLs. */
function watch(at: Endpoint, action: string): Operation {
  const path = at.path.replace(`/${at.resource.apiVersion}/`, '$&watch/');
  const reply = `${META}.WatchEvent`;
  return operation({ ...at, path }, 'watch', {
    method: 'get',
    action,
    parameters: parameters.LISTING,
    produces: WATCHABLE,
    reply,
  });
}

function write(at: Endpoint, verb: string, method: string, statuses: number[]): Operation {
  return operation(at, verb, { method, action: method, parameters: parameters.WRITING, body: typeNameAt(at), statuses });
}

function deleteOne(at: Endpoint): Operation {
  const { deletion } = at.resource.kind;
  const reply = deletion?.answersWithObject && !deletion.terminate ? typeNameAt(at) : `${META}.Status`;
  const body = `${META}.DeleteOptions`;
  return operation(at, 'delete', {
    method: 'delete',
    action: 'delete',
    parameters: parameters.DELETING,
    body,
    reply,
    statuses: [200, 202],
  });
}

function deleteCollection(at: Endpoint): Operation {
  const options = at.resource.kind.custom
    ? { parameters: parameters.LISTING }
    : { parameters: [...parameters.SELECTING, ...parameters.DELETING], body: `${META}.DeleteOptions` };
  const subject = `Collection${at.subject}`;
  return operation({ ...at, subject }, 'delete', {
    method: 'delete',
    action: 'deletecollection',
    reply: `${META}.Status`,
    ...options,
  });
}

/** The operations on one object or on a subresource of it, by verb. */
const OBJECT_OPERATIONS: Readonly<Record<string, (at: Endpoint, isCustom: boolean) => Operation>> = {
  get: (at, isCustom) =>
    operation(at, 'read', { method: 'get', action: 'get', parameters: isCustom ? [parameters.RESOURCE_VERSION] : [] }),
  create: (at) => write(at, 'create', 'post', [200, 201, 202]),
  update: (at) => write(at, 'replace', 'put', [200, 201]),
  patch: (at, isCustom) =>
    operation(at, 'patch', {
      method: 'patch',
      action: 'patch',
      parameters: parameters.PATCHING,
      body: `${META}.Patch`,
      consumes: PATCH_TYPES.filter((type) => !(isCustom && type.includes('strategic'))),
      statuses: isCustom ? [200] : [200, 201],
    }),
  delete: deleteOne,
};

function objectOperations(at: Endpoint, verbs: readonly string[]): Operation[] {
  return verbs.flatMap((verb) => OBJECT_OPERATIONS[verb]?.(at, at.resource.kind.custom !== undefined) ?? []);
}

function connectOperations(at: Endpoint, name: string, verbs: readonly string[], takesPath: boolean): Operation[] {
  const common = { parameters: parameters.CONNECTING[name], reply: undefined };
  if (name === 'log')
    return [operation(at, 'read', { ...common, method: 'get', action: 'get', produces: ['text/plain', ...ALL_TYPES] })];
  const methods = [...verbs.map((verb) => CONNECT_METHODS[verb] ?? verb), ...(takesPath ? ['head', 'options'] : [])];
  const endpoints = takesPath ? [at, { ...at, path: `${at.path}/{path}`, subject: `${at.subject}WithPath` }] : [at];
  return endpoints.flatMap((endpoint) =>
    methods.map((method) => {
      const subject = capitalized(method) + endpoint.subject;
      return operation({ ...endpoint, subject }, 'connect', { ...common, method, action: 'connect', produces: ANYTHING });
    }),
  );
}

export function resourceOperations(resource: Resource): Operation[] {
  const { kind, verbs } = resource;
  const root = `/${resource.group ? 'apis' : 'api'}/${resource.apiVersion}`;
  const [scopePath, scopeName] = kind.isNamespaced ? ['/namespaces/{namespace}', 'Namespaced'] : ['', ''];
  const collection = { resource, type: kind, path: `${root}${scopePath}/${resource.resource}`, subject: scopeName + kind.kind };
  const everywhere = { ...collection, path: `${root}/${resource.resource}`, subject: `${kind.kind}ForAllNamespaces` };
  const object = { ...collection, path: `${collection.path}/{name}` };

  const operations = [
    ...objectOperations(
      collection,
      verbs.filter((verb) => verb === 'create'),
    ),
    ...objectOperations(
      object,
      verbs.filter((verb) => verb !== 'create'),
    ),
  ];
  if (verbs.includes('deletecollection')) operations.push(deleteCollection(collection));
  if (verbs.includes('list')) operations.push(list(collection), ...(kind.isNamespaced ? [list(everywhere)] : []));
  if (verbs.includes('watch') && !kind.custom) {
    operations.push(watch(object, 'watch'), watch({ ...collection, subject: `${collection.subject}List` }, 'watchlist'));
    if (kind.isNamespaced) operations.push(watch({ ...everywhere, subject: `${kind.kind}ListForAllNamespaces` }, 'watchlist'));
  }
  for (const { name, type, verbs: ownVerbs } of resource.subresources.values()) {
    const at = { resource, type, path: `${object.path}/${name}`, subject: object.subject + capitalized(name) };
    const declared = kind.subresources?.[name];
    const isConnector = declared && 'connect' in declared;
    operations.push(
      ...(isConnector ? connectOperations(at, name, ownVerbs, declared.takesPath === true) : objectOperations(at, ownVerbs)),
    );
  }
  return operations;
}

/** The operation of a discovery path: `api`, `api/v1`, `apis`, `apis/apps` or `apis/apps/v1`. */
export function discoveryOperation(path: string): Operation {
  const [root, ...rest] = path.split('/');
  const read = (id: string, tag: string, kind: string): Operation => ({
    path: `/${path}/`,
    method: 'get',
    id,
    tag,
    description: 'say what is served below this path',
    parameters: [],
    consumes: ALL_TYPES,
    produces: ALL_TYPES,
    reply: `${META}.${kind}`,
    statuses: [200],
  });
  const page = PAGES.get(path);
  if (page) return { ...read('', '', ''), consumes: [], reply: undefined, produces: [JSON_TYPE], ...page };
  if (rest.length === 0)
    return root === 'api' ? read('getCoreAPIVersions', 'core', 'APIVersions') : read('getAPIVersions', 'apis', 'APIGroupList');
  const [name = ''] = rest;
  if (root === 'apis' && rest.length === 1) return read(`get${groupTitle(name)}APIGroup`, tagOf(name), 'APIGroup');
  const { group, version } = splitApiVersion(rest.join('/'));
  return read(`get${groupTitle(group)}${capitalized(version)}APIResources`, tagOf(group, version), 'APIResourceList');
}
