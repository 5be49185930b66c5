import { ConfigurationError } from '../../base/errors.ts';
import { KeyPrefix } from '../etcd/keys.ts';
import type { Store } from '../store.ts';

/** Present in etcd from the first write of a migration to the last. */
export const UNFINISHED_KEY = '/registry/pinnace/unfinished-migration';

export async function refuseUnfinishedMigration(etcd: Store, etcdPrefix: string): Promise<void> {
  if ((await etcd.range(UNFINISHED_KEY)).values.length === 0) return;
  throw new ConfigurationError(
    'etcd holds part of a migration that is still running or was killed. If it was killed, remove the part with ' +
      `"etcdctl del --prefix ${new KeyPrefix(etcdPrefix).root}" and migrate again`,
  );
}

/** Left in an etcd whose cluster has been moved to the embedded store. */
export const MOVED_KEY = '/registry/pinnace/moved-to-embedded';

export async function refuseMovedCluster(etcd: Store, etcdPrefix: string): Promise<void> {
  if ((await etcd.range(MOVED_KEY)).values.length === 0) return;
  throw new ConfigurationError(
    'the cluster in this etcd was moved to the embedded store, so use --data-dir. To go on from this old copy, run ' +
      `"etcdctl del ${new KeyPrefix(etcdPrefix).toEtcd(MOVED_KEY)}"`,
  );
}
