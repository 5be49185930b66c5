import type { MaybePromise } from '../../../api/object.ts';
import type { Core } from '../../../server/core.ts';
import type { AdmissionRequest } from '../../plugin.ts';

/** Says why a node may not make a request, in words that follow `node "name"`, or nothing when it may. */
export type Restriction = (request: AdmissionRequest, node: string, core: Core) => MaybePromise<string | undefined>;
