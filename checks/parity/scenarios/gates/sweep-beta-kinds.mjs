// The sweep of mutating policies, their bindings, and trust bundles.
import variant from '../kinds/_variant.mjs';
import kinds from './_beta-kinds.mjs';
import { sweepGated } from './_sweep.mjs';

export { concurrency, sharedNamespace } from '../kinds/_sweep.mjs';
export { flags } from './_beta-kinds.mjs';
export { release } from './_gates.mjs';
export default sweepGated(kinds, variant);
