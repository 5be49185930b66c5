// Writes manifests as an administrator's `kubectl create` would, in an order in which they can depend on each other.
import { ConfigurationError, messageOf } from '../../../base/errors.ts';
import type { JsonObject } from '../../../base/json.ts';
import { nextTurn, shouldYield } from '../../../base/runtime/scheduler.ts';
import { callerFor } from '../../../features/controllers/access.ts';
import { DEFINITIONS } from '../../../features/crd/definition.ts';
import type { ApiObject } from '../../../model/object.ts';
import type { CustomResourceDefinition } from '../../../model/schema/types/apiextensions-v1.ts';
import type { Core } from '../../../rest/core.ts';
import { queuesSettled } from '../../../rest/reconciling/queue.ts';
import type { Resource } from '../../../rest/resource.ts';
import { bodyTypeOf, decodeValue } from '../../../rest/write/job.ts';
import { ADMIN } from '../local-cluster.ts';
import { isDefinition, type Manifest } from './read.ts';

const ESTABLISHING_PATIENCE_MS = 30_000;

/** Pods need their accounts and classes. Webhooks come last, as the servers that they name may not be up yet. */
const STAGES: readonly ((manifest: Manifest) => boolean)[] = [
  (manifest) => isDefinition(manifest) || manifest.object.kind === 'Namespace',
  ({ object }) => !/^(Pod|(Mutating|Validating)WebhookConfiguration)$/.test(object.kind),
  ({ object }) => object.kind === 'Pod',
  () => true,
];

function resourceFor({ catalog }: Core, { apiVersion, kind }: Manifest['object']): Resource {
  const candidates = catalog.resources().filter((resource) => resource.kind.kind === kind && resource.isStored);
  const resource = candidates.find((candidate) => candidate.apiVersion === apiVersion);
  if (resource) return resource;
  const hint =
    candidates.length > 0
      ? `it is served in ${candidates.map((other) => other.apiVersion).join(', ')}`
      : 'check its spelling, or load its CRD too';
  throw new Error(`no matches for kind "${kind}" in version "${apiVersion}"; ${hint}`);
}

async function write(core: Core, { object }: Manifest): Promise<void> {
  const resource = resourceFor(core, object);
  const unknown: string[] = [];
  const { name = '', namespace: given } = decodeValue(bodyTypeOf(resource), object, (problem) => unknown.push(problem)).metadata;
  if (unknown.length > 0) throw new Error(`strict decoding error: ${unknown.join(', ')}`);

  const namespace = resource.kind.isNamespaced ? given || 'default' : undefined;
  // What `kubectl get -o yaml` adds belongs to the cluster that it came from.
  const { namespace: _, uid: __, resourceVersion: ___, managedFields: ____, ...own } = object.metadata ?? {};
  const placed: JsonObject = { ...object, metadata: { ...own, ...(namespace && { namespace }) } };
  const caller = callerFor(core, { name: ADMIN.commonName, groups: [...ADMIN.organizations, 'system:authenticated'] });
  const options = { caller, manager: 'pinnace', version: resource };
  if (core.objects.view(resource.id).entry(namespace ?? '', name)) await core.objects.apply(resource.id, placed, options);
  else await core.objects.create(resource.id, placed as unknown as ApiObject, options);
}

/** Resolves when the definition is served under all its names, and rejects when it will not be. */
function established({ objects }: Core, name: string): Promise<void> {
  const view = objects.view<CustomResourceDefinition>(DEFINITIONS);
  return new Promise((resolve, reject) => {
    const timer = setTimeout(() => finish(new Error('it was not established in time')), ESTABLISHING_PATIENCE_MS);
    const unsubscribe = view.onChange((current) => current?.name === name && check());
    function finish(error?: Error): void {
      clearTimeout(timer);
      unsubscribe();
      if (error) reject(error);
      else resolve();
    }
    function check(): void {
      const conditions = view.entry('', name)?.read().status.conditions ?? [];
      const clash = conditions.find(({ type, status }) => type === 'NamesAccepted' && status === 'False');
      if (clash) finish(new Error(`its names are not accepted: ${clash.message}`));
      else if (conditions.some(({ type, status }) => type === 'Established' && status === 'True')) finish();
    }
    check();
  });
}

async function load(core: Core, manifest: Manifest): Promise<void> {
  const { kind, metadata } = manifest.object;
  try {
    await write(core, manifest);
    if (isDefinition(manifest)) await established(core, String(metadata?.name));
  } catch (error) {
    const name = [metadata?.namespace, metadata?.name ?? metadata?.generateName].filter(Boolean).join('/');
    throw new ConfigurationError(`${manifest.origin}: ${kind} ${JSON.stringify(name)}: ${messageOf(error)}`, { cause: error });
  }
}

export async function loadManifests(core: Core, manifests: readonly Manifest[]): Promise<void> {
  const remaining = new Set(manifests);
  for (const isDue of STAGES) {
    for (const manifest of [...remaining].filter(isDue)) {
      if (shouldYield()) await nextTurn();
      remaining.delete(manifest);
      await load(core, manifest);
    }
    await queuesSettled(core);
  }
}
