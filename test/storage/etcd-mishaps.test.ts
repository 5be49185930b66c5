// An etcd that is restored, distant, locked down, or one of several.
import { execFileSync, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, rmSync, writeFileSync } from 'node:fs';
import { connect, createServer } from 'node:net';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { silentLogger } from '../../src/base/log/logger.ts';
import { systemClock } from '../../src/base/runtime/clock.ts';
import { createAuthority, issueCertificate } from '../../src/config/pki/certificates.ts';
import { Connection } from '../../src/http/grpc/connection.ts';
import { openEtcdStore } from '../../src/storage/etcd/etcd-store.ts';
import { CallError, STATUS } from '../../src/storage/etcd/protocol.ts';
import { hasEtcd, startEtcd } from '../support/etcd.ts';
import { scratchFolder } from '../support/files.ts';
import { CONFIG_MAPS } from '../support/paths.ts';
import { launch, ownServer } from '../support/server.ts';
import { command, contentsOf, open } from './folders.ts';
import { closedAfterTest, contents, put, record, recordingLogger, revisionNow } from './helpers.ts';

const PATIENCE_MS = 30_000;
const etcdctl = `${process.env.ETCD_BINARY || 'etcd'}ctl`;

async function ownEtcd(options?: Parameters<typeof startEtcd>[0]) {
  const cluster = await startEtcd(options);
  onTestFinished(cluster.stop);
  return cluster;
}

const storeOn = (endpoints: string[], prefix = '/registry') =>
  closedAfterTest(
    openEtcdStore({ endpoints, prefix, clock: systemClock, log: silentLogger, compactionIntervalMs: 0, leaseReuseSeconds: 60 }),
  );

/** A way to etcd that can be cut, and that delays what goes each way. */
async function relayTo(url: string, delayMs = 0) {
  const sockets = new Set();
  const relay = { urls: [], isCut: false, cut: () => {} };
  const server = createServer((client) => {
    if (relay.isCut) return client.destroy();
    const member = connect(Number(new URL(url).port), '127.0.0.1');
    for (const [from, to] of [
      [client, member],
      [member, client],
    ]) {
      sockets.add(from);
      from.on('data', (chunk) => setTimeout(() => to.write(chunk), delayMs));
      from.on('error', () => {}).on('close', () => to.destroy());
    }
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  relay.urls = [`http://127.0.0.1:${server.address().port}`];
  relay.cut = () => {
    relay.isCut = true;
    for (const socket of sockets) socket.destroy();
  };
  onTestFinished(() => void server.close(relay.cut()));
  return relay;
}

/** An etcd behind a relay. `restore` takes it back to the backup, and lets others write before the relay works again. */
async function restorable() {
  const { members, urls } = await ownEtcd();
  const [[member], relay, backup] = [members, await relayTo(urls[0]), join(scratchFolder(), 'backup')];
  const [direct, stranger] = [storeOn(urls), storeOn(urls, '/stranger')];
  async function restart(whileStopped: () => void) {
    await member.stop();
    whileStopped();
    member.start();
    await Promise.all([direct.checkHealth(), stranger.checkHealth()]);
  }
  await direct.checkHealth();
  return {
    relay,
    direct,
    stranger,
    save: () => restart(() => cpSync(member.folder, backup, { recursive: true })),
    async restore(meanwhile = async () => {}, isEmpty = false) {
      const reached = await revisionNow(direct);
      relay.cut();
      await restart(() => {
        rmSync(member.folder, { recursive: true });
        if (!isEmpty) cpSync(backup, member.folder, { recursive: true });
      });
      await meanwhile();
      for (let count = 0; (await put(stranger, `/registry/later/${count}`, 'x')) <= reached + 5; ) count++;
      relay.isCut = false;
    },
  };
}

describe.skipIf(!hasEtcd)('a restored etcd that others have taken past our revision', () => {
  test.each([
    ['a write is lost', (store) => put(store, '/registry/b', 'late'), undefined, 'lacks changes'],
    ['a deletion is lost', (store, _, first) => put(store, '/registry/a', undefined, first), undefined, 'lacks changes'],
    [
      'the same key is written otherwise at the same revision',
      (store) => put(store, '/registry/b', 'late'),
      (direct) => put(direct, '/registry/b', 'other'),
      'lacks changes',
    ],
    [
      "a revision that was a stranger's is now ours",
      (_, stranger) => put(stranger, '/registry/x', 'x'),
      (direct) => put(direct, '/registry/b', 'other'),
      'did not have before',
    ],
  ])('is noticed when %s', async (_, afterBackup, afterRestore, message) => {
    const etcd = await restorable();
    const store = storeOn(etcd.relay.urls);
    const seen = record(store, await revisionNow(store));
    const first = await put(store, '/registry/a', 'early');
    await etcd.save();
    await store.catchUp();
    await afterBackup(store, etcd.stranger, first);
    await store.catchUp();
    expect(seen.lost).toBeUndefined();
    await etcd.restore(() => afterRestore?.(etcd.direct));
    await vi.waitFor(() => expect(seen.lost?.message).toContain(message), PATIENCE_MS);
  });

  test('is read again by a follower that has seen no change to compare', async () => {
    const etcd = await restorable();
    await etcd.save();
    const store = storeOn(etcd.relay.urls);
    const seen = record(store, await put(store, '/registry/a', 'late'));
    await store.catchUp();
    await etcd.restore();
    await vi.waitFor(() => expect(seen.lost?.message).toContain('nothing shows'), PATIENCE_MS);
  });

  test('gives right gets, lists and writes at once, and tells watchers to list again', async () => {
    const etcd = await restorable();
    const api = await ownServer({ flags: { 'etcd-servers': etcd.relay.urls } });
    const map = (name, text) => ({ metadata: { name }, data: { text } });
    for (const name of ['changed', 'deleted']) await api.post(CONFIG_MAPS, map(name, 'early'));
    await etcd.save();
    await api.get(CONFIG_MAPS);
    await api.delete(`${CONFIG_MAPS}/deleted`);
    await api.put(`${CONFIG_MAPS}/changed`, map('changed', 'late'));
    const from = `${CONFIG_MAPS}?watch=1&resourceVersion=${(await api.post(CONFIG_MAPS, map('added', 'late'))).body.metadata.resourceVersion}`;
    const watch = await api.watch(from);
    await etcd.restore();
    const { items } = (await api.get(CONFIG_MAPS)).body;
    expect(items.map(({ metadata, data }) => `${metadata.name} ${data.text}`)).toEqual(['changed early', 'deleted early']);
    for (const each of [watch, await api.watch(from)]) expect((await each.next()).object.code).toBe(410);
    expect((await api.put(`${CONFIG_MAPS}/changed`, map('changed', 'new'))).status).toBe(200);
    expect((await api.delete(`${CONFIG_MAPS}/added`)).status).toBe(404);
  });

  test('is not served as an empty cluster when it has lost everything', async () => {
    const etcd = await restorable();
    const log = recordingLogger();
    const api = await launch({ flags: { 'etcd-servers': etcd.relay.urls }, log });
    onTestFinished(() => api.core.cache.close().then(api.stop));
    await etcd.restore(undefined, true);
    await vi.waitFor(() => expect(log.lines).toContain('Reading the store failed, and will be tried again'), PATIENCE_MS);
    expect((await api.get('/readyz')).status).toBe(500);
    expect((await api.get('/api/v1/namespaces?resourceVersion=0')).body.items).toHaveLength(4);
  });
});

describe.skipIf(!hasEtcd)("other people's etcd", () => {
  test('is reached, and reached again, with 900 ms of lag each way', async () => {
    const { urls } = await ownEtcd();
    await storeOn(urls).checkHealth();
    const relay = await relayTo(urls[0], 900);
    const store = storeOn(relay.urls);
    await put(store, '/registry/a', 'one');
    relay.cut();
    relay.isCut = false;
    expect(await contents(store)).toEqual({ '/registry/a': 'one' });
  });

  test.skipIf(spawnSync(etcdctl, ['version']).status !== 0)('serves a user whose rights end at the prefix', async () => {
    const folder = scratchFolder();
    const authority = createAuthority('etcd-ca');
    const save = (name, text) => {
      writeFileSync(join(folder, name), text);
      return join(folder, name);
    };
    const pairOf = (commonName, hosts?) => {
      const { cert, key } = issueCertificate(authority, { commonName, hosts });
      return [save(`${commonName}.crt`, cert), save(`${commonName}.key`, key)];
    };
    const [ca, serving, root, user] = [save('ca', authority.cert), pairOf('etcd', ['127.0.0.1']), pairOf('root'), pairOf('api')];
    const args = ['--client-cert-auth', `--trusted-ca-file=${ca}`, `--cert-file=${serving[0]}`, `--key-file=${serving[1]}`];
    const { urls } = await ownEtcd({ scheme: 'https', args });
    const control = (words) =>
      execFileSync(
        etcdctl,
        [`--endpoints=${urls}`, `--cacert=${ca}`, `--cert=${root[0]}`, `--key=${root[1]}`, ...words.split(' ')],
        { stdio: 'pipe' },
      );
    await vi.waitFor(() => control('endpoint health'), PATIENCE_MS);
    for (const words of [
      'user add root --no-password',
      'role add root',
      'user grant-role root root',
      'user add api --no-password',
      'role add api',
      'role grant-permission api readwrite /registry/ --prefix',
      'user grant-role api api',
      'auth enable',
    ])
      control(words);
    // Refuses the status as etcd 3.5.28 to 3.5.31 and 3.6.0 to 3.6.11 do, whichever release this is.
    const { call } = Connection.prototype;
    const denying = vi.spyOn(Connection.prototype, 'call').mockImplementation(function (method, ...rest) {
      return method === STATUS
        ? Promise.reject(new CallError('etcdserver: permission denied', 7))
        : call.call(this, method, ...rest);
    });
    onTestFinished(() => denying.mockRestore());
    const flags = { 'etcd-servers': urls, 'etcd-cafile': ca, 'etcd-certfile': user[0], 'etcd-keyfile': user[1] };
    const api = await ownServer({ flags });
    control('put /stranger x');
    expect((await api.post(CONFIG_MAPS, { metadata: { name: 'a' } })).status).toBe(201);
    control('put /stranger y');
    expect((await api.get('/readyz')).status).toBe(200);

    // On an old etcd every key must be watched, which this user may not do. The start then ends, and says why.
    denying.mockImplementation(function (method, ...rest) {
      return method === STATUS ? Promise.resolve({ text: () => '3.4.16' }) : call.call(this, method, ...rest);
    });
    await expect(launch({ flags })).rejects.toThrow(/--etcd-servers: .*its watch has ended: .*permission denied/);
  });
});

describe.skipIf(!hasEtcd)('--etcd-servers-overrides', () => {
  const OARS = '/apis/example.com/v1/oars';
  const oarKey = (name) => `/registry/example.com/oars/${name}`;
  const oar = (name, side) => JSON.stringify({ apiVersion: 'example.com/v1', kind: 'Oar', metadata: { name }, side });
  async function defineOars(api) {
    const schema = { openAPIV3Schema: { type: 'object', properties: { side: { type: 'string' } } } };
    await api.post('/apis/apiextensions.k8s.io/v1/customresourcedefinitions', {
      metadata: { name: 'oars.example.com' },
      spec: {
        group: 'example.com',
        scope: 'Cluster',
        names: { plural: 'oars', kind: 'Oar' },
        versions: [{ name: 'v1', served: true, storage: true, schema }],
      },
    });
    await vi.waitFor(async () => expect((await api.get(OARS)).status).toBe(200), PATIENCE_MS);
  }

  test('does not apply to a custom resource, and what was stored that way is brought into the main etcd', async () => {
    const [main, other] = await Promise.all([ownEtcd(), ownEtcd()]);
    const [inMain, inOther] = [storeOn(main.urls), storeOn(other.urls)];
    for (const name of ['at-home', 'both', 'copied']) await put(inMain, oarKey(name), oar(name, 'port'));
    for (const name of ['astray', 'both']) await put(inOther, oarKey(name), oar(name, 'starboard'));
    await put(inOther, oarKey('copied'), oar('copied', 'port'));
    const api = await ownServer({
      flags: { 'etcd-servers': main.urls, 'etcd-servers-overrides': [`example.com/oars#${other.urls}`] },
    });
    await defineOars(api);
    await api.post(OARS, oar('new', 'port'));
    const sides = (await api.get(OARS)).body.items.map(({ metadata, side }) => `${metadata.name} ${side}`);
    expect(sides).toEqual(['astray starboard', 'at-home port', 'both port', 'copied port', 'new port']);
    expect(Object.entries(await contents(inOther))).toEqual([
      [expect.stringMatching(/displaced.*oars\/both$/), oar('both', 'starboard')],
    ]);
  });

  test('that names the main etcd by another URL removes nothing', async () => {
    const { urls } = await ownEtcd();
    await put(storeOn(urls), oarKey('a'), oar('a', 'port'));
    const alias = await relayTo(urls[0]);
    const api = await ownServer({
      flags: { 'etcd-servers': urls, 'etcd-servers-overrides': [`example.com/oars#${alias.urls}`] },
    });
    await defineOars(api);
    expect((await api.get(`${OARS}/a`)).status).toBe(200);
  });

  test('is needed by a copy of such a cluster, and after a move neither side is served twice', async () => {
    const [main, other] = await Promise.all([ownEtcd(), ownEtcd()]);
    const override = `/configmaps#${other.urls}`;
    const flags = { 'etcd-servers': main.urls, 'etcd-servers-overrides': [override], 'endpoint-reconciler-type': 'none' };
    const api = await launch({ flags });
    await api.post(CONFIG_MAPS, { metadata: { name: 'a' } });
    await api.stop();
    const folder = join(scratchFolder(), 'data');
    const words = ['--to=embedded', `--data-dir=${folder}`, `--etcd-servers=${main.urls}`];
    expect((await command('migrate', ...words)).failure).toContain('keeps configmaps in another etcd');
    expect((await command('migrate', ...words, `--etcd-servers-overrides=${override}`)).failure).toBeUndefined();
    expect(Object.keys(await contentsOf(folder))).toEqual(
      expect.arrayContaining(['/registry/configmaps/default/a', '/registry/namespaces/default']),
    );
    await expect(launch({ flags })).rejects.toThrow('was moved to the embedded store');

    const small = scratchFolder();
    await contentsOf(small);
    expect(
      (await command('migrate', '--to=etcd', `--data-dir=${small}`, `--etcd-servers=${main.urls}`, '--etcd-prefix=/small'))
        .failure,
    ).toBeUndefined();
    await expect(open(small)).rejects.toThrow('was moved to etcd');
  });
});
