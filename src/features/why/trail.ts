import type { Attributes, Decision } from '../../access/authz/attributes.ts';
import type { User } from '../../base/caller.ts';
import type { Flow, Step, Trail } from '../../base/trail.ts';
import type { Job } from '../../rest/write/job.ts';
import type { Sent } from '../../rest/write/trail.ts';
import type { Entry } from '../../storage/cache/entry.ts';

/** The trail of a request that is being recorded. */
export class RecordedTrail implements Trail {
  rejection: string | undefined;
  impersonator: User | undefined;
  decision: Decision | undefined;
  lacked: Attributes | undefined;
  flow: Flow | undefined;
  authenticationMs = 0;
  authorizationMs = 0;
  name: string | undefined;
  sent: Sent | undefined;
  previous: Entry | undefined;
  stored: Entry | undefined;
  steps: Step[] | undefined;
  attempts = 0;
  /** Set when the body and the objects are let go for their size. */
  isTooLarge = false;

  constructor(readonly isConfidential: boolean) {}

  beginAttempt(job: Job, previous: Entry | undefined): void {
    if (job !== this.sent?.job) return;
    this.attempts++;
    this.previous = previous;
    this.steps = undefined;
  }
}
