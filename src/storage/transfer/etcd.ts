import { ConfigurationError } from '../../base/errors.ts';
import { CLUSTER_KEY, parseClusterRecord } from '../cluster-record.ts';
import { resourceIdOfKey } from '../encryption/resource-of-key.ts';
import { type EtcdStoreOptions, openEtcdStore } from '../etcd/etcd-store.ts';
import type { EtcdLayout } from '../etcd/layout.ts';
import type { Store, StoredValue, Write } from '../store.ts';
import { MOVED_KEY, refuseUnfinishedMigration, UNFINISHED_KEY } from './marks.ts';
import { inBatches, type Source, type Target } from './transfer.ts';

const ROOT = '/registry/';
const PAGE_KEYS = 500;
/** Well inside etcd's default limits of 128 operations and 1.5 MiB a transaction. */
const TRANSACTION_KEYS = 100;
const TRANSACTION_BYTES = 512 << 10;

/** Passes a checked etcd to `use`, and closes it if that fails. */
async function withEtcd<T>(options: EtcdStoreOptions, use: (etcd: Store) => Promise<T>): Promise<T> {
  const etcd = openEtcdStore(options);
  try {
    await refuseUnfinishedMigration(etcd, options.prefix);
    return await use(etcd);
  } catch (error) {
    await etcd.close();
    throw error;
  }
}

async function* readAll(etcd: Store, revision?: number): AsyncGenerator<StoredValue> {
  for (let from = ROOT, hasMore = true; hasMore; ) {
    const page = await etcd.range(ROOT, { revision, from, limit: PAGE_KEYS, withExpiry: true });
    yield* page.values;
    hasMore = page.hasMore;
    from = `${page.values.at(-1)?.key}\0`;
  }
}

/** A copy is of use without these, which expire or are renewed. */
const FLEETING = ['events', 'leases.coordination.k8s.io'];

async function requireWholeCluster(etcd: Store, overrides: EtcdLayout['overrides']): Promise<void> {
  const [record] = (await etcd.range(CLUSTER_KEY)).values;
  const elsewhere = parseClusterRecord(record?.value)?.overrides.filter((id) => !overrides.has(id) && !FLEETING.includes(id));
  if (!elsewhere?.length) return;
  throw new ConfigurationError(
    `this cluster keeps ${elsewhere.join(' and ')} in another etcd: give the server's --etcd-servers-overrides too`,
  );
}

/** Each etcd is read at one revision of its own. `afterwards` may find, once one has been read, that the copy is no good. */
async function sourceOn(
  etcd: Store,
  { main, overrides }: EtcdLayout,
  afterwards?: (store: Store, revision: number) => Promise<void>,
): Promise<Source> {
  const { revision, values } = await etcd.range(ROOT, { limit: 1 });
  if (values.length === 0)
    throw new ConfigurationError(`etcd holds nothing under ${main.prefix}: check --etcd-servers and --etcd-prefix`);
  await requireWholeCluster(etcd, overrides);
  const others = [...overrides].map(([id, options]) => ({ id, store: openEtcdStore(options) }));
  const close = async (): Promise<void> =>
    void (await Promise.all([etcd, ...others.map(({ store }) => store)].map((store) => store.close())));
  const revisions = await Promise.all(others.map(async ({ store }) => (await store.range(ROOT, { limit: 1 })).revision)).catch(
    (error) => close().then(() => Promise.reject(error)),
  );
  async function* read(store: Store, at: number, isWanted: (key: string) => boolean): AsyncGenerator<StoredValue> {
    for await (const stored of readAll(store, at)) if (isWanted(stored.key)) yield stored;
    await afterwards?.(store, at);
  }
  return {
    revision: Math.max(revision, ...revisions),
    async *values(): AsyncGenerator<StoredValue> {
      yield* read(etcd, revision, (key) => key !== MOVED_KEY && !overrides.has(resourceIdOfKey(key)));
      for (const [at, { id, store }] of others.entries()) {
        yield* read(store, revisions[at] as number, (key) => resourceIdOfKey(key) === id);
      }
    },
    close,
  };
}

export function etcdSource(layout: EtcdLayout): Promise<Source> {
  return withEtcd(layout.main, (etcd) => sourceOn(etcd, layout));
}

/** For a move, where a write after the copy would be lost: fails if a server shows itself or a key is written meanwhile. */
export function stoppedEtcdSource(layout: EtcdLayout): Promise<Source> {
  const inUse = (sign: string): Error =>
    new ConfigurationError(`An API server is using this etcd (${sign}): stop them all, wait 15 seconds, and migrate again`);
  async function requireUnwritten(store: Store, since: number): Promise<void> {
    for await (const { key, revision } of readAll(store)) if (revision > since) throw inUse(`it wrote ${key}`);
  }
  return withEtcd(layout.main, async (etcd) => {
    const [lease] = (await etcd.range(`${ROOT}masterleases/`, { limit: 1 })).values;
    if (lease) throw inUse(`it holds ${lease.key}`);
    // A conflict means that the mark is there already.
    const retire = async (): Promise<void> =>
      void (await etcd.commit([{ key: MOVED_KEY, value: Buffer.from('{}'), expectedRevision: 0 }]));
    return { ...(await sourceOn(etcd, layout, requireUnwritten)), retire };
  });
}

/** Every key gets a revision above `after`. Until it finishes, a mark keeps Pinnace from starting on the part. */
export function etcdTarget(options: EtcdStoreOptions, after: number): Promise<Target> {
  return withEtcd(options, async (etcd) => {
    const { revision, values } = await etcd.range(ROOT, { limit: 1 });
    if (values.length > 0)
      throw new ConfigurationError(
        `etcd already holds data under ${options.prefix}: choose an empty etcd or another --etcd-prefix`,
      );
    if (revision < after) throw new ConfigurationError(bumpAdvice(revision, after));
    const markedAt = await commit(etcd, [{ key: UNFINISHED_KEY, value: Buffer.from('{}'), expectedRevision: 0 }]);
    let isFinished = false;
    return {
      async write(values: readonly StoredValue[]): Promise<void> {
        for await (const batch of inBatches(values, TRANSACTION_KEYS, TRANSACTION_BYTES)) {
          await commit(
            etcd,
            batch.map((stored) => creationOf(stored, options.clock.now())),
          );
        }
      },
      async finish(): Promise<number> {
        // A watcher with a revision of the old store must be told to list again, not shown every object as new.
        await etcd.compact((await etcd.range(UNFINISHED_KEY)).revision);
        const finishedAt = await commit(etcd, [{ key: UNFINISHED_KEY, value: undefined, expectedRevision: markedAt }]);
        isFinished = true;
        return finishedAt;
      },
      async close(): Promise<void> {
        // If etcd itself is the trouble, the mark stays, and tells whoever comes next what to do.
        if (!isFinished) await undo(etcd, markedAt).catch(() => {});
        await etcd.close();
      },
    };
  });
}

function bumpAdvice(current: number, needed: number): string {
  return [
    `etcd is at revision ${current}, and resourceVersions must not fall below ${needed}. Its API cannot raise that, so:`,
    '  1. etcdctl snapshot save empty.db',
    '  2. Stop every member. For each, with its own --name, --initial-cluster and --initial-advertise-peer-urls, run',
    `     etcdutl snapshot restore empty.db --bump-revision ${needed} --mark-compacted --data-dir NEW-FOLDER`,
    '  3. Start the members on their new folders, and migrate again.',
  ].join('\n');
}

function creationOf({ key, value, expiresAt }: StoredValue, now: number): Write {
  // Whole minutes, so that few leases serve all Events. A master lease has seconds left, and must not outstay them.
  const secondsLeft = Math.max(1, Math.ceil(((expiresAt ?? 0) - now) / 1000));
  const ttlSeconds = secondsLeft < 60 ? secondsLeft : Math.ceil(secondsLeft / 60) * 60;
  return { key, value, expectedRevision: 0, ttlSeconds: expiresAt === undefined ? undefined : ttlSeconds };
}

async function commit(etcd: Store, writes: readonly Write[]): Promise<number> {
  const result = await etcd.commit(writes);
  if (result.outcome === 'conflict')
    throw new ConfigurationError('Something else is writing to this etcd: stop it, and migrate again');
  return result.revision;
}

async function undo(etcd: Store, markedAt: number): Promise<void> {
  // Without the mark, the last step went through after all, and the copy is whole.
  if ((await etcd.range(UNFINISHED_KEY)).values[0]?.revision !== markedAt) return;
  const deletionOf = ({ key, revision }: StoredValue): Write => ({ key, value: undefined, expectedRevision: revision });
  for await (const batch of inBatches(readAll(etcd), TRANSACTION_KEYS, Number.POSITIVE_INFINITY)) {
    await commit(etcd, batch.filter(({ key }) => key !== UNFINISHED_KEY).map(deletionOf));
  }
  await commit(etcd, [{ key: UNFINISHED_KEY, value: undefined, expectedRevision: markedAt }]);
}
