import type { Kind } from '../../rest/kind.ts';
import { cronJob } from './cron-job.ts';
import { job } from './job.ts';

export const batchKinds: Kind[] = [cronJob, job];
