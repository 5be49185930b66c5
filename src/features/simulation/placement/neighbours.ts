// The rules that depend on where other pods are: affinity, anti-affinity and spread.
import { getMember } from '../../../base/json.ts';
import type { Namespace, Node, Pod, PodAffinityTerm, TopologySpreadConstraint } from '../../../model/schema/types/core-v1.ts';
import { selects } from '../../../model/selectors.ts';
import { NODES } from '../nodes/registration.ts';
import type { World } from '../world.ts';
import { suitsNode, untolerated } from './matching.ts';
import type { Occupancy } from './occupancy.ts';

/** Says why a node will not do, in the real scheduler's words. */
export type Filter = (node: Node) => string | undefined;

const domainOf = (node: Node | undefined, key: string): string | undefined => getMember(node?.metadata.labels, key);

export function neighbourFilters(world: World, occupancy: Occupancy, nodes: readonly Node[], pod: Pod): Filter[] {
  /** Whether a term of `holder` speaks of `other`. */
  function concerns({ labelSelector, namespaces, namespaceSelector }: PodAffinityTerm, holder: Pod, { metadata }: Pod): boolean {
    const isInReach =
      namespaces || namespaceSelector
        ? namespaces?.includes(metadata.namespace ?? '') ||
          selects(namespaceSelector, world.get<Namespace>('namespaces', '', metadata.namespace)?.metadata.labels)
        : metadata.namespace === holder.metadata.namespace;
    return isInReach && selects(labelSelector, metadata.labels);
  }

  function countsBy(key: string, among: readonly Node[], isCounted: (other: Pod) => boolean): Map<string | undefined, number> {
    const counts = new Map<string | undefined, number>();
    for (const node of among.filter((one) => domainOf(one, key) !== undefined)) {
      const found = [...occupancy.on(node.metadata.name).pods.values()].filter(isCounted).length;
      counts.set(domainOf(node, key), (counts.get(domainOf(node, key)) ?? 0) + found);
    }
    return counts;
  }

  function attraction(term: PodAffinityTerm): Filter {
    const counts = countsBy(term.topologyKey, nodes, (other) => concerns(term, pod, other));
    // The first of a group that wants to be together may go anywhere.
    const isFirst = concerns(term, pod, pod) && ![...counts.values()].some(Boolean);
    return (node) => {
      const count = counts.get(domainOf(node, term.topologyKey));
      return count || (isFirst && count !== undefined) ? undefined : "node(s) didn't match pod affinity rules";
    };
  }

  function repulsion(term: PodAffinityTerm): Filter {
    const counts = countsBy(term.topologyKey, nodes, (other) => concerns(term, pod, other));
    return (node) => (counts.get(domainOf(node, term.topologyKey)) ? "node(s) didn't match pod anti-affinity rules" : undefined);
  }

  function spread({ topologyKey, labelSelector, maxSkew, minDomains = 1, ...policies }: TopologySpreadConstraint): Filter {
    const eligible = nodes.filter(
      (node) =>
        (policies.nodeAffinityPolicy === 'Ignore' || suitsNode(pod.spec, node)) &&
        (policies.nodeTaintsPolicy !== 'Honor' || untolerated(pod.spec, node, 'NoSchedule', 'NoExecute').length === 0),
    );
    const isPeer = (other: Pod): boolean =>
      !other.metadata.deletionTimestamp && concerns({ topologyKey, labelSelector }, pod, other);
    const counts = countsBy(topologyKey, eligible, isPeer);
    const least = counts.size < minDomains ? 0 : Math.min(...counts.values());
    const refusal = "node(s) didn't match pod topology spread constraints";
    return (node) => {
      const domain = domainOf(node, topologyKey);
      if (domain === undefined) return `${refusal} (missing required label)`;
      return (counts.get(domain) ?? 0) + Number(isPeer(pod)) - least > maxSkew ? refusal : undefined;
    };
  }

  const shunned = [...occupancy.repelling.values()].flatMap(({ pod: holder, node: name }) =>
    (holder.spec.affinity?.podAntiAffinity?.requiredDuringSchedulingIgnoredDuringExecution ?? [])
      .filter((term) => concerns(term, holder, pod))
      .map(({ topologyKey }) => [topologyKey, domainOf(world.get<Node>(NODES, '', name), topologyKey)] as const),
  );
  const { affinity, topologySpreadConstraints = [] } = pod.spec;
  return [
    ...topologySpreadConstraints.filter(({ whenUnsatisfiable }) => whenUnsatisfiable === 'DoNotSchedule').map(spread),
    ...(affinity?.podAffinity?.requiredDuringSchedulingIgnoredDuringExecution ?? []).map(attraction),
    ...(affinity?.podAntiAffinity?.requiredDuringSchedulingIgnoredDuringExecution ?? []).map(repulsion),
    (node) =>
      shunned.some(([key, domain]) => domain !== undefined && domainOf(node, key) === domain)
        ? "node(s) didn't satisfy existing pods anti-affinity rules"
        : undefined,
  ];
}
