// What a write notes on its request's trail.
import type { Entry } from '../../storage/cache/entry.ts';
import type { Job } from './job.ts';

/** Enough to read the request's body again, and so to tell what defaults added to it. */
export interface Sent {
  readonly job: Job;
  readonly format: string;
  readonly body: Buffer;
}

declare module '../../base/trail.ts' {
  interface Trail {
    /** The name in the body of a create. */
    name: string | undefined;
    sent: Sent | undefined;
    previous: Entry | undefined;
    stored: Entry | undefined;
    /** An update starts, or starts again. One that is only part of the request, as in an eviction, does not count. */
    beginAttempt(job: Job, previous: Entry | undefined): void;
  }
}
