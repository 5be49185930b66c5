// Keeps, for each Website, a ConfigMap with its page and a Deployment that serves it. The Website owns both, so the garbage
// collector does the cleaning up.
import { setTimeout as sleep } from 'node:timers/promises';
import {
  ApiException,
  AppsV1Api,
  CustomObjectsApi,
  type KubeConfig,
  type KubernetesObject,
  KubernetesObjectApi,
  makeInformer,
  PatchStrategy,
  type V1Deployment,
} from '@kubernetes/client-node';

export const WEBSITES = { group: 'example.com', version: 'v1', plural: 'websites' };
const MANAGER = 'website-operator';
const RETRY_MS = 50;

export interface Website {
  apiVersion: string;
  kind: string;
  metadata: { name: string; namespace: string; uid?: string; generation?: number };
  spec: { html: string; image?: string };
  status?: { observedGeneration?: number; ready?: boolean };
}

const REPLICAS = 2;

function deploymentFor({ metadata: { name }, spec }: Website): V1Deployment {
  const labels = { website: name };
  const server = { name: 'server', image: spec.image, volumeMounts: [{ name: 'page', mountPath: '/usr/share/nginx/html' }] };
  const template = { metadata: { labels }, spec: { containers: [server], volumes: [{ name: 'page', configMap: { name } }] } };
  return { apiVersion: 'apps/v1', kind: 'Deployment', spec: { replicas: REPLICAS, selector: { matchLabels: labels }, template } };
}

const isRolledOut = ({ metadata, status }: V1Deployment): boolean =>
  status?.observedGeneration === metadata?.generation &&
  [status?.replicas, status?.updatedReplicas, status?.availableReplicas].every((count) => count === REPLICAS);

async function reconcile(config: KubeConfig, { name, namespace }: Website['metadata']): Promise<void> {
  const websites = config.makeApiClient(CustomObjectsApi);
  const website: Website = await websites.getNamespacedCustomObject({ ...WEBSITES, namespace, name });
  const { apiVersion, kind, metadata, spec, status } = website;
  const ownerReferences = [{ apiVersion, kind, name, uid: metadata.uid ?? '', controller: true }];
  const apply = <T extends object>(object: T) =>
    KubernetesObjectApi.makeApiClient(config).patch(
      { ...object, metadata: { name, namespace, ownerReferences } },
      ...([undefined, undefined, MANAGER, true, PatchStrategy.ServerSideApply] as const),
    );

  await apply({ apiVersion: 'v1', kind: 'ConfigMap', data: { 'index.html': spec.html } });
  const ready = isRolledOut(await apply(deploymentFor(website)));
  if (status?.observedGeneration === metadata.generation && status?.ready === ready) return;
  const body = { ...website, status: { observedGeneration: metadata.generation, ready } };
  await websites.replaceNamespacedCustomObjectStatus({ ...WEBSITES, namespace, name, body });
}

export async function startOperator(config: KubeConfig): Promise<{ stop(): Promise<void> }> {
  const list = () => config.makeApiClient(CustomObjectsApi).listClusterCustomObject(WEBSITES);
  const listDeployments = () => config.makeApiClient(AppsV1Api).listDeploymentForAllNamespaces();
  // A Deployment has its Website's name, so a change of either is a reason to look at that.
  const informers = [
    makeInformer<KubernetesObject>(config, '/apis/example.com/v1/websites', list),
    makeInformer<KubernetesObject>(config, '/apis/apps/v1/deployments', listDeployments),
  ];
  let isStopped = false;
  let work = Promise.resolve();

  /** One Website at a time. One that fails goes to the back of the queue. */
  function enqueue(object: KubernetesObject): void {
    work = work.then(async () => {
      if (isStopped) return;
      await reconcile(config, object.metadata as Website['metadata']).catch((error) => {
        const isGone = error instanceof ApiException && error.code === 404;
        if (!isGone) void sleep(RETRY_MS).then(() => enqueue(object));
      });
    });
  }

  for (const informer of informers) {
    const watchAgain = async (): Promise<void> => {
      await sleep(RETRY_MS);
      if (!isStopped) await informer.start().catch(watchAgain);
    };
    informer.on('add', enqueue);
    informer.on('update', enqueue);
    informer.on('error', watchAgain);
    await informer.start();
  }
  return {
    async stop() {
      isStopped = true;
      await Promise.all(informers.map((informer) => informer.stop()));
      await work;
    },
  };
}
