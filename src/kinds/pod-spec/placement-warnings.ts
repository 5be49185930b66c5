// Doubts about where a pod asks to run.
import type { NodeSelectorTerm, PodAffinity, PodSpec } from '../../model/schema/types/core-v1.ts';
import { isLabelValue } from '../../model/validation/names.ts';
import type { Warn } from './warnings.ts';

const REQUIRED = 'requiredDuringSchedulingIgnoredDuringExecution';
const PREFERRED = 'preferredDuringSchedulingIgnoredDuringExecution';
const MATCHES_NOTHING = 'is absent, so it matches no pod';

const SUCCESSORS = new Map([
  ['beta.kubernetes.io/arch', 'kubernetes.io/arch'],
  ['beta.kubernetes.io/os', 'kubernetes.io/os'],
  ['beta.kubernetes.io/instance-type', 'node.kubernetes.io/instance-type'],
  ['failure-domain.beta.kubernetes.io/region', 'topology.kubernetes.io/region'],
  ['failure-domain.beta.kubernetes.io/zone', 'topology.kubernetes.io/zone'],
  ['node-role.kubernetes.io/master', 'node-role.kubernetes.io/control-plane'],
]);

export const successorOf = (nodeLabel: string): string | undefined => SUCCESSORS.get(nodeLabel);

/** Warns when the label is one that nodes no longer get. */
export function nodeLabelWarning(key: string, path: string, warn: Warn): void {
  const successor = successorOf(key);
  if (successor) warn(path, `${key} is deprecated; use "${successor}"`);
}

export function nodeTermWarnings(term: NodeSelectorTerm, path: string, warn: Warn): void {
  for (const [position, { key, values = [] }] of term.matchExpressions?.entries() ?? []) {
    nodeLabelWarning(key, `${path}.matchExpressions[${position}].key`, warn);
    for (const [index, value] of values.entries())
      if (!isLabelValue(value)) warn(`${path}.matchExpressions[${position}].values[${index}]`, 'no label can have this value');
  }
}

function podAffinityWarnings(side: PodAffinity | undefined, path: string, warn: Warn): void {
  for (const [position, term] of side?.[REQUIRED]?.entries() ?? [])
    if (!term.labelSelector) warn(`${path}.${REQUIRED}[${position}].labelSelector`, MATCHES_NOTHING);
  for (const [position, { podAffinityTerm }] of side?.[PREFERRED]?.entries() ?? [])
    if (!podAffinityTerm.labelSelector) warn(`${path}.${PREFERRED}[${position}].podAffinityTerm.labelSelector`, MATCHES_NOTHING);
}

export function placementWarnings({ nodeSelector, topologySpreadConstraints, affinity }: PodSpec, warn: Warn): void {
  for (const key in nodeSelector) nodeLabelWarning(key, `spec.nodeSelector[${key}]`, warn);
  for (const [position, { topologyKey, labelSelector }] of topologySpreadConstraints?.entries() ?? []) {
    nodeLabelWarning(topologyKey, `spec.topologySpreadConstraints[${position}].topologyKey`, warn);
    if (!labelSelector) warn(`spec.topologySpreadConstraints[${position}].labelSelector`, MATCHES_NOTHING);
  }
  if (!affinity) return;
  for (const [position, term] of affinity.nodeAffinity?.[REQUIRED]?.nodeSelectorTerms?.entries() ?? [])
    nodeTermWarnings(term, `spec.affinity.nodeAffinity.${REQUIRED}.nodeSelectorTerms[${position}]`, warn);
  for (const [position, { preference }] of affinity.nodeAffinity?.[PREFERRED]?.entries() ?? [])
    nodeTermWarnings(preference, `spec.affinity.nodeAffinity.${PREFERRED}[${position}].preference`, warn);
  podAffinityWarnings(affinity.podAffinity, 'spec.affinity.podAffinity', warn);
  podAffinityWarnings(affinity.podAntiAffinity, 'spec.affinity.podAntiAffinity', warn);
}
