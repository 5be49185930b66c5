import type { Caller } from '../base/caller.ts';
import type { Logger } from '../base/log/logger.ts';
import type { Clock } from '../base/runtime/clock.ts';
import type { Flags } from '../config/flags.ts';
import type { RequestInfo } from '../http/request-info.ts';
import type { Routes } from '../http/routes.ts';
import type { MaybePromise } from '../model/object.ts';
import type { Features } from '../model/release/features.ts';
import type { Cache } from '../storage/cache/cache.ts';
import type { AdmissionChain } from './admission.ts';
import type { Catalog } from './catalog.ts';
import type { Objects } from './objects.ts';

type ResourceRequest = Pick<RequestInfo, 'verb' | 'group' | 'version' | 'resource' | 'namespace' | 'name'> & {
  subresource?: string;
};

/**
 * One server, as its parts see it. A part gets everything through this, and keeps no state in its module, so that many
 * servers can run in one process.
 *
 * It is handed out only once the store is open and cached: `features`, `catalog` and `objects` work from the first
 * call. The default namespaces, roles and other objects may not exist until the server is ready.
 *
 * Whatever a part starts, it ends in `onStop`. Timers come from `clock`, so that a test can move time.
 */
export interface Core {
  /** As the operator gave them. Whether a feature is on is never read from these. */
  readonly flags: Flags;
  readonly features: Features;
  readonly log: Logger;
  readonly clock: Clock;
  /** The resources that are served. */
  readonly catalog: Catalog;
  /** How the server reads and writes API objects itself. */
  readonly objects: Objects;
  /** The main store and its cache, for records that are not API objects. */
  readonly cache: Cache;
  readonly admission: AdmissionChain;
  /** The paths that are not resources. */
  readonly routes: Routes;
  /** Where clients are told to find this server. */
  readonly advertised: { readonly address: string; readonly port: number };
  /** Aborts when the server begins to shut down, while it still serves. */
  readonly stopping: AbortSignal;

  /** Throws the 403 unless the caller may make such a request too. */
  demand(caller: Caller, request: ResourceRequest): MaybePromise<void>;
  /** This server's one instance of a part, made on first use: `core.use(authorizer).authorize(…)`. */
  use<T>(make: (core: Core) => T): T;
  /** Runs at shutdown, latest first, after requests have ended and before the store closes. */
  onStop(release: () => MaybePromise<void>): void;
}
