// How the default roles are written down. Releases are minor versions: 34 is 1.34.
import type { PolicyRule, Subject } from '../../../../model/schema/types/rbac-v1.ts';
import { RBAC_GROUP } from '../rules.ts';

interface Releases {
  readonly since?: number;
  readonly until?: number;
}

export interface DefaultRole extends Releases {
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
  readonly boundTo?: readonly (Subject & Releases)[];
  readonly rules?: readonly (PolicyRule & Releases)[];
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

export const since = <T>(release: number, item: T): T & Releases => ({ ...item, since: release });
export const until = <T>(release: number, item: T): T & Releases => ({ ...item, until: release });

/** The items that a release has, without their marks. */
export function inRelease<T extends Releases>(release: number, items: readonly T[]): Omit<T, keyof Releases>[] {
  return items.flatMap(({ since: first = release, until: last = release, ...item }) =>
    first <= release && release <= last ? [item] : [],
  );
}
