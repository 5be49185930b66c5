// The sweep of the workload and storage fields that gates add.
import variant from '../kinds/_variant.mjs';
import { sweepGated } from './_sweep.mjs';
import kinds from './_workloads.mjs';

export { concurrency, sharedNamespace } from '../kinds/_sweep.mjs';
export { release } from './_gates.mjs';
export { flags } from './_workloads.mjs';
export default sweepGated(kinds, variant);
