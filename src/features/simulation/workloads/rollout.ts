// How large each ReplicaSet of a Deployment should be next.
import type { Deployment, ReplicaSet } from '../../../model/schema/types/apps-v1.ts';
import { amountIn } from '../conditions.ts';

/** `undefined` stands for the set of the present template, when that is yet to be made. */
type Sizes = Map<ReplicaSet | undefined, number>;

export const sizeOf = (object: Deployment | ReplicaSet | undefined): number => (object ? (object.spec.replicas ?? 1) : 0);
const availableIn = (set: ReplicaSet | undefined): number => Math.min(set?.status.availableReplicas ?? 0, sizeOf(set));
export const sumOf = <T>(items: readonly T[], count: (item: T) => number | undefined): number =>
  items.reduce((sum, item) => sum + (count(item) ?? 0), 0);

export function limitsOf(deployment: Deployment): { surge: number; unavailable: number } {
  const [wanted, { rollingUpdate }] = [sizeOf(deployment), deployment.spec.strategy];
  if (!rollingUpdate || wanted === 0) return { surge: 0, unavailable: 0 };
  const surge = amountIn(rollingUpdate.maxSurge, wanted, Math.ceil);
  // Rounding can make both zero, and then nothing could ever move.
  return {
    surge,
    unavailable: Math.min(amountIn(rollingUpdate.maxUnavailable, wanted, Math.floor) || Number(surge === 0), wanted),
  };
}

/** A change of `replicas` during a rollout is shared among the sets by their size. */
function scaled(deployment: Deployment, newest: ReplicaSet | undefined, olds: readonly ReplicaSet[]): Sizes {
  const sets = newest ? [...olds, newest] : olds;
  const active = sets.filter((set) => sizeOf(set) > 0).reverse();
  const [largest = sets.at(-1), ...others] = active.toSorted((left, right) => sizeOf(right) - sizeOf(left));
  if (!largest) return new Map();
  const total = sizeOf(deployment) + (others.length > 0 ? limitsOf(deployment).surge : 0);
  const shares = others.map((set) => [set, Math.round((sizeOf(set) * total) / sumOf(active, sizeOf))] as const);
  return new Map([...shares, [largest, Math.max(total - sumOf(shares, ([, size]) => size), 0)]]);
}

function rolled(deployment: Deployment, newest: ReplicaSet | undefined, olds: readonly ReplicaSet[]): Sizes {
  const [wanted, { surge, unavailable }] = [sizeOf(deployment), limitsOf(deployment)];
  const total = sumOf(olds, sizeOf) + sizeOf(newest);
  const grown = Math.min(wanted, sizeOf(newest) + Math.max(wanted + surge - total, 0));
  if (!newest || grown !== sizeOf(newest)) return new Map([[newest, grown]]);

  // Old pods that serve nobody go first. All together, no more may go than leaves enough available.
  let spare = total - (wanted - unavailable) - (sizeOf(newest) - availableIn(newest));
  const sizes: Sizes = new Map(olds.map((set) => [set, sizeOf(set)]));
  for (const floorOf of [availableIn, () => 0]) {
    for (const set of olds) {
      const size = sizes.get(set) ?? 0;
      const taken = Math.max(Math.min(spare, size - floorOf(set)), 0);
      sizes.set(set, size - taken);
      spare -= taken;
    }
  }
  return sizes;
}

export function nextSizes(
  deployment: Deployment,
  newest: ReplicaSet | undefined,
  olds: readonly ReplicaSet[],
  { wasScaled, hasOldPods }: { wasScaled: boolean; hasOldPods: boolean },
): Sizes {
  if (deployment.spec.paused || wasScaled) return scaled(deployment, newest, olds);
  if (deployment.spec.strategy.type !== 'Recreate') return rolled(deployment, newest, olds);
  const isClear = !hasOldPods && olds.every((set) => sizeOf(set) === 0);
  return new Map(isClear ? [[newest, sizeOf(deployment)]] : olds.map((set) => [set, 0]));
}
