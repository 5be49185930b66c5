import type { TimeSpent } from './time-spent.ts';
import type { Trail } from './trail.ts';

/** In the `extra` of a service account's token: the node of the pod that it is bound to. */
export const NODE_NAME = 'authentication.kubernetes.io/node-name';

export interface User {
  readonly name: string;
  readonly uid?: string;
  readonly groups: readonly string[];
  readonly extra?: Readonly<Record<string, readonly string[]>>;
  /** For a user that is impersonated under a constraint: the verb that allowed it. */
  readonly constraint?: string;
}

/** Whoever asked for a piece of work: a client's request, or the server itself. */
export interface Caller {
  readonly user: User;
  /** Aborts, with an `ApiError`, when the caller has gone or its time is up. Costly to make: read it only before a real wait. */
  readonly signal: AbortSignal;
  readonly spent: TimeSpent;
  /** Set for a client's request. */
  readonly info?: { readonly verb: string };
  /** Where to note what is done to a client's request, for `pinnace why`. */
  readonly trail?: Trail;
  /** Whether what it sends may hold a secret. No text that could quote that is then logged or recorded. */
  readonly isConfidential?: boolean;
  /** Set when the audit event of its request has the body too. */
  readonly isBodyAudited?: boolean;
  /** Set when it writes so much that its work is done in steps, with pauses. */
  isBulky?: boolean;
  /** Throws what `signal` would abort with, without making it. */
  throwIfAborted(): void;
  /** Adds a `Warning` header to the reply. */
  warn(text: string): void;
  /** Adds an annotation to the request's audit event. */
  annotate(key: string, value: string): void;
}

/** What a caller that may give up passes. Its signal is costly to make, so read it only when about to wait on a network. */
export interface Cancellable {
  readonly signal: AbortSignal;
}
