// What runs on each node, and what that takes.
import { getMember } from '../../../base/json.ts';
import { isFinished } from '../../../kinds/core/pod-status.ts';
import { startedContainers } from '../../../kinds/pod-spec/container-lists.ts';
import { containerTotals } from '../../../kinds/pod-spec/pod-resources.ts';
import { Quantity } from '../../../model/codec/quantity.ts';
import type { Node, Pod, PodSpec } from '../../../model/schema/types/core-v1.ts';
import { idOf } from '../world.ts';

/** Thousandths, by resource. A port of the host counts as a resource of which there is one. */
export type Demand = ReadonlyMap<string, number>;

export const PORT = 'port ';
const milli = (amount: Quantity): number => Number(amount.milliValue());

export function demandOf(spec: PodSpec): Demand {
  const demand = new Map([['pods', 1000]]);
  for (const [name, total] of containerTotals(spec, 'requests')) demand.set(name, milli(total));
  for (const [name, amount] of Object.entries(spec.resources?.requests ?? {})) demand.set(name, milli(Quantity.parse(amount)));
  for (const [name, amount] of Object.entries(spec.overhead ?? {}))
    demand.set(name, (demand.get(name) ?? 0) + milli(Quantity.parse(amount)));
  for (const { hostPort, protocol } of startedContainers(spec).flatMap(({ ports }) => ports ?? []))
    if (hostPort) demand.set(`${PORT}${protocol} ${hostPort}`, 1000);
  return demand;
}

/** One node's pods. */
export class Berth {
  readonly pods = new Map<string, Pod>();
  readonly #taken = new Map<string, number>();

  count(pod: Pod, sign: 1 | -1): void {
    for (const [name, amount] of demandOf(pod.spec)) this.#taken.set(name, (this.#taken.get(name) ?? 0) + sign * amount);
  }

  /** The resources of which there is too little left. */
  lacking(demand: Demand, { status }: Node): string[] {
    const room = (name: string): number =>
      name.startsWith(PORT) ? 1000 : milli(Quantity.parse(getMember(status.allocatable, name) ?? '0'));
    return [...demand]
      .filter(([name, amount]) => amount > 0 && amount + (this.#taken.get(name) ?? 0) > room(name))
      .map(([name]) => name);
  }
}

export class Occupancy {
  /** The placed pods that keep others away. */
  readonly repelling = new Map<string, { readonly pod: Pod; readonly node: string }>();
  readonly #berths = new Map<string, Berth>();
  readonly #nodeOfPod = new Map<string, string>();

  on(node = ''): Berth {
    const berth = this.#berths.get(node) ?? new Berth();
    this.#berths.set(node, berth);
    return berth;
  }

  /** Notes where a pod is, or is about to be. Without a node, or once it has ended, it takes no room. */
  place(pod: Pod, node: string | undefined): void {
    const id = idOf(pod);
    const former = this.#berths.get(this.#nodeOfPod.get(id) ?? '');
    const known = former?.pods.get(id);
    if (known) former?.count(known, -1);
    former?.pods.delete(id);
    this.#nodeOfPod.delete(id);
    this.repelling.delete(id);
    if (!node || isFinished(pod.status)) return;
    this.on(node).pods.set(id, pod);
    this.on(node).count(pod, 1);
    this.#nodeOfPod.set(id, node);
    if (pod.spec.affinity?.podAntiAffinity?.requiredDuringSchedulingIgnoredDuringExecution) this.repelling.set(id, { pod, node });
  }
}
