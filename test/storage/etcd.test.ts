import { randomUUID } from 'node:crypto';
import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from 'vitest';
import { silentLogger } from '../../src/base/log/logger.ts';
import { resolveFlags } from '../../src/config/flags.ts';
import { createAuthority, issueCertificate } from '../../src/config/pki/certificates.ts';
import { type EtcdStoreOptions, openEtcdStore } from '../../src/storage/etcd/etcd-store.ts';
import { hasReliableProgress } from '../../src/storage/etcd/watch.ts';
import { openStores } from '../../src/storage/open.ts';
import { CompactedError } from '../../src/storage/store.ts';
import { intermediate } from '../support/certificates.ts';
import { TestClock } from '../support/clock.ts';
import { type EtcdCluster, hasEtcd, startEtcd } from '../support/etcd.ts';
import { scratchFolder } from '../support/files.ts';
import { testStoreContract } from './contract.ts';
import { closedAfterTest, contents, put, record, recordingLogger, revisionNow, summarize } from './helpers.ts';

const context = { clock: new TestClock(), log: silentLogger };
const PATIENCE_MS = 30_000;

async function ownEtcd(options?: Parameters<typeof startEtcd>[0]) {
  const cluster = await startEtcd(options);
  onTestFinished(cluster.stop);
  return cluster;
}

describe.skipIf(!hasEtcd)('the etcd store (needs etcd on the PATH, or ETCD_BINARY)', () => {
  let etcd: EtcdCluster;
  beforeAll(async () => {
    etcd = await startEtcd();
    const store = open();
    await store.checkHealth().finally(() => store.close());
  });
  afterAll(() => etcd.stop());

  const open = (options: Partial<EtcdStoreOptions> = {}) =>
    openEtcdStore({
      ...context,
      endpoints: etcd.urls,
      prefix: randomUUID(),
      compactionIntervalMs: 0,
      leaseReuseSeconds: 60,
      ...options,
    });
  const fresh = (options?: Partial<EtcdStoreOptions>) => closedAfterTest(open(options));

  /** Asks etcd itself, through its JSON gateway. */
  async function ask(path: string, request: object) {
    return (await fetch(`${etcd.urls[0]}/v3/${path}`, { method: 'POST', body: JSON.stringify(request) })).json();
  }
  const rawGet = async (key: string) => (await ask('kv/range', { key: btoa(key) })).kvs?.[0];

  testStoreContract({ open: () => open(), passTime() {} });

  test('keys rest under the prefix, and expiring keys share a lease', async () => {
    const store = fresh({ prefix: '/custom/' });
    await put(store, '/registry/events/a', 'one', 0, 3600);
    await put(store, '/registry/events/b', 'two', 0, 3600);
    const [a, b] = [await rawGet('/custom/events/a'), await rawGet('/custom/events/b')];
    expect([atob(a.value), a.lease]).toEqual(['one', b.lease]);
    expect((await ask('lease/timetolive', { ID: a.lease })).grantedTTL).toBe('3660');
    expect(await store.sizeBytes()).toBeGreaterThan(4096);
    await ask('lease/revoke', { ID: a.lease });
    await put(store, '/registry/events/c', 'three', 0, 3600);
    expect(await contents(store)).toEqual({ '/registry/events/c': 'three' });
  });

  test("catching up covers another server's writes, and writes to keys that are not ours", async () => {
    const [store, peer, stranger] = [fresh({ prefix: 'shared' }), fresh({ prefix: 'shared' }), fresh()];
    const seen = record(store, await revisionNow(store));
    for (let round = 1; round <= 10; round++) {
      await put(peer, `/registry/a/${round}`, 'x');
      const revision = await put(stranger, `/registry/a/${round}`, 'x');
      await store.catchUp();
      expect([seen.changes.length, seen.revision]).toEqual([round, revision]);
    }
  });

  test('a range is read in pages at one revision', async () => {
    const store = fresh();
    const writes = (batch: number) =>
      Array.from({ length: 100 }, (_, index) => ({
        key: `/registry/${batch}/${index}`,
        value: Buffer.alloc(1),
        expectedRevision: 0,
      }));
    await Promise.all(Array.from({ length: 21 }, (_, batch) => store.commit(writes(batch))));
    expect((await store.range('/registry/')).values).toHaveLength(2100);
    const { hasMore, values } = await store.range('/registry/', { limit: 1500 });
    expect([hasMore, values.length]).toEqual([true, 1500]);
  });

  test.each([1.6e6, 3e6])("a value of %d bytes is over etcd's limit", async (size) => {
    await expect(put(fresh(), '/registry/a', 'x'.repeat(size))).rejects.toMatchObject({ kind: 'too-large' });
  });

  test('servers take turns at compaction through compact_rev_key', async () => {
    const clock = new TestClock();
    const [store] = [fresh({ clock, compactionIntervalMs: 1000 }), fresh({ clock, compactionIntervalMs: 1000 })];
    const first = await put(store, '/registry/a', 'one');
    for (const version of ['1', '2']) {
      clock.advance(1000);
      await vi.waitFor(async () => expect((await rawGet('compact_rev_key'))?.version).toBe(version), PATIENCE_MS);
      await put(store, `/registry/${version}`, 'x');
    }
    await vi.waitFor(() => expect(contents(store, first)).rejects.toThrow(CompactedError), PATIENCE_MS);
    expect(Number(atob((await rawGet('compact_rev_key')).value))).toBeGreaterThan(first);
  });

  test('a stalled etcd fails callers on time, is logged twice, and may yet apply a write', async () => {
    const { members, urls } = await ownEtcd();
    const log = recordingLogger();
    const store = fresh({ endpoints: urls, log });
    const seen = record(store, await put(store, '/registry/first', undefined));
    await put(store, '/registry/before', 'one');
    log.lines.length = 0;
    members[0].pause();
    const impatient = { signal: AbortSignal.timeout(50) };
    const writes = [{ key: '/registry/a', value: Buffer.from('one'), expectedRevision: 0 }];
    await expect(store.commit(writes, impatient)).rejects.toMatchObject({ kind: 'unknown' });
    await expect(store.checkHealth(impatient)).rejects.toMatchObject({ kind: 'unavailable' });
    const patient = put(store, '/registry/b', 'two');
    await vi.waitFor(() => expect(log.lines).toHaveLength(1), PATIENCE_MS);
    members[0].resume();
    await patient;
    await vi.waitFor(() => expect(log.lines).toEqual([expect.stringContaining('stalled'), 'Storage answers again']), PATIENCE_MS);
    await store.catchUp();
    expect(seen.changes.map(({ key }) => key).sort()).toEqual(Object.keys(await contents(store)));
  });

  test('the feed goes on without a gap as each member is killed in turn', async () => {
    const { members, urls } = await ownEtcd({ size: 3 });
    const store = fresh({ endpoints: urls });
    const seen = record(store, await revisionNow(store));
    await put(store, '/registry/first', 'x');
    const write = (signal: AbortSignal) =>
      store.commit([{ key: `/registry/${randomUUID()}`, value: Buffer.from('x'), expectedRevision: 0 }], { signal });
    for (const member of members) {
      await member.stop();
      await vi.waitFor(() => write(AbortSignal.timeout(500)), PATIENCE_MS);
      member.start();
    }
    const { values, revision } = await store.range('/registry/');
    await store.catchUp();
    const delivered = seen.changes.filter((change) => change.revision <= revision);
    expect(delivered.map(summarize)).toEqual(values.toSorted((a, b) => a.revision - b.revision).map(summarize));
  });

  test('followers start again when etcd comes back at an earlier revision', async () => {
    const { members, urls } = await ownEtcd();
    const store = fresh({ endpoints: urls });
    const seen = record(store, await put(store, '/registry/a', 'one'));
    await members[0].stop();
    rmSync(members[0].folder, { recursive: true });
    members[0].start();
    await vi.waitFor(() => expect(seen.lost?.message).toContain('went back from revision 2 to 1'), PATIENCE_MS);
  });

  test('the flags give client certificates, and another etcd for some resources', async () => {
    const folder = scratchFolder();
    const file = (name: string, text: string) => {
      writeFileSync(join(folder, name), text);
      return join(folder, name);
    };
    // The file holds an intermediate alone, as it may for the real server.
    const authority = intermediate(createAuthority('root'), 'etcd-ca');
    const server = issueCertificate(authority, { commonName: 'etcd', hosts: ['127.0.0.1'] });
    const client = issueCertificate(authority, { commonName: 'client' });
    const ca = file('ca', authority.cert);
    const serving = [`--cert-file=${file('cert', server.cert)}`, `--key-file=${file('key', server.key)}`];
    const secure = await ownEtcd({ scheme: 'https', args: ['--client-cert-auth', `--trusted-ca-file=${ca}`, ...serving] });
    const flags = resolveFlags({
      'etcd-servers': secure.urls,
      'etcd-cafile': ca,
      'etcd-certfile': file('client-cert', client.cert),
      'etcd-keyfile': file('client-key', client.key),
      'etcd-servers-overrides': [`/events#${etcd.urls[0]}`, `coordination.k8s.io/leases#${etcd.urls[0]}`],
    });
    const { main, overrides } = await openStores(flags, context);
    const events = closedAfterTest(overrides.get('events'));
    expect(overrides.get('leases.coordination.k8s.io')).toBe(events);
    await put(closedAfterTest(main), '/registry/pods/a', 'one');
    await put(events, '/registry/events/a', 'one');
    expect([await rawGet('/registry/pods/a'), await rawGet('/registry/events/a')].map(Boolean)).toEqual([false, true]);

    const distrustful = fresh({ endpoints: secure.urls });
    const read = () => distrustful.range('/registry/', { signal: AbortSignal.timeout(50) });
    await vi.waitFor(() => expect(read()).rejects.toThrow('certificate'), PATIENCE_MS);
  });
});

test('only recent etcd releases are trusted to report progress', () => {
  const versions = ['3.4.30', '3.4.31', '3.5.9', '3.5.13', '3.6.0-rc.1', '4.0.0', ''];
  expect(versions.filter(hasReliableProgress)).toEqual(['3.4.31', '3.5.13', '3.6.0-rc.1', '4.0.0']);
});

test.each([
  [{ 'etcd-servers': ['ftp://127.0.0.1:1'] }, 'http, https or unix URL'],
  [{ 'etcd-servers': ['http://127.0.0.1:1'], 'etcd-servers-overrides': ['events'] }, 'group/resource#url;url'],
  [{ 'etcd-servers': ['https://127.0.0.1:1'], 'etcd-cafile': '/missing/ca.crt' }, '--etcd-cafile: /missing/ca.crt'],
  [{ 'etcd-servers-overrides': ['/events#http://127.0.0.1:1'] }, 'needs --etcd-servers'],
])('%j is refused', async (given, message) => {
  await expect(openStores(resolveFlags(given), context)).rejects.toThrow(message);
});
