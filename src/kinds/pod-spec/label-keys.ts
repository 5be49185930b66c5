// `matchLabelKeys` and `mismatchLabelKeys`: labels whose values a selector takes from the pod that it is in.

import { getMember } from '../../base/json.ts';
import type { Features } from '../../model/release/features.ts';
import type { Affinity, PodAffinityTerm, PodTemplateSpec } from '../../model/schema/types/core-v1.ts';
import type { Rule } from '../../model/validation/field.ts';
import { qualifiedName } from '../../model/validation/names.ts';
import { each } from '../../model/validation/rules.ts';

type Keyed = Pick<PodAffinityTerm, 'labelSelector' | 'matchLabelKeys' | 'mismatchLabelKeys'>;

const OPERATORS = [
  ['matchLabelKeys', 'In'],
  ['mismatchLabelKeys', 'NotIn'],
] as const;

function podAffinityTerms(affinity: Affinity | undefined): PodAffinityTerm[] {
  return [affinity?.podAffinity, affinity?.podAntiAffinity].flatMap((side) => [
    ...(side?.requiredDuringSchedulingIgnoredDuringExecution ?? []),
    ...(side?.preferredDuringSchedulingIgnoredDuringExecution ?? []).map(({ podAffinityTerm }) => podAffinityTerm),
  ]);
}

/** Writes a new pod's own values for those labels into the selectors. */
export function mergeLabelKeys({ metadata, spec }: PodTemplateSpec, features: Features): void {
  if (!spec.affinity && !spec.topologySpreadConstraints) return;
  const spread = features.has('MatchLabelKeysInPodTopologySpreadSelectorMerge') ? spec.topologySpreadConstraints : undefined;
  const terms: Keyed[] = [...podAffinityTerms(spec.affinity), ...(spread ?? [])];
  for (const term of terms) {
    for (const [list, operator] of OPERATORS) {
      for (const key of term[list] ?? []) {
        const value = getMember(metadata.labels, key);
        if (value === undefined || !term.labelSelector) continue;
        term.labelSelector.matchExpressions ??= [];
        term.labelSelector.matchExpressions.push({ key, operator, values: [value] });
      }
    }
  }
}

/** The keys that a selector names of its own accord. Where keys are merged into it, one mention may be the result of that. */
function repeatedKeys({ labelSelector }: Keyed, isMerged: boolean): Set<string> {
  const seen = new Set(Object.keys(labelSelector?.matchLabels ?? {}));
  const repeated = new Set<string>();
  for (const { key } of labelSelector?.matchExpressions ?? []) (seen.has(key) ? repeated : seen).add(key);
  return isMerged ? repeated : seen;
}

export const labelKeys: Rule<Keyed> = (term) => {
  for (const [list] of OPERATORS) {
    if (!term.value[list]) continue;
    if (term.value.labelSelector) term.at(list).check(each(qualifiedName));
    else term.at(list).forbidden('needs a labelSelector beside it');
  }
  if (!term.value.matchLabelKeys) return;
  const repeated = repeatedKeys(
    term.value,
    !('maxSkew' in term.value) || term.scope.features.has('MatchLabelKeysInPodTopologySpreadSelectorMerge'),
  );
  const mismatched = new Set(term.value.mismatchLabelKeys);
  for (const [key, position] of new Map(term.value.matchLabelKeys.map((key, position) => [key, position])))
    if (repeated.has(key)) term.index(position, key).invalid('is in both matchLabelKeys and labelSelector');
  for (const key of term.at('matchLabelKeys').items())
    if (mismatched.has(key.value)) key.invalid('is in both matchLabelKeys and mismatchLabelKeys');
};
