// Empties a namespace that is being deleted, says in its conditions what remains, and lets it go once nothing does.
import { messageOf } from '../../base/errors.ts';
import { ExpiringMap } from '../../base/runtime/expiring-map.ts';
import { formatTime } from '../../model/codec/time.ts';
import type { Namespace, NamespaceCondition } from '../../model/schema/types/core-v1.ts';
import type { Core } from '../../rest/core.ts';
import type { Stored } from '../../rest/objects.ts';
import { Queue } from '../../rest/reconciling/queue.ts';
import { follow, forEachResource, ignoreMissing, lifecycleOf, storedResources, writeEach, writerFor } from './access.ts';

const CONTENT_FINALIZER = 'kubernetes';
/** A create that was admitted just before its namespace was deleted can be stored this much later. */
const LATE_CREATE_MS = 5 * 60_000;
const MOST_REMEMBERED = 10_000;

interface Content {
  readonly id: string;
  /** As conditions spell it, with a dot even before an empty group. */
  readonly title: string;
  readonly stored: Stored<unknown>;
}

function contentsOf(core: Core, namespace: string): Content[] {
  return storedResources(core)
    .filter(({ kind, collection }) => kind.isNamespaced && collection.size > 0)
    .flatMap(({ id, resource, group }) =>
      core.objects
        .view(id)
        .entries(namespace)
        .map((stored) => ({ id, title: `${resource}.${group}`, stored })),
    );
}

function tally(names: readonly string[], describe: (name: string, count: number) => string): string {
  const counts = new Map<string, number>();
  for (const name of names) counts.set(name, (counts.get(name) ?? 0) + 1);
  return [...counts]
    .map(([name, count]) => describe(name, count))
    .sort()
    .join(', ');
}

function conditionsFor(remaining: readonly Content[], errors: readonly unknown[]): NamespaceCondition[] {
  const titles = remaining.map(({ title }) => title);
  const objects = tally(titles, (title, count) => `${title} has ${count} resource instances`);
  const held = remaining.flatMap(({ stored }) => lifecycleOf(stored).finalizers ?? []);
  const finalizers = tally(held, (finalizer, count) => `${finalizer} in ${count} resource instances`);
  const failure = errors.length > 0 && `Some content could not be deleted: ${messageOf(errors[0])}`;
  const good = (reason: string, message: string) => ({ status: 'False', reason, message });
  const bad = (reason: string, message: string) => ({ status: 'True', reason, message });
  return [
    { type: 'NamespaceDeletionDiscoveryFailure', ...good('ResourcesDiscovered', 'Every resource is known') },
    { type: 'NamespaceDeletionGroupVersionParsingFailure', ...good('ParsedGroupVersions', 'Every API version is understood') },
    {
      type: 'NamespaceDeletionContentFailure',
      ...(failure ? bad('ContentDeletionFailed', failure) : good('ContentDeleted', 'No deletion has failed')),
    },
    {
      type: 'NamespaceContentRemaining',
      ...(objects ? bad('SomeResourcesRemain', `Still here: ${objects}`) : good('ContentRemoved', 'Nothing is left')),
    },
    {
      type: 'NamespaceFinalizersRemaining',
      ...(finalizers
        ? bad('SomeFinalizersRemain', `Waiting for finalizers: ${finalizers}`)
        : good('ContentHasNoFinalizers', 'No finalizer holds anything')),
    },
  ];
}

function setConditions({ status }: Namespace, wanted: readonly NamespaceCondition[], now: string): void {
  const conditions = new Map(status.conditions?.map((condition) => [condition.type, condition]));
  for (const condition of wanted) {
    const old = conditions.get(condition.type);
    conditions.set(condition.type, {
      ...condition,
      lastTransitionTime: old?.status === condition.status ? old.lastTransitionTime : now,
    });
  }
  status.conditions = [...conditions.values()];
}

export function deleteNamespaces(core: Core): void {
  const { objects, clock } = core;
  const writer = writerFor(core, 'namespace-controller');
  const namespaces = objects.view<Namespace>('namespaces');
  const lately = new ExpiringMap<true>(clock, MOST_REMEMBERED);

  function isDoomed(name: string): boolean {
    const stored = namespaces.entry('', name);
    return stored ? lifecycleOf(stored).deletionTimestamp !== undefined : lately.get(name) === true;
  }

  function remove(contents: readonly Content[]): Promise<unknown[]> {
    // An object that is held is deleted only once, unless it waits for its dependents, which go with the namespace anyway.
    const due = contents.filter(({ stored }) => {
      const { deletionTimestamp, finalizers = [] } = lifecycleOf(stored);
      return !deletionTimestamp || finalizers.includes('orphan') || finalizers.includes('foregroundDeletion');
    });
    return writeEach(core, due, ({ id, stored }) => {
      const how = { propagationPolicy: 'Background', preconditions: { uid: lifecycleOf(stored).uid } } as const;
      return objects.delete(id, stored.namespace, stored.name, how, writer);
    });
  }

  /** Pods go first, so that none runs on without its network policy or its secrets. */
  async function empty(name: string): Promise<{ remaining: Content[]; errors: unknown[] }> {
    const pods = (): Content[] => contentsOf(core, name).filter(({ id }) => id === 'pods');
    const errors = await remove(pods());
    const remaining = pods();
    if (remaining.length > 0 || !isDoomed(name)) return { remaining, errors };
    return { errors: await remove(contentsOf(core, name)), remaining: contentsOf(core, name) };
  }

  async function reconcile(name: string): Promise<void> {
    await objects.catchUp();
    const namespace = namespaces.get('', name);
    if (!isDoomed(name) || (namespace && !namespace.spec.finalizers?.length)) return;
    const { remaining, errors } = await empty(name);
    const write = (subresource: string, edit: (object: Namespace) => void): Promise<unknown> => {
      const change = (object: Namespace): unknown => object.metadata.uid === namespace?.metadata.uid && edit(object);
      return objects.update('namespaces', '', name, change, { ...writer, subresource }).catch(ignoreMissing);
    };
    await write('status', (object) => setConditions(object, conditionsFor(remaining, errors), formatTime(clock.now())));
    if (errors.length > 0) throw errors[0];
    if (remaining.length > 0) return;
    await write('finalize', ({ spec }) => {
      spec.finalizers = spec.finalizers?.filter((finalizer) => finalizer !== CONTENT_FINALIZER);
    });
  }

  const queue = new Queue(core, 'namespace deletion', reconcile);
  follow(core, 'namespaces', (current, previous) => {
    if (previous && !current) lately.set(previous.name, true, LATE_CREATE_MS);
    const isNews = current && !(previous && lifecycleOf(previous).deletionTimestamp);
    if (isNews && isDoomed(current.name)) queue.add(current.name);
  });
  forEachResource(core, ({ id, kind }) => {
    if (!kind.isNamespaced) return undefined;
    return objects.view(id).onChange((current, previous) => {
      const namespace = (current ?? previous)?.namespace ?? '';
      if (isDoomed(namespace)) queue.add(namespace);
    });
  });
}
