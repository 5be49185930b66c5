import type { Flags } from '../config/flags.ts';
import type { Clock } from '../runtime/clock.ts';
import type { Logger } from '../runtime/logger.ts';
import { createMemoryStore } from './memory.ts';
import type { Store } from './store.ts';

export interface Stores {
  readonly main: Store;
  /** By qualified resource, such as `events` or `leases.coordination.k8s.io`. Several may share one store. */
  readonly overrides: ReadonlyMap<string, Store>;
}

export interface StoreContext {
  readonly clock: Clock;
  readonly log: Logger;
}

/** The stores that the flags ask for, or a memory store when they ask for none. */
export async function openStores(flags: Flags, { clock, log }: StoreContext): Promise<Stores> {
  if (flags['etcd-servers'].length > 0 || flags['encryption-provider-config'])
    throw new Error('etcd and encryption are not built yet');
  const options = { clock, log, compactionIntervalMs: flags['etcd-compaction-interval'] };
  if (!flags['data-dir']) return { main: createMemoryStore(options), overrides: new Map() };
  const { openEmbeddedStore } = await import('./embedded.ts');
  return { main: await openEmbeddedStore({ ...options, directory: flags['data-dir'] }), overrides: new Map() };
}
