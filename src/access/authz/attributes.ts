// The question that an authorizer is asked, and its answer.
import type { User } from '../../base/caller.ts';
import type { MaybePromise } from '../../model/object.ts';
import type { LabelSelectorRequirement } from '../../model/schema/types/meta-v1.ts';
import type { PolicyRule } from '../../model/schema/types/rbac-v1.ts';

/** What a list, watch or delete-collection is narrowed to. */
export interface Selectors {
  readonly fieldSelector?: readonly LabelSelectorRequirement[];
  readonly labelSelector?: readonly LabelSelectorRequirement[];
}

export interface ResourceAccess extends Selectors {
  readonly verb: string;
  readonly group?: string;
  readonly version?: string;
  readonly resource: string;
  readonly subresource?: string;
  readonly namespace?: string;
  readonly name?: string;
}

/** What does not apply is empty. */
export interface Attributes extends Required<Omit<ResourceAccess, keyof Selectors>>, Selectors {
  readonly user: User;
  readonly isResource: boolean;
  readonly path: string;
}

export interface Decision {
  /** `no-opinion` leaves it to the next authorizer, and refuses the request if there is none. */
  readonly verdict: 'allow' | 'deny' | 'no-opinion';
  readonly reason: string;
  /** Set when an authorizer could not do its work. */
  readonly error?: string;
}

export interface HeldRules {
  readonly rules: readonly PolicyRule[];
  readonly isIncomplete?: boolean;
  readonly error?: string;
}

export interface Authorizer {
  /** Returns a promise only when it really waits. */
  authorize(access: Attributes): MaybePromise<Decision>;
  /** All that it would allow the user in a namespace, as far as it can tell. */
  rulesFor(user: User, namespace: string): HeldRules;
}

export const allowed = (reason = ''): Decision => ({ verdict: 'allow', reason });
export const noOpinion = (reason = ''): Decision => ({ verdict: 'no-opinion', reason });

export function accessTo(user: User, access: ResourceAccess): Attributes {
  const {
    verb,
    group = '',
    version = '',
    resource,
    subresource = '',
    namespace = '',
    name = '',
    fieldSelector,
    labelSelector,
  } = access;
  return {
    user,
    isResource: true,
    path: '',
    verb,
    group,
    version,
    resource,
    subresource,
    namespace,
    name,
    fieldSelector,
    labelSelector,
  };
}

export function accessToPath(user: User, verb: string, path: string): Attributes {
  return { ...accessTo(user, { verb, resource: '' }), isResource: false, path };
}

declare module '../../base/trail.ts' {
  interface Trail {
    decision: Decision | undefined;
    /** The right that the request lacked: that of its URL, or a further one such as `impersonate`. */
    lacked: Attributes | undefined;
  }
}
