// Turns real manifests into parity cases, one per object.
import { createHash } from 'node:crypto';
import { isDefinition, isWebhookConfiguration, namespacesOf } from '../../../harness/workloads.mjs';

const DEFINITIONS = '/apis/apiextensions.k8s.io/v1/customresourcedefinitions';
const PATIENCE_MS = 120_000;
const STRICT = 'fieldValidation=Strict';

const sortedKeys = (_key, value) =>
  value?.constructor === Object ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1))) : value;
const digest = (value) => createHash('sha256').update(JSON.stringify(value, sortedKeys)).digest('hex').slice(0, 16);
const isEstablished = ({ status }) =>
  status?.conditions?.some((entry) => entry.type === 'Established' && entry.status === 'True');

/** A stored definition with each schema reduced to a digest, and its conditions to what clients act on. */
function outline({ spec, status, ...rest }) {
  return {
    ...rest,
    spec: { ...spec, versions: spec.versions.map((version) => ({ ...version, schema: digest(version.schema) })) },
    status: { ...status, conditions: status.conditions.map(({ type, status, reason }) => `${type} ${status} ${reason}`).sort() },
  };
}

async function discovered(t, apiVersion, isWanted) {
  const root = apiVersion === 'v1' ? '/api/v1' : `/apis/${apiVersion}`;
  return t.eventually(`discovery of ${apiVersion}`, async () => {
    const resources = (await t.quietly.get(root)).body.resources?.filter(isWanted);
    return resources?.length > 0 && { root, resources };
  });
}

/** Where to create an object, found by discovery as a client would. */
async function collectionOf(t, { apiVersion, kind }, namespace) {
  const {
    root,
    resources: [{ name, namespaced }],
  } = await discovered(t, apiVersion, (entry) => entry.kind === kind && !entry.name.includes('/'));
  return { namespaced, path: namespaced ? `${root}/namespaces/${namespace}/${name}` : `${root}/${name}` };
}

/** Creates the definitions and namespaces among `objects`. One that is refused fails its own cases, not the whole file. */
export async function install(t, objects) {
  for (const namespace of namespacesOf(objects)) await t.quietly.post('/api/v1/namespaces', namespace);
  const accepted = [];
  for (const definition of objects.filter(isDefinition)) {
    const { status } = await t.quietly.post(`${DEFINITIONS}?${STRICT}`, definition, { timeoutMs: PATIENCE_MS });
    if (status === 201) accepted.push(definition.metadata.name);
  }
  for (const name of accepted) {
    await t.eventually(
      `${name} is established`,
      async () => isEstablished((await t.quietly.get(`${DEFINITIONS}/${name}`)).body),
      PATIENCE_MS,
    );
  }
}

async function readDefinition(t, { metadata, spec }) {
  const { status } = await t.get(`${DEFINITIONS}/${metadata.name}`, { pick: outline });
  if (status !== 200) return;
  for (const { name } of spec.versions.filter(({ served }) => served)) {
    const { resources } = await discovered(t, `${spec.group}/${name}`, (entry) => entry.name.split('/')[0] === spec.names.plural);
    const comparable = resources
      .map((entry) => ({ ...entry, verbs: entry.verbs.toSorted() }))
      .sort((a, b) => (a.name < b.name ? -1 : 1));
    t.record(`discovery of ${name}`, comparable);
  }
}

async function createManifest(t, manifest) {
  if (isDefinition(manifest)) return readDefinition(t, manifest);
  if (manifest.kind === 'Namespace') return t.get(`/api/v1/namespaces/${manifest.metadata.name}`);
  const { path } = await collectionOf(t, manifest, manifest.metadata.namespace);
  // A stored webhook configuration would intercept the other cases.
  return t.post(isWebhookConfiguration(manifest) ? `${path}?dryRun=All` : path, manifest);
}

/** Examples reuse names, so each goes to its case's own namespace, or is a dry run when it has none. */
async function createExample(t, example) {
  const { path, namespaced } = await collectionOf(t, example, t.ns);
  const metadata = { ...example.metadata, namespace: undefined };
  await t.post(`${path}?${STRICT}${namespaced ? '' : '&dryRun=All'}`, { ...example, metadata });
}

export function manifestCases(components) {
  const title = (component, { kind, metadata }) =>
    `${component}: ${kind} ${metadata.namespace ? `${metadata.namespace}/` : ''}${metadata.name}`;
  const cases = Object.entries(components).flatMap(([component, objects]) =>
    objects.map((manifest) => [title(component, manifest), (t) => createManifest(t, manifest)]),
  );
  return Object.fromEntries(cases);
}

export function exampleCases(title, examples) {
  return Object.fromEntries(
    examples.map(({ file, index, object }) => [`${title}: ${file} #${index} ${object.kind}`, (t) => createExample(t, object)]),
  );
}
