// Makes the pools agree with the Services again, after a crash, a failed release, or an IPAddress deleted by hand.
import { nextTurn, shouldYield } from '../../base/runtime/scheduler.ts';
import type { Service } from '../../model/schema/types/core-v1.ts';
import type { Core } from '../../rest/core.ts';
import { Unavailable } from './pool.ts';
import { pools, type Supply } from './pools.ts';

/** What is taken and unused may belong to a write in flight, so it is freed only when found so this often in a row. */
const SIGHTINGS_OF_A_LEAK = 3;

export class Repair {
  readonly #core: Core;
  readonly #sightings = new Map<Supply<unknown>, Map<unknown, number>>();

  constructor(core: Core) {
    this.#core = core;
  }

  /** `isQuiet` says that no write is in flight anywhere at the moment of the call. */
  async run(isQuiet: boolean): Promise<void> {
    const { objects, stopping } = this.#core;
    // The pools and the Services are read in one turn, so that they show the same moment.
    const audits = this.#core.use(pools).all.map((supply) => {
      const held = new Set(supply.pool.held());
      return { supply, held, unused: new Set(held) };
    });
    const services = objects.view<Service>('services');
    for (const entry of services.entries()) {
      if (shouldYield()) await nextTurn({ signal: stopping });
      const service = entry.read();
      for (const { supply, held, unused } of audits) {
        for (const item of supply.heldBy(service.spec)) {
          unused.delete(item);
          const isCurrent = services.entry(entry.namespace, entry.name)?.revision === entry.revision;
          if (!held.has(item) && isCurrent) await this.#restore(supply, item, service);
        }
      }
    }
    for (const { supply, unused } of audits) await this.#freeLeaks(supply, unused, isQuiet);
  }

  async #restore({ pool }: Supply<unknown>, item: unknown, { metadata }: Service): Promise<void> {
    await pool.take([item], metadata).catch((error) => {
      if (!(error instanceof Unavailable)) throw error;
      if (error.message.includes('valid range'))
        this.#core.log.warn('A Service holds an address or port outside the ranges; create it anew', {
          service: `${metadata.namespace}/${metadata.name}`,
          item,
        });
    });
  }

  async #freeLeaks(supply: Supply<unknown>, unused: Set<unknown>, isQuiet: boolean): Promise<void> {
    const before = this.#sightings.get(supply);
    const sightings = new Map([...unused].map((item) => [item, (before?.get(item) ?? 0) + 1]));
    const leaks = [...unused].filter((item) => isQuiet || (sightings.get(item) ?? 0) >= SIGHTINGS_OF_A_LEAK);
    for (const item of leaks) sightings.delete(item);
    this.#sightings.set(supply, sightings);
    if (leaks.length === 0) return;
    await supply.pool.release(leaks);
    this.#core.log.info('Freed addresses or ports that no Service holds', { items: leaks });
  }
}
