// Keeps, for each Website, a ConfigMap with its page. The Website owns it, so the garbage collector does the cleaning up.
import { setTimeout as sleep } from 'node:timers/promises';
import {
  ApiException,
  CustomObjectsApi,
  type KubeConfig,
  KubernetesObjectApi,
  makeInformer,
  PatchStrategy,
} from '@kubernetes/client-node';

export const WEBSITES = { group: 'example.com', version: 'v1', plural: 'websites' };
const MANAGER = 'website-operator';
const RETRY_MS = 50;

export interface Website {
  apiVersion: string;
  kind: string;
  metadata: { name: string; namespace: string; uid?: string; generation?: number };
  spec: { html: string };
  status?: { observedGeneration?: number };
}

async function reconcile(config: KubeConfig, { name, namespace }: Website['metadata']): Promise<void> {
  const websites = config.makeApiClient(CustomObjectsApi);
  const website: Website = await websites.getNamespacedCustomObject({ ...WEBSITES, namespace, name });
  const { apiVersion, kind, metadata, spec, status } = website;
  if (status?.observedGeneration === metadata.generation) return;

  const ownerReferences = [{ apiVersion, kind, name, uid: metadata.uid ?? '', controller: true }];
  const page = {
    apiVersion: 'v1',
    kind: 'ConfigMap',
    metadata: { name, namespace, ownerReferences },
    data: { 'index.html': spec.html },
  };
  await KubernetesObjectApi.makeApiClient(config).patch(page, undefined, undefined, MANAGER, true, PatchStrategy.ServerSideApply);

  const body = { ...website, status: { observedGeneration: metadata.generation } };
  await websites.replaceNamespacedCustomObjectStatus({ ...WEBSITES, namespace, name, body });
}

export async function startOperator(config: KubeConfig): Promise<{ stop(): Promise<void> }> {
  const list = () => config.makeApiClient(CustomObjectsApi).listClusterCustomObject(WEBSITES);
  const informer = makeInformer<Website>(config, '/apis/example.com/v1/websites', list);
  let isStopped = false;
  let work = Promise.resolve();

  /** One Website at a time. One that fails goes to the back of the queue. */
  function enqueue(website: Website): void {
    work = work.then(async () => {
      if (isStopped) return;
      await reconcile(config, website.metadata).catch((error) => {
        const isGone = error instanceof ApiException && error.code === 404;
        if (!isGone) void sleep(RETRY_MS).then(() => enqueue(website));
      });
    });
  }

  async function watchAgain(): Promise<void> {
    await sleep(RETRY_MS);
    if (!isStopped) await informer.start().catch(watchAgain);
  }

  informer.on('add', enqueue);
  informer.on('update', enqueue);
  informer.on('error', watchAgain);
  await informer.start();
  return {
    async stop() {
      isStopped = true;
      await informer.stop();
      await work;
    },
  };
}
