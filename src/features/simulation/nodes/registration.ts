// The simulated nodes: what makes a Node one of them, and what its kubelet would report.
import { ConfigurationError } from '../../../base/errors.ts';
import { every } from '../../../base/runtime/clock.ts';
import { formatMicroTime, formatTime } from '../../../model/codec/time.ts';
import { gitVersion } from '../../../model/release/version.ts';
import type { Lease } from '../../../model/schema/types/coordination-v1.ts';
import type { Node, NodeCondition, Taint } from '../../../model/schema/types/core-v1.ts';
import { OWN_WRITE } from '../../../rest/reconciling/loop.ts';
import { Queue } from '../../../rest/reconciling/queue.ts';
import { callerFor } from '../../controllers/access.ts';
import { Actor } from '../actor.ts';
import { conditionOf, withCondition } from '../conditions.ts';
import type { World } from '../world.ts';

export const NODES = 'nodes';
export const SIMULATED = 'pinnace.test/simulated';
export const LOST = 'pinnace.test/lost';
const LEASES = 'leases.coordination.k8s.io';
const LEASE_NAMESPACE = 'kube-node-lease';
const RENEWAL_MS = 10_000;
const CAPACITY = { cpu: '32', memory: '128Gi', 'ephemeral-storage': '1Ti', pods: '110' };

export interface NodeSettings {
  readonly name?: string | undefined;
  readonly labels?: Readonly<Record<string, string>> | undefined;
  readonly taints?: readonly Readonly<Taint>[] | undefined;
  readonly capacity?: Readonly<Record<string, string | number>> | undefined;
}

export const isOwn = (node: Node | undefined): node is Node => node?.metadata.annotations?.[SIMULATED] === 'true';
export const isLost = ({ metadata }: Node): boolean => metadata.annotations?.[LOST] === 'true';
export const ownNodes = (world: World): Node[] => world.list<Node>(NODES).filter(isOwn);

/** One user for all kubelets, which NodeRestriction does not take for a node. */
export const kubeletOf = (world: World): Actor =>
  new Actor(world, 'kubelet', {
    caller: callerFor(world.core, { name: 'pinnace:kubelet', groups: ['system:masters'] }),
    manager: 'kubelet',
  });

export function refuseRealNodes(world: World): void {
  const real = world.list<Node>(NODES).find((node): boolean => !isOwn(node));
  if (!real) return;
  throw new ConfigurationError(
    `the store has the node "${real.metadata.name}", which is not a simulated one: leave out the nodes, or use another store`,
  );
}

export class Nodes {
  readonly #world: World;
  readonly #actor: Actor;
  readonly #numbers = new Set<number>();
  #lastNumber = 0;

  constructor(world: World) {
    this.#world = world;
    this.#actor = kubeletOf(world);
    world.follow<Node>(NODES, (_current, _previous, { spec }) => {
      const [, second = 0, third = 0] = spec.podCIDR?.split('.').map(Number) ?? [];
      this.#numbers.add((second - 244) * 256 + third);
    });
    const leases = new Queue(world.core, 'node-lease', (name) => this.#renew(name));
    world.control<Node>('node', NODES, async (node) => {
      if (!isOwn(node) || isLost(node)) return undefined;
      leases.add(node.metadata.name ?? '');
      return void (await this.#report(node));
    });
    // Not one of the world's timers: moving the clock by a night must not stop at every renewal.
    world.core.onStop(
      every(world.core.clock, RENEWAL_MS, () => {
        for (const { metadata } of ownNodes(world)) leases.add(metadata.name ?? '');
      }),
    );
  }

  /** Gives its name. */
  async add({ name = this.#unusedName(), labels, taints, capacity }: NodeSettings): Promise<string> {
    const amounts = Object.fromEntries(Object.entries(capacity ?? {}).map(([resource, amount]) => [resource, String(amount)]));
    const given = {
      metadata: { name, labels, annotations: { [SIMULATED]: 'true' } },
      spec: { taints },
      status: { capacity: amounts },
    };
    await this.#actor.create<Node>(NODES, this.#registered(given as unknown as Node), OWN_WRITE);
    return name;
  }

  async setLost(name: string, isNowLost: boolean): Promise<void> {
    if (!isOwn(this.#world.get<Node>(NODES, '', name)))
      throw new ConfigurationError(`there is no simulated node named "${name}"`);
    await this.#world.core.objects.update<Node>(NODES, '', name, ({ metadata }) => {
      const { [LOST]: _, ...others } = metadata.annotations ?? {};
      metadata.annotations = isNowLost ? { ...others, [LOST]: 'true' } : others;
    });
  }

  #unusedName(): string {
    for (let number = 1; ; number++) if (!this.#world.get(NODES, '', `node-${number}`)) return `node-${number}`;
  }

  #unusedRange(): string {
    while (this.#numbers.has(++this.#lastNumber));
    return `10.${244 + (this.#lastNumber >> 8)}.${this.#lastNumber & 255}.0/24`;
  }

  /** The node with all that its kubelet adds. What is given wins. */
  #registered({ metadata, spec, status }: Node): Node {
    const { now, core } = this.#world;
    const { name = '' } = metadata;
    const podCIDR = spec.podCIDR ?? this.#unusedRange();
    let conditions = status.conditions;
    for (const [type, holds, reason] of [
      ['MemoryPressure', 'False', 'KubeletHasSufficientMemory'],
      ['DiskPressure', 'False', 'KubeletHasNoDiskPressure'],
      ['PIDPressure', 'False', 'KubeletHasSufficientPID'],
      ['Ready', 'True', 'KubeletReady'],
    ] as const) {
      // A test may report pressure itself.
      if ((conditionOf(conditions, type)?.status ?? 'Unknown') !== 'Unknown') continue;
      conditions = withCondition<NodeCondition>(
        conditions,
        { type, status: holds, reason, lastHeartbeatTime: formatTime(now) },
        now,
      );
    }
    const labels = {
      'kubernetes.io/hostname': name.slice(0, 63),
      'kubernetes.io/os': 'linux',
      'kubernetes.io/arch': 'amd64',
      ...metadata.labels,
    };
    const system = { operatingSystem: labels['kubernetes.io/os'], architecture: labels['kubernetes.io/arch'] };
    const addresses = [
      { type: 'InternalIP', address: podCIDR.replace(/0\/24$/, '1') },
      { type: 'Hostname', address: name },
    ];
    return {
      metadata: { ...metadata, labels },
      spec: { ...spec, podCIDR, podCIDRs: spec.podCIDRs ?? [podCIDR] },
      status: {
        ...status,
        capacity: { ...CAPACITY, ...status.capacity },
        allocatable: { ...CAPACITY, ...status.capacity, ...status.allocatable },
        conditions,
        addresses: status.addresses ?? addresses,
        nodeInfo: {
          ...status.nodeInfo,
          ...system,
          kubeletVersion: gitVersion(core.features.release),
          containerRuntimeVersion: 'pinnace://none',
        },
      },
    } as Node;
  }

  async #report(node: Node): Promise<void> {
    const { metadata, spec, status } = this.#registered(node);
    if (node.spec.podCIDR && node.metadata.labels?.['kubernetes.io/hostname']) await this.#actor.setStatus(NODES, node, status);
    else
      await this.#actor.change(NODES, node, (object) =>
        Object.assign(object, { spec, metadata: { ...object.metadata, labels: metadata.labels } }),
      );
  }

  async #renew(name: string): Promise<void> {
    const node = this.#world.get<Node>(NODES, '', name);
    if (!isOwn(node) || isLost(node)) return;
    const spec = { holderIdentity: name, leaseDurationSeconds: 40, renewTime: formatMicroTime(this.#world.now) };
    const lease = this.#world.get<Lease>(LEASES, LEASE_NAMESPACE, name);
    if (lease) return void (await this.#actor.change(LEASES, lease, (object) => Object.assign(object, { spec }), OWN_WRITE));
    const ownerReferences = [{ apiVersion: 'v1', kind: 'Node', name, uid: node.metadata.uid }];
    await this.#actor.create<Lease>(LEASES, { metadata: { namespace: LEASE_NAMESPACE, name, ownerReferences }, spec }, OWN_WRITE);
  }
}
