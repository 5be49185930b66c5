// kube-apiserver keeps custom resources in the main etcd, whatever --etcd-servers-overrides says. An earlier Pinnace
// followed the flag, so what it stored that way is moved.

import type { Store, StoredValue, Write } from '../store.ts';
import { type EtcdStoreOptions, openEtcdStore } from './etcd-store.ts';
import { KeyPrefix } from './keys.ts';

const ROOT = '/registry/';
/** Where an object is set aside whose name the main etcd has given to another. */
const DISPLACED = `${ROOT}pinnace/displaced/`;
const PAGE_KEYS = 100;

/** Copies each object, and only then deletes it. So it can be interrupted, and several servers can do it at once. */
export async function bringHome(id: string, options: EtcdStoreOptions, main: Store): Promise<void> {
  const { log } = options;
  const [resource, ...group] = id.split('.');
  const prefix = `${ROOT}${group.join('.')}/${resource}/`;
  const other = openEtcdStore({ ...options, compactionIntervalMs: 0 });
  let moved = 0;

  async function move({ key, value, revision }: StoredValue): Promise<void> {
    const writes: Write[] = [{ key, value: undefined, expectedRevision: revision }];
    if ((await main.commit([{ key, value, expectedRevision: 0 }])).outcome === 'conflict') {
      const [present] = (await main.range(key, { limit: 1 })).values;
      if (present?.key !== key || !present.value.equals(value)) {
        const aside = `${DISPLACED}${revision}/${key.slice(ROOT.length)}`;
        writes.push({ key: aside, value, expectedRevision: 0 });
        log.error('Both etcds hold an object of this name. That of the main one is served, and the other is set aside', {
          key,
          aside: new KeyPrefix(options.prefix).toEtcd(aside),
        });
      }
    }
    if ((await other.commit(writes)).outcome === 'committed') moved++;
  }

  try {
    // Other URLs may lead to the very same etcd, where a move would delete the only copy.
    const first = (await other.range(prefix, { limit: 1 })).values;
    const hasStrays = first.length > 0 && !(await isSameEtcd(main, other));
    for (let hasMore = hasStrays; hasMore; ) {
      const { values } = await other.range(prefix, { limit: PAGE_KEYS });
      await Promise.all(values.map(move));
      hasMore = values.length > 0;
    }
  } finally {
    await other.close();
  }
  if (moved > 0) log.info('Moved objects from the etcd of their override into the main one', { resource: id, count: moved });
  log.warn('--etcd-servers-overrides applies only to built-in resources, as in kube-apiserver. Remove this entry', {
    resource: id,
  });
}

/** Cluster ids do not tell, since etcds that were set up alike share one. */
async function isSameEtcd(main: Store, other: Store): Promise<boolean> {
  const key = `${ROOT}pinnace/probe/${crypto.randomUUID()}`;
  const result = await main.commit([{ key, value: Buffer.from('{}'), expectedRevision: 0 }]);
  const isSame = (await other.range(key)).values.length > 0;
  if (result.outcome === 'committed') await main.commit([{ key, value: undefined, expectedRevision: result.revision }]);
  return isSame;
}
