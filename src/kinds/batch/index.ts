import type { Kind } from '../kind.ts';
import { cronJob } from './cron-job.ts';
import { job } from './job.ts';

export const batchKinds: Kind[] = [cronJob, job];
