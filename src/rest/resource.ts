// A kind as one server serves it: its names, its endpoints, and where its objects are.
import type { Caller } from '../base/caller.ts';
import { qualifiedName } from '../base/errors.ts';
import type { MemoryBudget } from '../base/runtime/memory.ts';
import { type ApiObject, splitApiVersion, type TypeName } from '../model/object.ts';
import { builtinSchema } from '../model/schema/builtin.ts';
import type { ObjectSchema } from '../model/schema/schema.ts';
import type { Cache } from '../storage/cache/cache.ts';
import { ROOT } from '../storage/cache/cache.ts';
import type { Collection } from '../storage/cache/collection.ts';
import { FieldIndex } from './field-index.ts';
import type { JsonBudget } from './json-budget.ts';
import type { Action, Connector, Kind, Part, Subresource } from './kind.ts';
import { LabelIndexes } from './label-indexes.ts';
import { Representation } from './representation.ts';
import { WatchHub } from './watch/hub.ts';

const READ_AND_WRITE = ['get', 'patch', 'update'];
const ALL_VERBS = ['create', 'delete', 'deletecollection', 'get', 'list', 'patch', 'update', 'watch'];
export const SCALE: TypeName = { apiVersion: 'autoscaling/v1', kind: 'Scale' };

export interface Endpoint {
  readonly name: string;
  /** What is sent to it and read from it. */
  readonly type: TypeName;
  readonly verbs: readonly string[];
  readonly part?: Part<ApiObject>;
  readonly action?: Action;
  readonly connector?: Connector;
}

export interface Surroundings {
  cacheOf(storedAs: string): Cache;
  /** Every declared version that shares its stored objects, served or not. */
  readonly relatives: readonly Kind[];
  readonly jsonBudget: JsonBudget;
  memory(): MemoryBudget;
  /** The minor number of the emulated release. */
  readonly release: number;
}

export function storagePrefixOf({ storage, custom, apiVersion, resource }: Kind): string {
  return storage?.prefix ?? (custom ? `${splitApiVersion(apiVersion).group}/${resource}` : resource);
}

function endpointsOf(kind: Kind): Map<string, Endpoint> {
  const own = { apiVersion: kind.apiVersion, kind: kind.kind };
  const declared: Record<string, Subresource<ApiObject>> = { ...(kind.status && { status: kind.status }), ...kind.subresources };
  const endpoints = Object.entries(declared).map(([name, subresource]): Endpoint => {
    if ('accepts' in subresource) return { name, type: subresource.accepts, verbs: ['create'], action: subresource };
    if (!('connect' in subresource)) return { name, type: own, verbs: subresource.verbs ?? READ_AND_WRITE, part: subresource };
    return { name, type: { ...own, kind: subresource.kind }, verbs: subresource.verbs, connector: subresource };
  });
  if (kind.scale) endpoints.push({ name: 'scale', type: SCALE, verbs: READ_AND_WRITE });
  return new Map(endpoints.map((endpoint) => [endpoint.name, endpoint]));
}

function verbsOf(kind: Kind): readonly string[] {
  if (kind.answer) return ['create'];
  if (kind.compute) return ['get', 'list'];
  return kind.deletion?.isOneByOne ? ALL_VERBS.filter((verb) => verb !== 'deletecollection') : ALL_VERBS;
}

export class Resource {
  readonly kind: Kind;
  /** Such as `pods` or `deployments.apps`. Its versions share it. */
  readonly id: string;
  readonly group: string;
  readonly version: string;
  readonly apiVersion: string;
  /** The plural name. */
  readonly resource: string;
  readonly singular: string;
  readonly listKind: string;
  readonly verbs: readonly string[];
  readonly subresources: ReadonlyMap<string, Endpoint>;
  readonly storageApiVersion: string;
  readonly isStored: boolean;
  readonly release: number;
  readonly cache: Cache;
  readonly collection: Collection;
  readonly form: Representation;
  /** Generated names whose creates are in flight, so that no other takes them. */
  readonly claimedIds = new Set<string>();
  /** Set once the catalog no longer serves it. */
  isRetired = false;
  #schema: ObjectSchema | undefined;
  #watchers: WatchHub | undefined;
  #index: FieldIndex | undefined;
  #labelIndexes: LabelIndexes | undefined;

  constructor(kind: Kind, surroundings: Surroundings) {
    const { group, version } = splitApiVersion(kind.apiVersion);
    this.kind = kind;
    this.group = group;
    this.version = version;
    this.apiVersion = kind.apiVersion;
    this.resource = kind.resource;
    this.id = qualifiedName(this);
    this.singular = kind.singular ?? kind.kind.toLowerCase();
    this.listKind = kind.listKind ?? `${kind.kind}List`;
    this.verbs = verbsOf(kind);
    this.subresources = endpointsOf(kind);
    this.storageApiVersion = kind.storage?.apiVersion ?? kind.apiVersion;
    this.release = surroundings.release;
    this.isStored = !kind.answer && !kind.compute;
    this.cache = surroundings.cacheOf(qualifiedName({ ...splitApiVersion(this.storageApiVersion), resource: kind.resource }));
    this.collection = this.cache.collection(`${ROOT}${storagePrefixOf(kind)}/`);
    this.form = new Representation(this, surroundings);
  }

  get schema(): ObjectSchema {
    this.#schema ??= this.kind.custom?.schema ?? builtinSchema(this.apiVersion, this.kind.kind, this.release);
    return this.#schema;
  }

  get watchers(): WatchHub {
    this.#watchers ??= new WatchHub(this);
    return this.#watchers;
  }

  /** Its entries by the value of `kind.indexedBy`. */
  get index(): FieldIndex {
    this.#index ??= new FieldIndex(this, (entry) => this.form.indexedValue(entry));
    return this.#index;
  }

  get labelIndexes(): LabelIndexes {
    this.#labelIndexes ??= new LabelIndexes(this);
    return this.#labelIndexes;
  }

  /** One of its objects in another version. The result may share members with it. */
  async convert(object: ApiObject, to: Resource, caller: Caller): Promise<ApiObject> {
    if (to.apiVersion === this.apiVersion) return object;
    if (this.kind.storage?.toVersion) return this.kind.storage.toVersion(object, to.apiVersion, caller);
    const stored = (await this.kind.storage?.toStored?.({ ...object }, caller)) ?? object;
    return (await to.kind.storage?.fromStored?.([{ ...stored }]))?.[0] ?? stored;
  }

  /** Ends its watches. */
  retire(): void {
    this.isRetired = true;
    this.#watchers?.close();
    this.#labelIndexes?.close();
  }
}
