// The sweep of the Pod fields that gates add.
import variant from '../kinds/_variant.mjs';
import kinds from './_pods.mjs';
import { sweepGated } from './_sweep.mjs';

export { concurrency, sharedNamespace } from '../kinds/_sweep.mjs';
export { release } from './_gates.mjs';
export { flags } from './_pods.mjs';
export default sweepGated(kinds, variant);
