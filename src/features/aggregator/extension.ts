// One APIService that names a Service, for as long as its spec stays the same. It is checked and asked what it serves in the
// background, so no request for discovery ever waits for it.
import { hasReason, messageOf } from '../../base/errors.ts';
import { isEqual } from '../../base/json.ts';
import type { Exchange } from '../../http/exchange.ts';
import type { APIService, APIServiceSpec } from '../../model/schema/types/apiregistration-v1.ts';
import type { Core } from '../../rest/core.ts';
import { OWN_WRITE, RETRY, runLoop, type StoppableLoop } from '../../rest/reconciling/loop.ts';
import type { RemoteApi } from '../discovery/directory.ts';
import { checkAvailability } from './availability.ts';
import { Connection } from './connection.ts';
import { fetchResources } from './discovery.ts';
import { forward, sendPlainError } from './forward.ts';
import { API_SERVICES, type Availability, availableCondition, setAvailability } from './kinds/availability.ts';
import { fetchOpenApiV2, fetchOpenApiV3Hash } from './openapi.ts';

const CHECK_INTERVAL_MS = 30_000;
const REFRESH_INTERVAL_MS = 60_000;

const saysAvailable = (service: APIService): boolean => availableCondition(service)?.status === 'True';

export class Extension {
  readonly spec: APIServiceSpec;
  api: RemoteApi = { resources: [], isStale: true };
  readonly #core: Core;
  readonly #name: string;
  readonly #onApiChange: () => void;
  readonly #connection: Connection;
  readonly #checks: StoppableLoop;
  readonly #refreshes: StoppableLoop[];
  /** By its stored condition, so that all servers of a cluster agree. */
  #isAvailable: boolean;
  #verdict: Availability | undefined;

  constructor(core: Core, service: APIService, onApiChange: () => void) {
    this.spec = service.spec;
    this.#isAvailable = saysAvailable(service);
    this.#core = core;
    this.#name = service.metadata.name ?? '';
    this.#onApiChange = onApiChange;
    this.#connection = new Connection(core, service.spec);
    this.#checks = runLoop(core, `availability of ${this.#name}`, CHECK_INTERVAL_MS, () => this.#check());
    this.#refreshes = [
      this.#keepFresh('discovery', () => this.#refreshResources()),
      this.#keepFresh('OpenAPI v2', () => this.#refreshOpenApiV2()),
      this.#keepFresh('OpenAPI v3', () => this.#refreshOpenApiV3()),
    ];
  }

  async serve(exchange: Exchange): Promise<void> {
    if (this.#isAvailable) await forward(this.#core, this.#connection, exchange);
    else sendPlainError(exchange, 503, 'service unavailable');
  }

  checkSoon(): void {
    this.#checks.wake();
  }

  noteStatus(service: APIService): void {
    // On a shared store the change may be another server's finding. To answer it at once would be a race without end.
    if (!this.#core.cache.store.isShared && availableCondition(service)?.reason !== this.#verdict?.reason) this.checkSoon();
    if (this.#isAvailable === saysAvailable(service)) return;
    this.#isAvailable = !this.#isAvailable;
    if (!this.#isAvailable) this.#describe({ resources: [], isStale: true });
    for (const loop of this.#refreshes) loop.wake();
  }

  async stop(): Promise<void> {
    const stopped = [this.#checks, ...this.#refreshes].map((loop) => loop.stop());
    this.#connection.close();
    await Promise.all(stopped);
  }

  async #check(): Promise<unknown> {
    const verdict = await checkAvailability(this.#core, this.spec, this.#connection);
    if (this.#connection.isClosed) return undefined;
    const hasNewWords = this.#verdict !== undefined && !isEqual(verdict, this.#verdict);
    this.#verdict = verdict;
    const stored = this.#core.objects.view<APIService>(API_SERVICES).get('', this.#name);
    const condition = stored && availableCondition(stored);
    // Other servers may put the same finding in other words.
    if (hasNewWords || condition?.status !== verdict.status || condition.reason !== verdict.reason) await this.#record(verdict);
    return verdict.reason === 'FailedDiscoveryCheck' ? RETRY : undefined;
  }

  async #record(verdict: Availability): Promise<void> {
    const { objects, clock, log } = this.#core;
    if (verdict.status === 'False') log.warn('An APIService is unavailable', { name: this.#name, ...verdict });
    const mark = (service: APIService): unknown =>
      isEqual(service.spec, this.spec) && setAvailability(service, verdict, clock.now());
    await objects.update(API_SERVICES, '', this.#name, mark, { ...OWN_WRITE, subresource: 'status' }).catch((error) => {
      if (!hasReason(error, 'NotFound')) throw error;
    });
  }

  /** Logs a failure once, however often it recurs. */
  #keepFresh(document: string, refresh: () => Promise<void>): StoppableLoop {
    let logged: string | undefined;
    return runLoop(this.#core, `${document} of ${this.#name}`, REFRESH_INTERVAL_MS, async () => {
      try {
        if (this.#isAvailable) await refresh();
        logged = undefined;
        return undefined;
      } catch (error) {
        const err = messageOf(error);
        if (err !== logged && !this.#connection.isClosed)
          this.#core.log.warn('An extension server did not describe its API', { name: this.#name, document, err });
        logged = err;
        this.checkSoon();
        return RETRY;
      }
    });
  }

  async #refreshResources(): Promise<void> {
    try {
      const resources = await fetchResources(this.#connection, this.spec);
      if (this.#isAvailable && (this.api.isStale || !isEqual(resources, this.api.resources)))
        this.#describe({ resources, isStale: false });
    } catch (error) {
      if (!this.api.isStale) this.#describe({ resources: [], isStale: true });
      throw error;
    }
  }

  async #refreshOpenApiV2(): Promise<void> {
    const openApiV2 = await fetchOpenApiV2(this.#connection, this.api.openApiV2);
    if (openApiV2 !== this.api.openApiV2) this.#describe({ openApiV2 });
  }

  async #refreshOpenApiV3(): Promise<void> {
    const hash = await fetchOpenApiV3Hash(this.#connection);
    const hasOnlyV2 = hash === null;
    if ((hash ?? undefined) === this.api.openApiV3?.hash && hasOnlyV2 === Boolean(this.api.hasOnlyV2)) return;
    this.#describe({ hasOnlyV2, openApiV3: hash == null ? undefined : { hash, serve: (exchange) => this.serve(exchange) } });
  }

  #describe(change: Partial<RemoteApi>): void {
    this.api = { ...this.api, ...change };
    this.#onApiChange();
  }
}
