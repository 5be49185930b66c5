// The sweep of the workload and storage fields that gates add.
import variant from '../kinds/_variant.mjs';
import kinds from './_workloads.mjs';
import { sweepGated } from './_sweep.mjs';

export { concurrency, sharedNamespace } from '../kinds/_sweep.mjs';
export { flags } from './_workloads.mjs';
export { release } from './_gates.mjs';
export default sweepGated(kinds, variant);
