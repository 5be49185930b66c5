// Asks an extension server for its resources: in the aggregated form if it has that, and else as a list for one group version.
import { decodeJson } from '../../model/codec/decode.ts';
import { builtinSchema } from '../../model/schema/builtin.ts';
import type { APIGroupDiscoveryList, APIResourceDiscovery } from '../../model/schema/types/apidiscovery-v2.ts';
import type { APIServiceSpec } from '../../model/schema/types/apiregistration-v1.ts';
import type { APIResource, APIResourceList } from '../../model/schema/types/meta-v1.ts';
import { AGGREGATOR, type Connection } from './connection.ts';

const AGGREGATED = 'APIGroupDiscoveryList';
const ACCEPT = ['v2', 'v2beta1'].map((version) => `application/json;g=apidiscovery.k8s.io;v=${version};as=${AGGREGATED}`).join();

const responseKindOf = ({ group = '', version = '', kind }: APIResource): APIResourceDiscovery['responseKind'] => ({
  group,
  version,
  kind,
});
const scopeOf = ({ namespaced }: APIResource): string => (namespaced ? 'Namespaced' : 'Cluster');

function fromLegacy(entries: readonly APIResource[]): APIResourceDiscovery[] {
  const resources = new Map<string, APIResourceDiscovery>();
  for (const entry of entries.filter(({ name }) => !name.includes('/'))) {
    const { name: resource, singularName: singularResource, shortNames, categories } = entry;
    const verbs = entry.verbs ?? [];
    const responseKind = responseKindOf(entry);
    resources.set(resource, { resource, responseKind, scope: scopeOf(entry), singularResource, verbs, shortNames, categories });
  }
  for (const entry of entries.filter(({ name }) => name.includes('/'))) {
    const resource = entry.name.slice(0, entry.name.indexOf('/'));
    // Some APIs, such as custom metrics, have subresources of resources that they do not serve.
    const parent = resources.get(resource) ?? {
      resource,
      responseKind: { group: '', version: '', kind: '' },
      scope: scopeOf(entry),
      singularResource: '',
      verbs: null,
    };
    const subresource = entry.name.slice(resource.length + 1);
    parent.subresources ??= [];
    parent.subresources.push({ subresource, responseKind: responseKindOf(entry), verbs: entry.verbs });
    resources.set(resource, parent);
  }
  return [...resources.values()];
}

export async function fetchResources(
  connection: Connection,
  { group, version }: APIServiceSpec,
): Promise<APIResourceDiscovery[]> {
  const all = await connection.get(group ? '/apis' : '/api', AGGREGATOR, { headers: { accept: ACCEPT } });
  if (all.status === 200 && all.headers['content-type']?.includes(`as=${AGGREGATED}`)) {
    const { items } = decodeJson<APIGroupDiscoveryList>(builtinSchema('apidiscovery.k8s.io/v2', AGGREGATED), all.body);
    const versions = items?.find(({ metadata }) => metadata.name === group)?.versions;
    return versions?.find((candidate) => candidate.version === version)?.resources ?? [];
  }
  const { status, body } = await connection.get(connection.root, { ...AGGREGATOR, groups: [] });
  if (status !== 200) throw new Error(`it answered ${status} to GET ${connection.root}`);
  return fromLegacy(decodeJson<APIResourceList>(builtinSchema('meta.k8s.io/v1', 'APIResourceList'), body).resources ?? []);
}
