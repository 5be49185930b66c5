import { ConfigurationError, messageOf } from '../base/errors.ts';
import type { Logger } from '../base/log/logger.ts';
import type { Clock } from '../base/runtime/clock.ts';
import { fileError } from '../config/files.ts';
import type { Flags } from '../config/flags.ts';
import { createMemoryStore } from './memory.ts';
import type { Store } from './store.ts';
import { refuseMovedCluster, refuseUnfinishedMigration } from './transfer/marks.ts';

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
export async function openStores(flags: Flags, context: StoreContext, mayWrite = true): Promise<Stores> {
  const isEtcd = flags['etcd-servers'].length > 0;
  if (!isEtcd && flags['etcd-servers-overrides'].length > 0) {
    throw new ConfigurationError('--etcd-servers-overrides needs --etcd-servers');
  }
  const wrap: Wrap = flags['encryption-provider-config']
    ? (await import('./encryption/index.ts')).loadEncryption(flags, context)
    : (store) => store;
  if (isEtcd) return openEtcdStores(flags, context, wrap, mayWrite);
  return { main: wrap(await openLocalStore(flags, context)), overrides: new Map() };
}

/** For a look beside a live server: nothing is compacted or moved, and a data folder, which has one owner, is left alone. */
export function openStoresToRead(flags: Flags, context: StoreContext): Promise<Stores> {
  return openStores({ ...flags, 'data-dir': '', 'etcd-compaction-interval': 0 }, context, false);
}

async function openLocalStore(flags: Flags, context: StoreContext): Promise<Store> {
  const options = { ...context, compactionIntervalMs: flags['etcd-compaction-interval'] };
  if (!flags['data-dir']) return createMemoryStore(options);
  const { openEmbeddedStore } = await import('./embedded/embedded-store.ts');
  return openEmbeddedStore({ ...options, directory: flags['data-dir'] }).catch((error) => {
    throw fileError('data-dir', flags['data-dir'], error);
  });
}

async function openEtcdStores(flags: Flags, context: StoreContext, wrap: Wrap, mayWrite: boolean): Promise<Stores> {
  const [{ openEtcdStore }, { etcdLayout, membersOf }] = await Promise.all([
    import('./etcd/etcd-store.ts'),
    import('./etcd/layout.ts'),
  ]);
  // Every flag is checked before the first connection is made.
  const tunnel = flags['egress-selector-config-file']
    ? (await import('../http/egress/configuration.ts')).readTunnels(flags).etcd
    : undefined;
  const { main, overrides, ignored } = etcdLayout(flags, { clock: context.clock, log: context.log, tunnel });
  const unwrapped = openEtcdStore(main);
  try {
    await Promise.all([refuseUnfinishedMigration, refuseMovedCluster].map((refuse) => refuse(unwrapped, main.prefix)));
  } catch (error) {
    await unwrapped.close();
    throw new ConfigurationError(`--etcd-servers: ${messageOf(error)}`);
  }
  try {
    for (const [id, options] of mayWrite ? ignored : [])
      await (await import('./etcd/strays.ts')).bringHome(id, options, unwrapped);
  } catch (error) {
    await unwrapped.close();
    throw new ConfigurationError(`--etcd-servers-overrides: ${messageOf(error)}`);
  }
  const byMembers = new Map([[membersOf(main), wrap(unwrapped)]]);
  function storeOn(options: typeof main): Store {
    const store = byMembers.get(membersOf(options)) ?? wrap(openEtcdStore(options));
    byMembers.set(membersOf(options), store);
    return store;
  }
  return { main: storeOn(main), overrides: new Map([...overrides].map(([id, options]) => [id, storeOn(options)])) };
}
