// What the parts of the server note about one request while it runs, for `pinnace why`.
import type { Caller, User } from './caller.ts';

/** Members that a plugin set on the part of the object at a JSON pointer. */
export interface Edit {
  readonly at: string;
  readonly before: object;
  readonly after: object;
}

export type Outcome = 'passed' | 'changed' | 'refused' | 'failed open' | 'warned' | 'audited' | 'skipped';

/** What one admission plugin, webhook or policy did. */
export interface Step {
  readonly by: 'plugin' | 'mutating webhook' | 'validating webhook' | 'policy';
  readonly name: string;
  /** The configuration of a webhook, or the binding of a policy. */
  readonly source?: string;
  readonly outcome: Outcome;
  readonly message?: string;
  readonly ms?: number;
  readonly edits?: readonly Edit[];
  /** A list of `Change` as JSON, which takes little room and shares nothing with the object. */
  readonly changes?: string;
}

export interface Flow {
  readonly schema: string;
  readonly level: string;
  readonly distinguisher: string;
  readonly seats: number;
  /** Set if it had to wait. */
  readonly queue?: number;
  readonly refusal?: string;
}

/**
 * Every request has a trail, so noting must cost next to nothing: only references are taken, and whatever can be worked out
 * later is left until someone asks. Authorization and the write verbs each add members, where their own types are declared.
 */
export interface Trail {
  /** Set for a request whose body may hold a secret. No value or message that could come from it may be noted. */
  readonly isConfidential: boolean;
  /** Why its credential was not accepted. */
  rejection: string | undefined;
  impersonator: User | undefined;
  flow: Flow | undefined;
  authenticationMs: number;
  authorizationMs: number;
  /** Of the last attempt, when an update met conflicts. */
  steps: Step[] | undefined;
}

/** Notes how long a wait takes. */
export function timed<T>({ trail }: Caller, place: 'authenticationMs' | 'authorizationMs', wait: Promise<T>): Promise<T> {
  if (!trail) return wait;
  const began = performance.now();
  return wait.finally(() => {
    trail[place] += performance.now() - began;
  });
}
