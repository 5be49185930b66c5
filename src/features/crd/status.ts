// The status of a definition: which of its names it gets, whether it is established, and whether it is approved.
import { clone, isEqual } from '../../base/json.ts';
import { formatTime } from '../../model/codec/time.ts';
import type { CustomResourceDefinition, CustomResourceDefinitionNames } from '../../model/schema/types/apiextensions-v1.ts';
import type { Core } from '../../rest/core.ts';
import { DEFINITIONS, type Definition } from './definition.ts';
import {
  APPROVAL_ANNOTATION,
  approvalOf,
  type Condition,
  condition,
  hasCondition,
  isUsableBundle,
  setCondition,
} from './kinds/conditions.ts';

type Group = ReadonlyMap<string, Definition>;
type Names = CustomResourceDefinitionNames;

/** Names in one pool may not be shared within a group. */
const NAMES = [
  { key: 'plural', pool: 'resources', reason: 'PluralConflict' },
  { key: 'singular', pool: 'resources', reason: 'SingularConflict' },
  { key: 'shortNames', pool: 'resources', reason: 'ShortNamesConflict' },
  { key: 'kind', pool: 'kinds', reason: 'KindConflict' },
  { key: 'listKind', pool: 'kinds', reason: 'ListKindConflict' },
] as const;

function namesUnder(names: Names, key: keyof Names): readonly string[] {
  const given = names[key] ?? [];
  return typeof given === 'string' ? [given] : given;
}

function takenNames(group: Group): Record<'resources' | 'kinds', Set<string>> {
  const taken = { resources: new Set<string>(), kinds: new Set<string>() };
  for (const { acceptedNames } of group.values()) {
    for (const { key, pool } of NAMES) for (const name of namesUnder(acceptedNames, key)) taken[pool].add(name);
  }
  return taken;
}

/** Each name that is free is accepted, even when another is not. */
function acceptNames({ spec, status }: CustomResourceDefinition, group: Group): Condition {
  const accepted: Names = { ...status.acceptedNames, categories: spec.names.categories };
  const taken = isEqual(accepted, spec.names) ? undefined : takenNames(group);
  let verdict = condition('NamesAccepted', true, 'NoConflicts', 'no conflicts found');
  for (const { key, pool, reason } of NAMES) {
    const own = new Set(namesUnder(accepted, key));
    const clash = namesUnder(spec.names, key).find((name) => !own.has(name) && taken?.[pool].has(name));
    if (clash === undefined) Object.assign(accepted, { [key]: spec.names[key] });
    else verdict = condition('NamesAccepted', false, reason, `${JSON.stringify(clash)} is already in use`);
  }
  status.acceptedNames = accepted;
  return verdict;
}

function approvalCondition(crd: CustomResourceDefinition): Condition | undefined {
  const approval = approvalOf(crd);
  const isApproved = approval === 'ApprovedAnnotation';
  const message = `${isApproved ? 'approved in' : 'not approved:'} ${crd.metadata.annotations?.[APPROVAL_ANNOTATION] ?? 'no annotation'}`;
  return approval && condition('KubernetesAPIApprovalPolicyConformant', isApproved, approval, message);
}

function establishment(crd: CustomResourceDefinition): Condition {
  if (!hasCondition(crd, 'NamesAccepted')) return condition('Established', false, 'NotAccepted', 'not all names are accepted');
  return isUsableBundle(crd.spec.conversion?.webhook?.clientConfig)
    ? condition('Established', true, 'InitialNamesAccepted', 'the initial names have been accepted')
    : condition('Established', false, 'InvalidCABundle', 'The conversion webhook CABundle is invalid');
}

/** Brings the status up to date, and says whether that changed it. A definition that is established stays so. */
function reviseStatus(crd: CustomResourceDefinition, group: Group, now: string): boolean {
  const before = clone(crd.status);
  const approval = approvalCondition(crd);
  if (approval) setCondition(crd, approval, now);
  setCondition(crd, acceptNames(crd, group), now);
  if (!hasCondition(crd, 'Established')) setCondition(crd, establishment(crd), now);
  return !isEqual(before, crd.status);
}

export function needsNewStatus(crd: CustomResourceDefinition, group: Group): boolean {
  return !crd.status.conditions || reviseStatus({ ...crd, status: clone(crd.status) }, group, '');
}

/** `change` may edit the status and replace members of the metadata, and says whether it did. The schemas are not copied. */
export function amendStatus(core: Core, name: string, change: (crd: CustomResourceDefinition) => boolean): Promise<void> {
  const amend = (current: CustomResourceDefinition): CustomResourceDefinition | undefined => {
    const crd = { ...current, metadata: { ...current.metadata }, status: clone(current.status) };
    return change(crd) ? crd : undefined;
  };
  return core.objects.amend(DEFINITIONS, '', name, amend, { subresource: 'status' });
}

export async function updateStatus(core: Core, name: string, group: Group): Promise<void> {
  const revise = (crd: CustomResourceDefinition): boolean => reviseStatus(crd, group, formatTime(core.clock.now()));
  await amendStatus(core, name, revise);
}
