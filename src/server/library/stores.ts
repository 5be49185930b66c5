// The stores of a library server.
import { ConfigurationError } from '../../base/errors.ts';
import type { Flags } from '../../config/flags.ts';
import { createMemoryStore, type MemoryStoreOptions } from '../../storage/memory.ts';
import { openStores, type StoreContext, type Stores } from '../../storage/open.ts';
import type { Injector } from './faults/injector.ts';

export type Contents = NonNullable<MemoryStoreOptions['initial']>;

export const STORAGE_FLAGS = ['data-dir', 'etcd-servers', 'etcd-servers-overrides', 'encryption-provider-config'] as const;

/** The first flag that asks for other storage than plain memory. */
export const storageFlagIn = (flags: Flags): string | undefined => STORAGE_FLAGS.find((name) => flags[name].length > 0);

export async function storesFor(flags: Flags, context: StoreContext, initial: Contents | undefined): Promise<Stores> {
  if (!initial) return openStores(flags, context);
  const clash = storageFlagIn(flags);
  if (clash) throw new ConfigurationError(`--${clash} cannot be used with a snapshot, whose objects are held in memory`);
  const main = createMemoryStore({ ...context, compactionIntervalMs: flags['etcd-compaction-interval'], initial });
  return { main, overrides: new Map() };
}

export function withStalls({ main, overrides }: Stores, injector: Injector): Stores {
  const wrapped = new Map([main, ...overrides.values()].map((store) => [store, injector.stalling(store)]));
  return {
    main: wrapped.get(main) ?? main,
    overrides: new Map([...overrides].map(([id, store]) => [id, wrapped.get(store) ?? store])),
  };
}
