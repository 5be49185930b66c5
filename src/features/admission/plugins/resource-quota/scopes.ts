// Which objects a quota with scopes is about.

import { qosClassOf } from '../../../../kinds/pod-spec/pod-resources.ts';
import type { ApiObject } from '../../../../model/object.ts';
import type {
  PersistentVolumeClaim,
  Pod,
  ResourceQuota,
  ScopedResourceSelectorRequirement,
} from '../../../../model/schema/types/core-v1.ts';

type Scope = ScopedResourceSelectorRequirement;

export function scopesOf({ spec }: ResourceQuota): Scope[] {
  return [
    ...(spec.scopes ?? []).map((scopeName) => ({ scopeName, operator: 'Exists' })),
    ...(spec.scopeSelector?.matchExpressions ?? []),
  ];
}

function selectsClass({ operator, values = [] }: Scope, className: string | undefined): boolean {
  if (operator === 'Exists' || operator === 'DoesNotExist') return Boolean(className) === (operator === 'Exists');
  return (Boolean(className) && values.includes(className ?? '')) === (operator === 'In');
}

function looksAtOtherNamespaces({ spec: { affinity } }: Pod): boolean {
  const terms = [affinity?.podAffinity, affinity?.podAntiAffinity].flatMap((rules) => [
    ...(rules?.requiredDuringSchedulingIgnoredDuringExecution ?? []),
    ...(rules?.preferredDuringSchedulingIgnoredDuringExecution ?? []).map(({ podAffinityTerm }) => podAffinityTerm),
  ]);
  return terms.some(({ namespaces, namespaceSelector }) => namespaces?.length || namespaceSelector);
}

export const isTerminating = ({ spec }: Pod): boolean => spec.activeDeadlineSeconds !== undefined;

function hasPod(scope: Scope, pod: Pod): boolean {
  switch (scope.scopeName) {
    case 'Terminating':
      return isTerminating(pod);
    case 'NotTerminating':
      return !isTerminating(pod);
    case 'BestEffort':
      return qosClassOf(pod.spec) === 'BestEffort';
    case 'NotBestEffort':
      return qosClassOf(pod.spec) !== 'BestEffort';
    case 'PriorityClass':
      return selectsClass(scope, pod.spec.priorityClassName);
    default:
      return scope.scopeName === 'CrossNamespacePodAffinity' && looksAtOtherNamespaces(pod);
  }
}

/** A claim that is changing its class is in the scopes of both. */
function hasClaim(scope: Scope, { spec, status }: PersistentVolumeClaim): boolean {
  if (scope.scopeName !== 'VolumeAttributesClass') return false;
  const classes = [
    spec.volumeAttributesClassName,
    status.currentVolumeAttributesClassName,
    status.modifyVolumeStatus?.targetVolumeAttributesClassName,
  ].filter(Boolean);
  return classes.length > 0 ? classes.some((name) => selectsClass(scope, name)) : selectsClass(scope, undefined);
}

export function isInScope(scope: Scope, id: string, object: ApiObject): boolean {
  if (id === 'pods') return hasPod(scope, object as Pod);
  return id === 'persistentvolumeclaims' && hasClaim(scope, object as PersistentVolumeClaim);
}
