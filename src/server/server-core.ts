import { setMaxListeners } from 'node:events';
import { demand } from '../access/authz/index.ts';
import { ConfigurationError, messageOf } from '../base/errors.ts';
import type { Logger } from '../base/log/logger.ts';
import { type Clock, every } from '../base/runtime/clock.ts';
import type { Flags } from '../config/flags.ts';
import { admissionChain } from '../features/admission/chain.ts';
import { timedChain } from '../features/observe/metrics/admission.ts';
import { Routes } from '../http/routes.ts';
import type { MaybePromise } from '../model/object.ts';
import type { Features } from '../model/release/features.ts';
import type { AdmissionChain } from '../rest/admission.ts';
import { Catalog } from '../rest/catalog.ts';
import type { Core } from '../rest/core.ts';
import { JsonBudget } from '../rest/json-budget.ts';
import { memoryBudget } from '../rest/memory.ts';
import { Objects } from '../rest/objects.ts';
import { Cache } from '../storage/cache/cache.ts';
import type { Stores } from '../storage/open.ts';
import { type Store, StoreError } from '../storage/store.ts';
import { advertisedAddress } from './addresses.ts';
import { joinCluster } from './cluster.ts';
import { builtinKinds } from './kinds.ts';
import { kindsFor } from './releases/index.ts';

const JSON_SWEEP_INTERVAL_MS = 5 * 60_000;

const measuredAdmission = (core: Core): AdmissionChain => timedChain(core, core.use(admissionChain));

export class ServerCore implements Core {
  readonly flags: Flags;
  readonly log: Logger;
  readonly clock: Clock;
  readonly routes = new Routes();
  readonly objects = new Objects(this);
  readonly advertised: { address: string; port: number };
  // These are set by `open`, before any part is given the core.
  features!: Features;
  catalog!: Catalog;
  cache!: Cache;
  /** Notes in the store how the cluster is served. To be called before anything else is written. */
  recordCluster!: () => Promise<void>;
  readonly #stopping = new AbortController();
  readonly #parts = new Map<unknown, unknown>();
  readonly #releases: (() => MaybePromise<void>)[] = [];

  constructor(flags: Flags, log: Logger, clock: Clock) {
    this.flags = flags;
    this.log = log;
    this.clock = clock;
    this.advertised = { address: advertisedAddress(flags), port: flags['secure-port'] };
    setMaxListeners(0, this.#stopping.signal);
  }

  get stopping(): AbortSignal {
    return this.#stopping.signal;
  }

  get admission(): AdmissionChain {
    return this.use(measuredAdmission);
  }

  readonly demand: Core['demand'] = (caller, request) => demand(this, caller, request);

  use<T>(make: (core: Core) => T): T {
    let part = this.#parts.get(make);
    if (part === undefined) {
      part = make(this);
      this.#parts.set(make, part);
    }
    return part as T;
  }

  onStop(release: () => MaybePromise<void>): void {
    this.#releases.push(release);
  }

  /** Takes over the stores, reads them into caches, and fills the catalog. */
  async open({ main, overrides }: Stores): Promise<void> {
    const stores = new Set([main, ...overrides.values()]);
    const caches = new Map<Store, Cache>();
    for (const store of stores) this.onStop(() => (caches.get(store) ?? store).close());
    for (const store of stores) {
      const cache = await Cache.open(store, this.clock, this.log).catch((error) => {
        const flag = store !== main ? 'etcd-servers-overrides' : store.isShared ? 'etcd-servers' : 'data-dir';
        throw error instanceof StoreError ? new ConfigurationError(`--${flag}: ${error.message}`) : error;
      });
      caches.set(store, cache);
    }
    const cacheOf = (id: string): Cache => caches.get(overrides.get(id) ?? main) as Cache;
    this.cache = caches.get(main) as Cache;
    const cluster = await joinCluster(this, cacheOf, [...overrides.keys()]);
    this.features = cluster.features;
    this.recordCluster = cluster.record;

    const jsonBudget = new JsonBudget();
    this.onStop(every(this.clock, JSON_SWEEP_INTERVAL_MS, () => jsonBudget.sweep()));
    const { served, declared } = kindsFor(builtinKinds, this.features);
    this.catalog = new Catalog(served, declared, {
      cacheOf,
      jsonBudget,
      memory: () => this.use(memoryBudget),
      release: this.features.release,
    });
  }

  beginStopping(): void {
    this.#stopping.abort();
  }

  async release(): Promise<void> {
    for (let release = this.#releases.pop(); release; release = this.#releases.pop()) {
      try {
        await release();
      } catch (error) {
        this.log.error('A part of the server failed to stop', { err: messageOf(error) });
      }
    }
  }
}
