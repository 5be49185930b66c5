// The objects that discovery answers with: a small one per group and version, or the aggregated form that holds everything.

import { createHash } from 'node:crypto';
import { compareText } from '../../base/json.ts';
import { splitApiVersion, type TypeName } from '../../model/object.ts';
import type { Features } from '../../model/release/features.ts';
import type { APIGroupDiscoveryList, APIResourceDiscovery } from '../../model/schema/types/apidiscovery-v2.ts';
import type { APIGroup, APIGroupList, APIResource, APIResourceList } from '../../model/schema/types/meta-v1.ts';
import type { Resource } from '../../rest/resource.ts';
import { hasServer, type ServedGroup, type ServedVersion } from './directory.ts';

/** Tools that diff discovery see the real server's order, which for custom resources is this one. */
const CUSTOM_VERB_ORDER = ['delete', 'deletecollection', 'get', 'list', 'patch', 'create', 'update', 'watch'];
/** The real server hashes these under a version that it no longer stores. */
const HASHED_AS: Readonly<Record<string, string>> = {
  'customresourcedefinitions.apiextensions.k8s.io': 'apiextensions.k8s.io/v1beta1',
};

const nonEmpty = (names: readonly string[] | undefined): string[] | undefined => (names?.length ? [...names] : undefined);

function verbsOf({ kind, verbs }: Resource): string[] {
  if (kind.custom?.isTerminating?.()) return ['delete', 'deletecollection', 'get', 'list', 'watch'];
  return kind.custom ? CUSTOM_VERB_ORDER.filter((verb) => verbs.includes(verb)) : verbs.toSorted();
}

/** By name, but a custom resource lists `status` before `scale`. */
function subresourcesOf({ kind, subresources }: Resource): { name: string; type: TypeName; verbs: string[] }[] {
  const sorted = [...subresources.values()].sort((left, right) => compareText(left.name, right.name));
  return (kind.custom ? sorted.reverse() : sorted).map(({ name, type, verbs }) => ({ name, type, verbs: verbs.toSorted() }));
}

/** Changes when the stored version does, which tells a migrator to rewrite the objects. */
function storageVersionHash({ id, storageApiVersion, kind }: Resource): string {
  const { group, version } = splitApiVersion(HASHED_AS[id] ?? storageApiVersion);
  return createHash('sha256').update(`${group}/${version}/${kind.kind}`).digest().toString('base64', 0, 8);
}

function legacyEntries(resource: Resource, features: Features): APIResource[] {
  const { kind } = resource;
  const main = {
    name: resource.resource,
    singularName: resource.singular,
    namespaced: kind.isNamespaced,
    kind: kind.kind,
    verbs: verbsOf(resource),
    shortNames: nonEmpty(kind.shortNames),
    categories: nonEmpty(kind.categories),
    storageVersionHash: resource.isStored && features.has('StorageVersionHash') ? storageVersionHash(resource) : undefined,
  };
  const parts = subresourcesOf(resource).map(({ name, type, verbs }) => ({
    name: `${resource.resource}/${name}`,
    singularName: '',
    namespaced: kind.isNamespaced,
    ...(type.apiVersion !== resource.apiVersion && splitApiVersion(type.apiVersion)),
    kind: type.kind,
    verbs,
  }));
  return [main, ...parts];
}

export function resourceList({ group, apiVersion, resources }: ServedVersion, features: Features): APIResourceList {
  return {
    kind: 'APIResourceList',
    apiVersion: group ? 'v1' : undefined,
    groupVersion: apiVersion,
    resources: resources.flatMap((resource) => legacyEntries(resource, features)),
  };
}

export function apiGroup({ name, versions: served }: ServedGroup): APIGroup {
  const versions = served.map(({ apiVersion, version }) => ({ groupVersion: apiVersion, version }));
  return { name, versions, preferredVersion: versions[0] ?? { groupVersion: '', version: '' } };
}

/** Here groups of equal priority go by the name of their first APIService, which starts with the version. */
export function groupList(groups: readonly ServedGroup[]): APIGroupList {
  const ranked = groups.map((group) => {
    const services = group.versions.filter(({ groupPriority }) => groupPriority === group.priority);
    return { group, service: services.map(({ version }) => `${version}.${group.name}`).sort()[0] ?? '' };
  });
  ranked.sort((left, right) => right.group.priority - left.group.priority || compareText(left.service, right.service));
  return { kind: 'APIGroupList', apiVersion: 'v1', groups: ranked.map(({ group }) => apiGroup(group)) };
}

function aggregatedEntry(resource: Resource): APIResourceDiscovery {
  const { kind } = resource;
  // A built-in resource leaves out a group and version that are its own.
  const responseKind = (type: TypeName): APIResourceDiscovery['responseKind'] => ({
    ...(kind.custom || type.apiVersion !== resource.apiVersion ? splitApiVersion(type.apiVersion) : { group: '', version: '' }),
    kind: type.kind,
  });
  const subresources = subresourcesOf(resource).map(({ name, type, verbs }) => ({
    subresource: name,
    responseKind: responseKind(type),
    verbs,
  }));
  return {
    resource: resource.resource,
    responseKind: responseKind(kind),
    scope: kind.isNamespaced ? 'Namespaced' : 'Cluster',
    singularResource: resource.singular,
    verbs: verbsOf(resource),
    shortNames: nonEmpty(kind.shortNames),
    categories: nonEmpty(kind.categories),
    subresources: subresources.length > 0 ? subresources : undefined,
  };
}

export function aggregatedList(groups: readonly ServedGroup[], apiVersion: string): APIGroupDiscoveryList {
  const items = groups.map(({ name, versions }) => ({
    metadata: { name: name || undefined },
    versions: versions.filter(hasServer).map(({ version, resources, remote }) => {
      const entries = remote ? [...remote.resources] : resources.map(aggregatedEntry);
      return { version, resources: entries.length > 0 ? entries : undefined, freshness: remote?.isStale ? 'Stale' : 'Current' };
    }),
  }));
  return { kind: 'APIGroupDiscoveryList', apiVersion, metadata: {}, items: items.filter(({ versions }) => versions.length > 0) };
}
