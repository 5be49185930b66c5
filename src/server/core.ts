// What every feature of one server is given. Nothing in it is shared with another server.
import type { AdmissionChain } from '../admission/plugin.ts';
import type { Caller } from '../api/caller.ts';
import type { MaybePromise } from '../api/object.ts';
import type { Cache } from '../cache/cache.ts';
import type { Flags } from '../config/flags.ts';
import type { RequestInfo } from '../http/request-info.ts';
import type { Routes } from '../http/routes.ts';
import type { Catalog } from '../rest/catalog.ts';
import type { Objects } from '../rest/objects.ts';
import type { Clock } from '../runtime/clock.ts';
import type { Logger } from '../runtime/logger.ts';

type ResourceRequest = Pick<RequestInfo, 'verb' | 'group' | 'version' | 'resource' | 'namespace' | 'name'>;

export interface Core {
  readonly flags: Flags;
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
