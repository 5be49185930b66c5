// What the server tells `pinnace why`. With `--output json` users get exactly this.

import type { Flow, Outcome, Step } from '../../base/trail.ts';
import type { Change } from '../../model/patch/diff.ts';
import type { ClusterRole, PolicyRule, RoleBinding, Subject } from '../../model/schema/types/rbac-v1.ts';

export const ACCESS_PATH = '/debug/pinnace/why/access';
export const REQUESTS_PATH = '/debug/pinnace/why/requests';

export interface Identity {
  readonly name: string;
  readonly groups: readonly string[];
}

/** A verb on a resource, or on a `path` that is not one. What does not apply is left out. */
export interface Target {
  readonly verb: string;
  readonly apiGroup?: string;
  readonly resource?: string;
  readonly subresource?: string;
  readonly namespace?: string;
  readonly name?: string;
  readonly path?: string;
}

export interface Reference {
  readonly kind: string;
  readonly namespace?: string;
  readonly name: string;
}

/** The way from a subject, through a binding and its role, to one rule. */
export interface Link {
  readonly subject: Subject;
  readonly binding: Reference;
  readonly role: Reference;
  /** Left out when the role does not exist. */
  readonly rule?: PolicyRule;
}

export type Mismatch =
  'role' | 'subject' | 'namespace' | 'resourceNames' | 'verbs' | 'apiGroups' | 'resources' | 'nonResourceURLs';

export interface NearMiss extends Link {
  readonly mismatches: readonly Mismatch[];
}

export interface AccessReport {
  readonly user: Identity;
  readonly target: Target;
  readonly allowed: boolean;
  /** In the words of the authorizer that decided. */
  readonly reason?: string;
  readonly notes: readonly string[];
  readonly grants: readonly Link[];
  readonly nearMisses: readonly NearMiss[];
  /** The smallest role that would allow it, and its binding. */
  readonly remedy?: readonly [ClusterRole, RoleBinding];
}

export interface StepReport {
  readonly by: Step['by'] | 'defaults' | 'server';
  readonly name?: string;
  readonly source?: string;
  readonly outcome: Outcome;
  readonly message?: string;
  readonly ms?: number;
  readonly changes?: readonly Change[];
}

export interface RequestReport {
  readonly auditID: string;
  readonly receivedAt: string;
  /** Left out when its credential was not accepted. */
  readonly user?: Identity;
  readonly impersonator?: Identity;
  readonly target: Target;
  /** `code` is 0 when the client left before any reply. */
  readonly response: { readonly code: number; readonly reason?: string; readonly message?: string };
  readonly authenticationError?: string;
  readonly flow?: Flow;
  readonly authorization?: { readonly allowed: boolean; readonly reason?: string };
  readonly steps: readonly StepReport[];
  readonly notes: readonly string[];
  readonly timeMs: Readonly<
    Record<'total' | 'authentication' | 'queue' | 'authorization' | 'admission' | 'storage' | 'other', number>
  >;
  /** For a request that authorization refused, by the roles as they are now. */
  readonly access?: AccessReport;
}

export interface RequestsReport {
  /** Oldest first. */
  readonly requests: readonly RequestReport[];
}
