// The field-by-field sweep of the networking, storage and device kinds.

import devices from './_samples/_devices.mjs';
import networking from './_samples/_networking.mjs';
import storage from './_samples/_storage.mjs';
import { sweep } from './_sweep.mjs';
import variant from './_variant.mjs';

export { concurrency, flags, sharedNamespace } from './_sweep.mjs';
export default sweep([...networking, ...storage, ...devices], variant);
