// Whether a pod and a node suit each other, whatever else runs there.
import type { Node, NodeSelector, PodSpec, Taint, Toleration } from '../../../model/schema/types/core-v1.ts';
import { matchesLabels, requirementsOf, selects } from '../../../model/selectors.ts';

export function tolerates({ key, operator, value = '', effect }: Toleration, taint: Taint): boolean {
  return (
    (!effect || effect === taint.effect) &&
    (!key || key === taint.key) &&
    (operator === 'Exists' || value === (taint.value ?? ''))
  );
}

export const untolerated = ({ tolerations = [] }: PodSpec, { spec }: Node, ...effects: string[]): Taint[] =>
  spec.taints?.filter((taint) => effects.includes(taint.effect) && !tolerations.some((one) => tolerates(one, taint))) ?? [];

/** One term is enough, and an empty term fits nothing. */
export function selectsNode(selector: NodeSelector | undefined, { metadata: { name = '', labels } }: Node): boolean {
  return (
    !selector ||
    (selector.nodeSelectorTerms ?? []).some(
      ({ matchExpressions, matchFields }) =>
        (matchExpressions ?? matchFields) &&
        matchesLabels(requirementsOf({ matchExpressions }), labels) &&
        matchesLabels(requirementsOf({ matchExpressions: matchFields }), { 'metadata.name': name }),
    )
  );
}

export function suitsNode({ nodeSelector, affinity }: PodSpec, node: Node): boolean {
  return (
    (!nodeSelector || selects({ matchLabels: nodeSelector }, node.metadata.labels)) &&
    selectsNode(affinity?.nodeAffinity?.requiredDuringSchedulingIgnoredDuringExecution, node)
  );
}
