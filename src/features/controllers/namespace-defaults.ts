// The two objects that every namespace has, so that pods can be created in it.
import { isEqual } from '../../base/json.ts';
import type { ConfigMap } from '../../model/schema/types/core-v1.ts';
import type { Core } from '../../rest/core.ts';
import { Queue } from '../../rest/reconciling/queue.ts';
import { follow, lifecycleOf, writerFor } from './access.ts';

const DESCRIPTION = 'kubernetes.io/description';

/** Runs `keep` for each namespace that is not being deleted, and again when its object of this name changes. */
function keepInEachNamespace(core: Core, id: string, name: string, keep: (namespace: string) => Promise<unknown>): void {
  const { objects, catalog } = core;
  if (!catalog.byId(id)) return;
  const queue = new Queue(core, `${id} ${name}`, async (namespace) => {
    const stored = objects.view('namespaces').entry('', namespace);
    if (stored && !lifecycleOf(stored).deletionTimestamp) await keep(namespace);
  });
  follow(core, 'namespaces', (current) => current && queue.add(current.name));
  objects.view(id).onChange((current, previous) => {
    const changed = current ?? previous;
    if (changed?.name === name) queue.add(changed.namespace);
  });
}

export function keepDefaultServiceAccounts(core: Core): void {
  const [id, name] = ['serviceaccounts', 'default'];
  const writer = writerFor(core, 'service-account-controller');
  keepInEachNamespace(core, id, name, async (namespace) => {
    if (!core.objects.view(id).entry(namespace, name)) await core.objects.create(id, { metadata: { namespace, name } }, writer);
  });
}

export function publishRootCa(core: Core, rootCa: string): void {
  const [id, name] = ['configmaps', 'kube-root-ca.crt'];
  const writer = writerFor(core, 'root-ca-cert-publisher');
  const data = { 'ca.crt': rootCa };
  const annotations = { [DESCRIPTION]: "The authority with which a pod checks the API server's certificate." };

  /** Servers on one etcd may each have an authority of their own. They add to the bundle, or they would fight over it. */
  function wantedData(published = ''): Record<string, string> {
    if (!core.cache.store.isShared) return data;
    return { 'ca.crt': published.includes(rootCa) ? published : published + rootCa };
  }

  function mend(configMap: ConfigMap): boolean {
    const wanted = wantedData(configMap.data?.['ca.crt']);
    if (isEqual(configMap.data, wanted) && configMap.metadata.annotations?.[DESCRIPTION]) return false;
    configMap.data = wanted;
    configMap.metadata.annotations = { ...configMap.metadata.annotations, ...annotations };
    return true;
  }

  keepInEachNamespace(core, id, name, (namespace) =>
    core.objects.view(id).entry(namespace, name)
      ? core.objects.update(id, namespace, name, mend, writer)
      : core.objects.create<ConfigMap>(id, { metadata: { namespace, name, annotations }, data }, writer),
  );
}
