// The nodes, and the other pods, that a pod wants to be near or away from.
import type {
  Affinity,
  NodeAffinity,
  PodAffinity,
  PodAffinityTerm,
  PreferredSchedulingTerm,
  WeightedPodAffinityTerm,
} from '../../model/schema/types/core-v1.ts';
import type { Rule } from '../../model/validation/field.ts';
import { labelSelector } from '../../model/validation/labels.ts';
import { dnsLabel, qualifiedName } from '../../model/validation/names.ts';
import { all, between, each, fields, required } from '../../model/validation/rules.ts';
import { labelKeys } from './label-keys.ts';
import { lenientNodeSelectorTerm, nodeSelector } from './node-selector.ts';

const weight = between(1, 100);

const nodeAffinity = fields<NodeAffinity>({
  requiredDuringSchedulingIgnoredDuringExecution: nodeSelector,
  preferredDuringSchedulingIgnoredDuringExecution: each(
    fields<PreferredSchedulingTerm>({ weight, preference: lenientNodeSelectorTerm }),
  ),
});

/** Reported at `namespace`, in the singular. */
const namespaces: Rule<readonly string[]> = (list) => {
  for (const name of list.value) dnsLabel(list.parent.child('namespace', name));
};

const podAffinityTerm = fields<PodAffinityTerm>(
  { labelSelector, namespaceSelector: labelSelector, namespaces, topologyKey: all(required(), qualifiedName) },
  labelKeys,
);

const podAffinity = fields<PodAffinity>({
  requiredDuringSchedulingIgnoredDuringExecution: each(podAffinityTerm),
  preferredDuringSchedulingIgnoredDuringExecution: each(fields<WeightedPodAffinityTerm>({ weight, podAffinityTerm })),
});

export const affinity: Rule<Affinity> = fields<Affinity>({ nodeAffinity, podAffinity, podAntiAffinity: podAffinity });
