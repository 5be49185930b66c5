// How the default roles are written down.
import type { Conditional, Feature, Features } from '../../../../model/release/features.ts';
import type { PolicyRule, Subject } from '../../../../model/schema/types/rbac-v1.ts';
import { RBAC_GROUP } from '../rules.ts';

export interface DefaultRole extends Conditional {
  readonly name: string;
  /** Left out for a ClusterRole. */
  readonly namespace?: string;
  /** The role into which the controller manager copies these rules. */
  readonly aggregatesTo?: string;
  /** Whether it collects the rules of other roles. */
  readonly isAggregate?: boolean;
  /** Defaults to the role's name. */
  readonly bindingName?: string;
  /** Left out for a role that comes with no binding. */
  readonly boundTo?: readonly (Subject & Conditional)[];
  readonly rules?: readonly (PolicyRule & Conditional)[];
}

/** Each argument is a list of words. `core` stands for the API group that has no name. */
export function allow(verbs: string, groups: string, resources: string, names?: string): PolicyRule {
  return {
    verbs: verbs.split(' '),
    apiGroups: groups.split(' ').map((name) => (name === 'core' ? '' : name)),
    resources: resources.split(' '),
    ...(names && { resourceNames: names.split(' ') }),
  };
}

export const allowPaths = (verbs: string, paths: string): PolicyRule => ({
  verbs: verbs.split(' '),
  nonResourceURLs: paths.split(' '),
});

export const user = (name: string): Subject => ({ kind: 'User', apiGroup: RBAC_GROUP, name });
export const group = (name: string): Subject => ({ kind: 'Group', apiGroup: RBAC_GROUP, name });
export const account = (name: string): Subject => ({ kind: 'ServiceAccount', name, namespace: 'kube-system' });

export const needs = <T>(feature: Feature, item: T): T & Conditional => ({ ...item, needs: feature });
export const unless = <T>(feature: Feature, item: T): T & Conditional => ({ ...item, unless: feature });

/** The items that a server has, without their marks. */
export function present<T extends Conditional>(features: Features, items: readonly T[]): Omit<T, keyof Conditional>[] {
  return items.filter((item) => features.allows(item)).map(({ needs: _needs, unless: _unless, ...item }) => item);
}

/** The rules for tainting devices got a gate of their own when their limits were revised. */
export function readingTaintRules(): (PolicyRule & Conditional)[] {
  const rule = allow('get list watch', 'resource.k8s.io', 'devicetaintrules');
  return [needs('DRADeviceTaints', unless('deviceLimitsRevised', rule)), needs('DRADeviceTaintRules', rule)];
}
