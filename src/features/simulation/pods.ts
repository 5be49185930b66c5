// What the controllers ask of a pod, and how they make one from a template.
import { createHash } from 'node:crypto';
import { messageOf } from '../../base/errors.ts';
import { isFinished } from '../../kinds/core/pod-status.ts';
import type { ApiObject } from '../../model/object.ts';
import type { Pod, PodSpec, PodTemplateSpec } from '../../model/schema/types/core-v1.ts';
import type { ObjectMeta } from '../../model/schema/types/meta-v1.ts';
import type { Actor } from './actor.ts';
import { conditionOf, isTrue, timeOf } from './conditions.ts';
import { earliest, type World } from './world.ts';

export const PODS = 'pods';
/** Without vowels, so that no name spells a word. */
const NAME_LETTERS = 'bcdfghjklmnpqrstvwxz2456789';
const MAX_PREFIX_LENGTH = 58;

export const isActive = ({ metadata, status }: Pod): boolean => !metadata.deletionTimestamp && !isFinished(status);
export const isReady = ({ status }: Pod): boolean => isTrue(status.conditions, 'Ready');

export function hashOf(text: string, length: number): string {
  const digest = createHash('sha256').update(text).digest().subarray(0, length);
  return Array.from(digest, (byte) => NAME_LETTERS[byte % NAME_LETTERS.length]).join('');
}

/** The pods that have been ready for long enough, and when the next one will have been. */
export function availability(
  pods: readonly Pod[],
  minReadySeconds = 0,
  now: number,
): { available: Pod[]; next: number | undefined } {
  const ready = pods.filter((pod) => isReady(pod) && !pod.metadata.deletionTimestamp);
  if (minReadySeconds === 0) return { available: ready, next: undefined };
  const from = (pod: Pod): number =>
    timeOf(conditionOf(pod.status.conditions, 'Ready')?.lastTransitionTime) + minReadySeconds * 1000;
  return { available: ready.filter((pod) => from(pod) <= now), next: earliest(ready.map(from).filter((time) => time > now)) };
}

/** The order in which surplus pods go: those that serve least, then the cheapest, then the newest. */
export function leastUsefulFirst(pods: readonly Pod[]): Pod[] {
  const worth = (pod: Pod): number =>
    Number(Boolean(pod.spec.nodeName)) + Number(pod.status.phase === 'Running') + Number(isReady(pod));
  const cost = ({ metadata }: Pod): number => Number(metadata.annotations?.['controller.kubernetes.io/pod-deletion-cost']) || 0;
  return pods.toReversed().sort((left, right) => worth(left) - worth(right) || cost(left) - cost(right));
}

interface Particulars {
  readonly metadata?: Partial<ObjectMeta>;
  readonly spec?: Partial<PodSpec>;
}

/** Makes and deletes the pods of one sort of workload, and records that. */
export class PodKeeper {
  readonly #world: World;
  readonly #actor: Actor;
  readonly #ownerId: string;
  #count = 0;

  constructor(world: World, actor: Actor, ownerId: string) {
    this.#world = world;
    this.#actor = actor;
    this.#ownerId = ownerId;
  }

  async create(owner: ApiObject, template: PodTemplateSpec, { metadata = {}, spec }: Particulars = {}): Promise<void> {
    const { namespace } = owner.metadata;
    const { labels, annotations, finalizers = [] } = template.metadata;
    const generateName = metadata.generateName ?? `${owner.metadata.name}-`;
    const name = metadata.name ?? this.#unusedName(namespace, generateName);
    const pod = {
      metadata: {
        ...{ namespace, name, generateName },
        labels: { ...labels, ...metadata.labels },
        annotations: { ...annotations, ...metadata.annotations },
        finalizers: [...finalizers, ...(metadata.finalizers ?? [])],
        ownerReferences: [this.#actor.referenceTo(this.#ownerId, owner)],
      },
      spec: { ...template.spec, ...spec },
    };
    try {
      await this.#actor.create<Pod>(PODS, pod);
    } catch (error) {
      await this.#actor.tell(this.#ownerId, owner, 'Warning', 'FailedCreate', `Error creating: ${messageOf(error)}`);
      throw error;
    }
    await this.#actor.tell(this.#ownerId, owner, 'Normal', 'SuccessfulCreate', `Created pod: ${name}`);
  }

  delete(owner: ApiObject, pods: readonly Pod[]): Promise<void> {
    return this.#actor.each(
      pods.filter(({ metadata }) => !metadata.deletionTimestamp),
      async (pod) => {
        await this.#actor.delete(PODS, pod);
        await this.#actor.tell(this.#ownerId, owner, 'Normal', 'SuccessfulDelete', `Deleted pod: ${pod.metadata.name}`);
      },
    );
  }

  /** It looks random, but the same steps give the same names. */
  #unusedName(namespace: string | undefined, prefix: string): string {
    for (;;) {
      const name = prefix.slice(0, MAX_PREFIX_LENGTH) + hashOf(`${prefix} ${this.#count++}`, 5);
      if (!this.#world.get(PODS, namespace, name)) return name;
    }
  }
}
