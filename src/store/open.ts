import { ConfigurationError, messageOf } from '../api/errors.ts';
import { fileError } from '../config/files.ts';
import type { Flags } from '../config/flags.ts';
import type { Clock } from '../runtime/clock.ts';
import type { Logger } from '../runtime/logger.ts';
import { createMemoryStore } from './memory.ts';
import type { Store } from './store.ts';
import { refuseUnfinishedMigration } from './transfer/unfinished.ts';

export interface Stores {
  readonly main: Store;
  /** By qualified resource, such as `events` or `leases.coordination.k8s.io`. Several may share one store. */
  readonly overrides: ReadonlyMap<string, Store>;
}

export interface StoreContext {
  readonly clock: Clock;
  readonly log: Logger;
}

type Wrap = (store: Store) => Store;

/** The stores that the flags ask for, or a memory store when they ask for none. */
export async function openStores(flags: Flags, context: StoreContext): Promise<Stores> {
  const isEtcd = flags['etcd-servers'].length > 0;
  if (!isEtcd && flags['etcd-servers-overrides'].length > 0) {
    throw new ConfigurationError('--etcd-servers-overrides needs --etcd-servers');
  }
  const wrap: Wrap = flags['encryption-provider-config']
    ? (await import('./encryption/index.ts')).loadEncryption(flags, context)
    : (store) => store;
  if (isEtcd) return openEtcdStores(flags, context, wrap);
  return { main: wrap(await openLocalStore(flags, context)), overrides: new Map() };
}

async function openLocalStore(flags: Flags, context: StoreContext): Promise<Store> {
  const options = { ...context, compactionIntervalMs: flags['etcd-compaction-interval'] };
  if (!flags['data-dir']) return createMemoryStore(options);
  const { openEmbeddedStore } = await import('./embedded.ts');
  return openEmbeddedStore({ ...options, directory: flags['data-dir'] }).catch((error) => {
    throw fileError('data-dir', flags['data-dir'], error);
  });
}

async function openEtcdStores(flags: Flags, { clock, log }: StoreContext, wrap: Wrap): Promise<Stores> {
  const [{ openEtcdStore }, { clientOptions, parseOverrides }] = await Promise.all([
    import('./etcd.ts'),
    import('./etcd/options.ts'),
  ]);
  // Every flag is checked before the first connection is made.
  const main = clientOptions('etcd-servers', flags['etcd-servers'], flags, log);
  const overrides = [...parseOverrides(flags['etcd-servers-overrides'])].map(
    ([resource, servers]) => [resource, clientOptions('etcd-servers-overrides', servers, flags, log)] as const,
  );
  const shared = {
    clock,
    prefix: flags['etcd-prefix'],
    compactionIntervalMs: flags['etcd-compaction-interval'],
    leaseReuseSeconds: flags['lease-reuse-duration-seconds'],
  };
  const byMembers = new Map<string, Store>();
  const membersOf = ({ endpoints }: typeof main): string => endpoints.toSorted().join();
  function storeOn(client: typeof main): Store {
    const members = membersOf(client);
    const store = byMembers.get(members) ?? wrap(openEtcdStore({ ...client, ...shared }));
    byMembers.set(members, store);
    return store;
  }
  const unwrapped = openEtcdStore({ ...main, ...shared });
  try {
    await refuseUnfinishedMigration(unwrapped, shared.prefix);
  } catch (error) {
    await unwrapped.close();
    throw new ConfigurationError(`--etcd-servers: ${messageOf(error)}`);
  }
  byMembers.set(membersOf(main), wrap(unwrapped));
  return { main: storeOn(main), overrides: new Map(overrides.map(([resource, client]) => [resource, storeOn(client)])) };
}
