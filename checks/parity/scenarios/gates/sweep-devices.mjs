// The sweep of the device allocation fields that gates add.
import variant from '../kinds/_variant.mjs';
import kinds from './_devices.mjs';
import { sweepGated } from './_sweep.mjs';

export { concurrency, sharedNamespace } from '../kinds/_sweep.mjs';
export { flags } from './_devices.mjs';
export { release } from './_gates.mjs';
export default sweepGated(kinds, variant);
