// Every group version that clients can reach through this server: those in its catalog, and those of extension servers.
import { compareText, type JsonObject } from '../../base/json.ts';
import type { Exchange } from '../../http/exchange.ts';
import { joinApiVersion, type MaybePromise } from '../../model/object.ts';
import type { APIResourceDiscovery } from '../../model/schema/types/apidiscovery-v2.ts';
import type { Core } from '../../rest/core.ts';
import type { Resource } from '../../rest/resource.ts';
import { compareVersions, localPriority, type Priority } from './order.ts';

/** What an extension server last said about one of its group versions. */
export interface RemoteApi {
  readonly resources: readonly APIResourceDiscovery[];
  /** Whether the latest attempt to ask it failed. */
  readonly isStale: boolean;
  /** Its `/openapi/v2`, of which this group version's paths, and the definitions that we lack, are merged into ours. */
  readonly openApiV2?: { readonly hash: string; readonly etag?: string; readonly document: JsonObject };
  /** Its `/openapi/v3` document for this group version, which is listed in our index and served by forwarding. */
  readonly openApiV3?: { readonly hash: string; serve(exchange: Exchange): MaybePromise<void> };
  /** Whether it has no `/openapi/v3` at all, so that its v2 document stands in. */
  readonly hasOnlyV2?: boolean;
}

/** An APIService. Without `remote` it only sets the priority of a local group version. */
export interface Registration extends Priority {
  readonly group: string;
  readonly version: string;
  readonly remote?: RemoteApi;
}

export interface ServedVersion extends Registration {
  readonly apiVersion: string;
  /** Empty for a remote one. */
  readonly resources: readonly Resource[];
}

/** False when an APIService names a local version that nothing serves. Only the lists of groups show such a one. */
export const hasServer = ({ resources, remote }: ServedVersion): boolean => resources.length > 0 || remote !== undefined;

export interface ServedGroup {
  readonly name: string;
  readonly priority: number;
  /** The preferred one first. */
  readonly versions: readonly ServedVersion[];
}

/** Immutable, so what is derived from a listing can be kept for as long as it is the current one. */
export interface Listing {
  /** By priority. The core group has the name ''. */
  readonly groups: readonly ServedGroup[];
  readonly versions: ReadonlyMap<string, ServedVersion>;
}

interface Directory {
  current(): Listing;
  /** Replaces all that the aggregator has registered. */
  register(registrations: readonly Registration[]): void;
}

function groupBy<T>(items: Iterable<T>, keyOf: (item: T) => string): Map<string, [T, ...T[]]> {
  const groups = new Map<string, [T, ...T[]]>();
  for (const item of items) {
    const group = groups.get(keyOf(item));
    if (group) group.push(item);
    else groups.set(keyOf(item), [item]);
  }
  return groups;
}

function list(catalog: readonly Resource[], registrations: readonly Registration[]): Listing {
  const versions = new Map<string, ServedVersion>();
  for (const [apiVersion, resources] of groupBy(catalog, (resource) => resource.apiVersion)) {
    const { group, version } = resources[0];
    const isCustom = resources.every(({ kind }) => kind.custom);
    resources.sort((left, right) => compareText(left.resource, right.resource));
    versions.set(apiVersion, { group, version, apiVersion, resources, ...localPriority(group, version, isCustom) });
  }
  for (const registration of registrations) {
    const apiVersion = joinApiVersion(registration.group, registration.version);
    const resources = registration.remote ? [] : (versions.get(apiVersion)?.resources ?? []);
    versions.set(apiVersion, { ...registration, apiVersion, resources });
  }
  const groups = [...groupBy(versions.values(), ({ group }) => group)].map(([name, members]) => ({
    name,
    priority: members.reduce((highest, { groupPriority }) => Math.max(highest, groupPriority), 0),
    versions: members.sort(
      (left, right) => right.versionPriority - left.versionPriority || compareVersions(left.version, right.version),
    ),
  }));
  return { versions, groups: groups.sort((left, right) => right.priority - left.priority || compareText(left.name, right.name)) };
}

/** For `core.use`. */
export function apiDirectory({ catalog }: Core): Directory {
  let registered: readonly Registration[] = [];
  let latest: { readonly generation: number; readonly listing: Listing } | undefined;
  return {
    current() {
      if (!latest || latest.generation !== catalog.generation) {
        latest = { generation: catalog.generation, listing: list(catalog.resources(), registered) };
      }
      return latest.listing;
    },
    register(registrations) {
      registered = registrations;
      latest = undefined;
    },
  };
}
