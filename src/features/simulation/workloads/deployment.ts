// A Deployment has a ReplicaSet for each template that it has had, and moves its pods from the old ones to the new.
import { isEqual } from '../../../base/json.ts';
import { stringifyJson } from '../../../model/codec/json.ts';
import type { ApiObject } from '../../../model/object.ts';
import type { Deployment, ReplicaSet } from '../../../model/schema/types/apps-v1.ts';
import type { Pod } from '../../../model/schema/types/core-v1.ts';
import { Actor } from '../actor.ts';
import { hashOf, PODS } from '../pods.ts';
import type { World } from '../world.ts';
import { deploymentStatus } from './deployment-status.ts';
import { REPLICA_SETS } from './replica-set.ts';
import { limitsOf, nextSizes, sizeOf } from './rollout.ts';

export const DEPLOYMENTS = 'deployments.apps';
const HASH = 'pod-template-hash';
const PREFIX = 'deployment.kubernetes.io/';
const REVISION = `${PREFIX}revision`;
const HISTORY = `${PREFIX}revision-history`;
const DESIRED = `${PREFIX}desired-replicas`;

const revisionOf = ({ metadata }: ApiObject): number => Number(metadata.annotations?.[REVISION]) || 0;

function hasTemplateOf({ spec: { template } }: Deployment, { spec }: ReplicaSet): boolean {
  const labels = { ...spec.template.metadata.labels, [HASH]: template.metadata.labels?.[HASH] };
  return isEqual({ ...spec.template, metadata: { ...spec.template.metadata, labels } }, template);
}

const sizeAnnotations = (deployment: Deployment): Record<string, string> => ({
  [DESIRED]: String(sizeOf(deployment)),
  [`${PREFIX}max-replicas`]: String(sizeOf(deployment) + limitsOf(deployment).surge),
});

/** The newest set carries its Deployment's annotations, such as the cause of the change, and the highest revision. */
function annotationsFor(
  { metadata }: Deployment,
  set: ReplicaSet | undefined,
  olds: readonly ReplicaSet[],
): Record<string, string> {
  const copied = Object.entries(metadata.annotations ?? {}).filter(
    ([key]) => !key.startsWith(PREFIX) && key !== 'kubectl.kubernetes.io/last-applied-configuration',
  );
  const own = set?.metadata.annotations;
  const revision = Math.max(0, ...olds.map(revisionOf)) + 1;
  if (set && revisionOf(set) >= revision) return { ...own, ...Object.fromEntries(copied) };
  const history = [own?.[HISTORY], own?.[REVISION]].filter(Boolean).join();
  return { ...own, ...Object.fromEntries(copied), [REVISION]: String(revision), ...(history && { [HISTORY]: history }) };
}

export function keepDeployments(world: World): void {
  const actor = new Actor(world, 'deployment-controller');

  function tellScaled(deployment: Deployment, name: string | undefined, from: number, to: number): Promise<void> {
    const message = `Scaled ${to > from ? 'up' : 'down'} replica set ${name} from ${from} to ${to}`;
    return actor.tell(DEPLOYMENTS, deployment, 'Normal', 'ScalingReplicaSet', message);
  }

  async function createSet(deployment: Deployment, olds: readonly ReplicaSet[], replicas: number): Promise<void> {
    const { metadata, spec, status } = deployment;
    const hash = hashOf(stringifyJson([spec.template, status.collisionCount ?? 0]), 10);
    const name = `${metadata.name?.slice(0, 242)}-${hash}`;
    if (world.get(REPLICA_SETS, metadata.namespace, name))
      return void (await actor.setStatus(DEPLOYMENTS, deployment, {
        ...status,
        collisionCount: (status.collisionCount ?? 0) + 1,
      }));
    const labels = { ...spec.template.metadata.labels, [HASH]: hash };
    await actor.create<ReplicaSet>(REPLICA_SETS, {
      metadata: {
        ...{ namespace: metadata.namespace, name, labels },
        annotations: { ...annotationsFor(deployment, undefined, olds), ...sizeAnnotations(deployment) },
        ownerReferences: [actor.referenceTo(DEPLOYMENTS, deployment)],
      },
      spec: {
        ...{ replicas, minReadySeconds: spec.minReadySeconds },
        selector: { ...spec.selector, matchLabels: { ...spec.selector?.matchLabels, [HASH]: hash } },
        template: { ...spec.template, metadata: { ...spec.template.metadata, labels } },
      },
    });
    if (replicas > 0) await tellScaled(deployment, name, 0, replicas);
  }

  /** Takes one step. Whatever it writes makes it run again. */
  async function advance(deployment: Deployment, newest: ReplicaSet | undefined, olds: readonly ReplicaSet[]): Promise<unknown> {
    const { spec } = deployment;
    const wasScaled = [...olds, newest].some(
      (set) => set && sizeOf(set) > 0 && set.metadata.annotations?.[DESIRED] !== String(sizeOf(deployment)),
    );
    const hasOldPods = spec.strategy.type === 'Recreate' && olds.some((set) => world.owned<Pod>(PODS, set).length > 0);
    const sizes = nextSizes(deployment, newest, olds, { wasScaled, hasOldPods });
    if (!newest && sizes.has(undefined)) return createSet(deployment, olds, sizes.get(undefined) ?? 0);

    const annotations = newest && annotationsFor(deployment, newest, olds);
    if (newest && (!isEqual(annotations, newest.metadata.annotations) || newest.spec.minReadySeconds !== spec.minReadySeconds)) {
      return actor.change(REPLICA_SETS, newest, (set) => {
        set.metadata.annotations = annotations;
        set.spec.minReadySeconds = spec.minReadySeconds;
      });
    }
    for (const [set, replicas] of sizes) {
      if (!set || (replicas === sizeOf(set) && !(wasScaled && replicas > 0))) continue;
      const isScaled = await actor.change(REPLICA_SETS, set, ({ metadata, spec: own }) => {
        metadata.annotations = { ...metadata.annotations, ...sizeAnnotations(deployment) };
        own.replicas = replicas;
      });
      if (isScaled && replicas !== sizeOf(set)) await tellScaled(deployment, set.metadata.name, sizeOf(set), replicas);
    }
    const beyondHistory = olds
      .filter(({ metadata }) => !metadata.deletionTimestamp)
      .slice(0, -(spec.revisionHistoryLimit ?? 10) || undefined);
    const unused = beyondHistory.filter((set) => sizeOf(set) === 0 && set.status.replicas === 0);
    return actor.each(newest && olds.every((set) => sizeOf(set) === 0) ? unused : [], (set) => actor.delete(REPLICA_SETS, set));
  }

  async function reconcile(deployment: Deployment): Promise<number | undefined> {
    const sets = await actor.claim<ReplicaSet>(DEPLOYMENTS, deployment, REPLICA_SETS);
    const newest = sets.find((set) => hasTemplateOf(deployment, set));
    const olds = sets.filter((set) => set !== newest).sort((left, right) => revisionOf(left) - revisionOf(right));
    if (!deployment.metadata.deletionTimestamp) await advance(deployment, newest, olds);

    const { status, deadline } = deploymentStatus(deployment, newest, sets, world);
    const revision = newest?.metadata.annotations?.[REVISION];
    if (revision && revision !== deployment.metadata.annotations?.[REVISION]) {
      // Through the status, where a changed annotation is no new generation.
      const edit = (object: Deployment): void => {
        Object.assign(object, { status }).metadata.annotations = { ...object.metadata.annotations, [REVISION]: revision };
      };
      await actor.change(DEPLOYMENTS, deployment, edit, { subresource: 'status' });
    } else await actor.setStatus(DEPLOYMENTS, deployment, status);
    return deadline;
  }

  const deployments = world.control('deployment', DEPLOYMENTS, reconcile, [REPLICA_SETS]);
  // Recreate waits until the old pods have gone, which no ReplicaSet's status tells.
  world.follow<Pod>(PODS, (current, _previous, { metadata }) => {
    if (!current) deployments.wakeAll(metadata.namespace, ({ spec }) => spec.strategy.type === 'Recreate');
  });
}
