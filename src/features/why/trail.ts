// What the parts of the server note about one request while it runs. Every request has a trail, so noting must cost
// next to nothing: only references are taken, and whatever can be worked out later is left until someone asks.

import type { Attributes, Decision } from '../../access/authz/attributes.ts';
import type { Caller, User } from '../../base/caller.ts';
import type { Job } from '../../rest/write/job.ts';
import type { Entry } from '../../storage/cache/entry.ts';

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

/** Enough to read the request's body again, and so to tell what defaults added to it. */
export interface Sent {
  readonly job: Job;
  readonly format: string;
  readonly body: Buffer;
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

export class Trail {
  /** Why its credential was not accepted. */
  rejection: string | undefined;
  impersonator: User | undefined;
  decision: Decision | undefined;
  /** The right that it lacked: that of its URL, or a further one such as `impersonate`. */
  lacked: Attributes | undefined;
  flow: Flow | undefined;
  authenticationMs = 0;
  authorizationMs = 0;
  /** The name in the body of a create. */
  name: string | undefined;
  sent: Sent | undefined;
  previous: Entry | undefined;
  stored: Entry | undefined;
  /** Of the last attempt, when an update met conflicts. */
  steps: Step[] | undefined;
  attempts = 0;
  /** Set when the body and the objects are let go for their size. */
  isTooLarge = false;

  /** `isConfidential` is for a request whose body may hold a secret. No value or message that could come from it is noted. */
  constructor(readonly isConfidential: boolean) {}

  /** An update starts, or starts again. One that is only part of the request, as in an eviction, does not count. */
  beginAttempt(job: Job, previous: Entry | undefined): void {
    if (job !== this.sent?.job) return;
    this.attempts++;
    this.previous = previous;
    this.steps = undefined;
  }
}

/** Notes how long a wait takes. */
export function timed<T>({ trail }: Caller, place: 'authenticationMs' | 'authorizationMs', wait: Promise<T>): Promise<T> {
  if (!trail) return wait;
  const began = performance.now();
  return wait.finally(() => {
    trail[place] += performance.now() - began;
  });
}
