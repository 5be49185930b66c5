// The little that an update may change in the spec of a Pod.

import { getMember, isEqual } from '../../base/json.ts';
import { FIXED_IN_POD, LATER_DEADLINE } from '../../base/phrases/fields.ts';
import { stringifyJson } from '../../model/codec/json.ts';
import type { Affinity, Container, NodeSelectorTerm, Pod, PodSpec, Toleration } from '../../model/schema/types/core-v1.ts';
import type { Field } from '../../model/validation/field.ts';
import { checkFixedAnnotations } from '../pod-spec/annotations.ts';
import { isEquivalent } from '../pod-spec/equivalence.ts';

function checkDeadline(deadline: Field<PodSpec['activeDeadlineSeconds']>, old: PodSpec['activeDeadlineSeconds']): boolean {
  if (deadline.value === undefined) {
    if (old !== undefined) deadline.invalid('cannot be removed once it is set');
    return true;
  }
  const latest = old ?? 2 ** 31 - 1;
  const isAllowed = deadline.value >= 0 && deadline.value <= latest;
  if (!isAllowed)
    deadline.invalid(
      old !== undefined && deadline.value > old
        ? `${LATER_DEADLINE}, which is ${old}`
        : `must be between 0 and ${latest}, inclusive`,
    );
  return isAllowed;
}

const identityOf = ({ key = '', operator = '', value = '', effect = '' }: Toleration): string =>
  stringifyJson([key, operator, value, effect]);

function checkOnlyGrows(tolerations: Field<Toleration[] | undefined>, old: Toleration[] = []): void {
  const kept = new Set(tolerations.value?.map(identityOf));
  if (!old.every((toleration) => kept.has(identityOf(toleration))))
    tolerations.forbidden('tolerations can be added, but of an existing one only tolerationSeconds can change');
}

function checkOnlyShrinks(gates: Field<PodSpec['schedulingGates']>, old: PodSpec['schedulingGates']): void {
  const known = new Set(old?.map(({ name }) => name));
  for (const [name, gate] of new Map(gates.items().map((item) => [item.value.name, item])))
    if (!known.has(name)) gate.at('name').forbidden('only deletion is allowed: a scheduling gate cannot be added');
}

const startsWith = <T>(list: T[] = [], start: T[] = []): boolean => isEqual(list.slice(0, start.length), start);

const narrows = (term: NodeSelectorTerm, old: NodeSelectorTerm = {}): boolean =>
  Boolean(old.matchExpressions || old.matchFields || !(term.matchExpressions || term.matchFields)) &&
  startsWith(term.matchExpressions, old.matchExpressions) &&
  startsWith(term.matchFields, old.matchFields);

/** While a pod is gated, the set of nodes that it may run on can be made smaller. */
function checkOnlyNarrows(spec: Field<PodSpec>, old: PodSpec): void {
  if (Object.entries(old.nodeSelector ?? {}).some(([key, value]) => getMember(spec.value.nodeSelector, key) !== value))
    spec.at('nodeSelector').invalid('labels can be added, but not changed or removed');
  const terms = spec
    .at('affinity')
    .at('nodeAffinity')
    .at('requiredDuringSchedulingIgnoredDuringExecution')
    .at('nodeSelectorTerms');
  const oldTerms = old.affinity?.nodeAffinity?.requiredDuringSchedulingIgnoredDuringExecution?.nodeSelectorTerms;
  if (!oldTerms?.length) return;
  if (terms.value?.length !== oldTerms.length) terms.invalid('terms cannot be added or removed');
  else
    for (const [position, term] of terms.items().entries())
      if (!narrows(term.value, oldTerms[position])) term.invalid('requirements can only be added, at the end');
}

/** `affinity` with the node affinity of `old`. */
export function withNodeAffinityOf(old: Affinity | undefined, affinity: Affinity | undefined): Affinity | undefined {
  const others = affinity?.podAffinity ?? affinity?.podAntiAffinity;
  return old || others ? { ...affinity, nodeAffinity: old?.nodeAffinity } : undefined;
}

function withImagesOf(old: Container[] | null | undefined, containers: Container[] | null | undefined): Container[] | undefined {
  return containers?.map((container, position) => ({ ...container, image: old?.[position]?.image }));
}

/** The spec as it would be without the changes that are allowed. */
function withoutAllowedChanges(spec: PodSpec, old: PodSpec): PodSpec {
  return {
    ...spec,
    containers: withImagesOf(old.containers, spec.containers),
    initContainers: withImagesOf(old.initContainers, spec.initContainers),
    activeDeadlineSeconds: old.activeDeadlineSeconds,
    tolerations: old.tolerations,
    schedulingGates: old.schedulingGates,
    ...(old.schedulingGates && { nodeSelector: old.nodeSelector }),
    ...(old.schedulingGates &&
      (old.affinity?.nodeAffinity ?? spec.affinity?.nodeAffinity) && {
        affinity: withNodeAffinityOf(old.affinity, spec.affinity),
      }),
  };
}

export function checkPodUpdate(pod: Field<Pod>, { metadata, spec: old }: Pod): void {
  const spec = pod.at('spec');
  checkFixedAnnotations(pod.at('metadata').at('annotations'), metadata.annotations);
  if (isEqual(spec.value, old)) return;
  const resized = (['containers', 'initContainers'] as const).find((list) => spec.value[list]?.length !== old[list]?.length);
  if (resized) spec.at(resized).forbidden('pod updates may not add or remove containers');
  if (resized || !checkDeadline(spec.at('activeDeadlineSeconds'), old.activeDeadlineSeconds)) return;
  checkOnlyGrows(spec.at('tolerations'), old.tolerations);
  checkOnlyShrinks(spec.at('schedulingGates'), old.schedulingGates);
  if (old.schedulingGates) checkOnlyNarrows(spec, old);
  if (!isEquivalent('PodSpec', withoutAllowedChanges(spec.value, old), old))
    spec.forbidden(
      `${FIXED_IN_POD} the images of containers, activeDeadlineSeconds, tolerations (by adding) and schedulingGates (by removing)`,
    );
}
