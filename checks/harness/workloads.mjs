// Real add-ons' manifests, which are other people's and so not in the repository. $WORKLOADS names a folder that holds one
// gzipped JSON list for each. Without it, the checks that need them are left out.
import { readdirSync, readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { gunzipSync } from 'node:zlib';

const { WORKLOADS } = process.env;

/** Why a check that needs the manifests cannot run, if it cannot. */
export const lackingWorkloads = () => (WORKLOADS ? undefined : '$WORKLOADS names no folder of manifests');

/** The objects in `$WORKLOADS/NAME.json.gz`. */
export const readList = (name) => (WORKLOADS ? JSON.parse(gunzipSync(readFileSync(join(WORKLOADS, `${name}.json.gz`)))) : []);

/** `{[component]: objects}`, in the order of the components' names. */
export function readComponents() {
  const files = (WORKLOADS ? readdirSync(WORKLOADS) : []).filter((file) => file.endsWith('.json.gz')).sort();
  return Object.fromEntries(files.map((file) => basename(file, '.json.gz')).map((name) => [name, readList(name)]));
}

export const isDefinition = ({ kind }) => kind === 'CustomResourceDefinition';
export const isWebhookConfiguration = ({ kind }) => kind.endsWith('WebhookConfiguration');

/** The namespaces that `objects` need: their own manifest where they bring one, else a plain one. */
export function namespacesOf(objects) {
  const own = objects.filter(({ kind }) => kind === 'Namespace');
  const names = new Set([
    ...own.map(({ metadata }) => metadata.name),
    ...objects.flatMap(({ metadata }) => metadata.namespace ?? []),
  ]);
  return [...names].map(
    (name) => own.find(({ metadata }) => metadata.name === name) ?? { apiVersion: 'v1', kind: 'Namespace', metadata: { name } },
  );
}
