// A StatefulSet keeps numbered pods, each with claims of its own.
import { isFinished } from '../../../kinds/core/pod-status.ts';
import type { ControllerRevision, StatefulSet } from '../../../model/schema/types/apps-v1.ts';
import type { PersistentVolumeClaim, Pod } from '../../../model/schema/types/core-v1.ts';
import { Actor } from '../actor.ts';
import { CLAIMS } from '../around/volumes.ts';
import { amountIn } from '../conditions.ts';
import { availability, isReady, PODS, PodKeeper } from '../pods.ts';
import type { World } from '../world.ts';
import { REVISION_HASH, REVISIONS, recordRevision, revisionOf, templateIn } from './revisions.ts';

export const STATEFUL_SETS = 'statefulsets.apps';

const ordinalOf = ({ metadata }: Pod): number => Number(/-(\d+)$/.exec(metadata.name ?? '')?.[1]);

/** The ordinals below this keep the template from before the update. */
function partitionOf({ spec: { updateStrategy, ordinals } }: StatefulSet): number {
  return (ordinals?.start ?? 0) + (updateStrategy.rollingUpdate?.partition ?? 0);
}

export function keepStatefulSets(world: World): void {
  const actor = new Actor(world, 'statefulset-controller');
  const keeper = new PodKeeper(world, actor, STATEFUL_SETS);
  const history = { world, actor, id: STATEFUL_SETS, hashLabel: 'controller.kubernetes.io/hash' };

  async function createPod(set: StatefulSet, ordinal: number, revision: string): Promise<void> {
    const { namespace, name: setName } = set.metadata;
    const { volumeClaimTemplates = [], serviceName, selector, persistentVolumeClaimRetentionPolicy: retention } = set.spec;
    const name = `${setName}-${ordinal}`;
    const volumes = [];
    for (const { metadata, spec } of volumeClaimTemplates) {
      const claimName = `${metadata.name}-${name}`;
      volumes.push({ name: metadata.name ?? '', persistentVolumeClaim: { claimName } });
      if (world.get(CLAIMS, namespace, claimName)) continue;
      const labels = { ...metadata.labels, ...selector?.matchLabels };
      const ownerReferences = retention?.whenDeleted === 'Delete' ? [actor.referenceTo(STATEFUL_SETS, set)] : undefined;
      const own = { namespace, name: claimName, labels, annotations: metadata.annotations, ownerReferences };
      await actor.create<PersistentVolumeClaim>(CLAIMS, { metadata: own, spec });
    }
    const recorded = world.get<ControllerRevision>(REVISIONS, namespace, revision);
    const template = recorded ? templateIn(recorded) : set.spec.template;
    const others = template.spec.volumes?.filter(
      (volume) => !volumeClaimTemplates.some(({ metadata }) => metadata.name === volume.name),
    );
    const labels = {
      [REVISION_HASH]: revision,
      'statefulset.kubernetes.io/pod-name': name,
      'apps.kubernetes.io/pod-index': `${ordinal}`,
    };
    const spec = { hostname: name, subdomain: serviceName, volumes: [...volumes, ...(others ?? [])] };
    await keeper.create(set, template, { metadata: { name, labels }, spec });
  }

  async function scaleDown(set: StatefulSet, pod: Pod): Promise<void> {
    await keeper.delete(set, [pod]);
    if (set.spec.persistentVolumeClaimRetentionPolicy?.whenScaled !== 'Delete') return;
    for (const { metadata } of set.spec.volumeClaimTemplates ?? []) {
      const claim = world.get<PersistentVolumeClaim>(CLAIMS, pod.metadata.namespace, `${metadata.name}-${pod.metadata.name}`);
      if (claim) await actor.delete(CLAIMS, claim);
    }
  }

  /** In order, it does one thing and then waits for it. */
  async function advance(
    set: StatefulSet,
    pods: Pod[],
    available: ReadonlySet<Pod>,
    current: string,
    update: string,
  ): Promise<void> {
    const { replicas = 1, ordinals, podManagementPolicy, updateStrategy } = set.spec;
    const [first, isOrdered] = [ordinals?.start ?? 0, podManagementPolicy !== 'Parallel'];
    const byOrdinal = new Map(pods.map((pod) => [ordinalOf(pod), pod]));
    for (let ordinal = first; ordinal < first + replicas; ordinal++) {
      const pod = byOrdinal.get(ordinal);
      if (!pod) await createPod(set, ordinal, ordinal < partitionOf(set) ? current : update);
      else if (isFinished(pod.status)) await keeper.delete(set, [pod]);
      if (isOrdered && !(pod && available.has(pod))) return;
    }
    const highestFirst = pods.toSorted((left, right) => ordinalOf(right) - ordinalOf(left));
    const isSurplus = (pod: Pod): boolean => !(ordinalOf(pod) >= first && ordinalOf(pod) < first + replicas);
    for (const pod of highestFirst.filter(isSurplus)) {
      await scaleDown(set, pod);
      if (isOrdered) return;
    }
    if (updateStrategy.type === 'OnDelete') return;
    const kept = highestFirst.filter((pod) => !isSurplus(pod));
    const outdated = kept.filter((pod) => ordinalOf(pod) >= partitionOf(set) && revisionOf(pod) !== update);
    const allowed = Math.max(amountIn(updateStrategy.rollingUpdate?.maxUnavailable ?? 1, replicas, Math.floor), 1);
    const down = replicas - kept.filter((pod) => available.has(pod)).length;
    // An outdated pod that is not available costs nothing to replace, once it is its turn.
    const isStuck =
      outdated[0] && !available.has(outdated[0]) && !kept.some((pod) => revisionOf(pod) === update && !available.has(pod));
    await keeper.delete(set, outdated.slice(0, Math.max(allowed - down, Number(Boolean(isStuck)))));
  }

  async function reconcile(set: StatefulSet): Promise<number | undefined> {
    const pods = await actor.claim<Pod>(STATEFUL_SETS, set, PODS);
    const { name: update } = await recordRevision(history, set, [set.status.currentRevision, ...new Set(pods.map(revisionOf))]);
    const { available, next } = availability(pods, set.spec.minReadySeconds, world.now);
    const countAt = (revision: string): number =>
      pods.filter((pod) => !pod.metadata.deletionTimestamp && revisionOf(pod) === revision).length;
    const ready = pods.filter(isReady).length;
    const isRolledOut = [pods.length, countAt(update), ready].every((count) => count === (set.spec.replicas ?? 1));
    const current = (isRolledOut ? undefined : set.status.currentRevision) ?? update;
    await actor.setStatus(STATEFUL_SETS, set, {
      observedGeneration: set.metadata.generation,
      replicas: pods.length,
      readyReplicas: ready || undefined,
      availableReplicas: available.length,
      currentReplicas: countAt(current) || undefined,
      updatedReplicas: countAt(update) || undefined,
      currentRevision: current,
      updateRevision: update,
      collisionCount: 0,
    });
    if (!set.metadata.deletionTimestamp) await advance(set, pods, new Set(available), current, update);
    return next;
  }

  world.control('statefulset', STATEFUL_SETS, reconcile, [PODS]);
}
