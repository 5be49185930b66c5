// The sweep of resource.k8s.io v1beta1 and v1beta2.
import variant from '../kinds/_variant.mjs';
import kinds from './_device-betas.mjs';
import { sweepGated } from './_sweep.mjs';

export { concurrency, sharedNamespace } from '../kinds/_sweep.mjs';
export { flags } from './_device-betas.mjs';
export { release } from './_gates.mjs';
export default sweepGated(kinds, variant);
