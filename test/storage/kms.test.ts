import { randomUUID } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, onTestFinished, test, vi } from 'vitest';
import { silentLogger } from '../../src/base/log/logger.ts';
import { resolveFlags } from '../../src/config/flags.ts';
import { loadEncryption } from '../../src/storage/encryption/index.ts';
import { createMemoryStore } from '../../src/storage/memory.ts';
import { TestClock } from '../support/clock.ts';
import { scratchFolder } from '../support/files.ts';
import { serveGrpc } from '../support/grpc.ts';
import { launch, ownServer } from '../support/server.ts';

const SECRETS = '/api/v1/namespaces/default/secrets';
const secret = (name) => ({ metadata: { name }, stringData: { word: 'open sesame' } });

async function startPlugin() {
  const vault = new Map();
  const socket = join(scratchFolder(), 'kms.sock');
  const methods = {
    Status: () => ({ 1: 'v2', 2: 'ok', 3: plugin.keyId }),
    Encrypt(request) {
      const handle = randomUUID();
      vault.set(handle + plugin.keyId, request.bytes(1));
      return { 1: handle, 2: plugin.encryptsWith ?? plugin.keyId };
    },
    Decrypt: (request) => sleep(plugin.delayMs).then(() => ({ 1: vault.get(request.text(1) + request.text(3)) })),
  };
  const kms = { apiVersion: 'v2', name: 'vault', endpoint: `unix://${socket}`, timeout: '1s' };
  const resources = [{ resources: ['secrets'], providers: [{ kms }, { identity: {} }] }];
  const file = JSON.stringify({ apiVersion: 'apiserver.config.k8s.io/v1', kind: 'EncryptionConfiguration', resources });
  const plugin = {
    keyId: 'one',
    delayMs: 0,
    flags: (more?) => (write) => ({ 'encryption-provider-config': write('encryption.json', file), ...more }),
    start: async () => Object.assign(plugin, { stop: await serveGrpc(socket, methods) }),
  };
  onTestFinished(() => plugin.stop());
  return plugin.start();
}

const until = (clock, check) =>
  vi.waitFor(
    () => {
      clock.advance(5000);
      return check();
    },
    { timeout: 15_000 },
  );

test('a new key id is taken up, and an unchanged object is then written again', async () => {
  const [plugin, clock] = [await startPlugin(), new TestClock()];
  const api = await ownServer({ flags: plugin.flags(), clock });
  const { body } = await api.post(SECRETS, secret('a'));
  const rewrite = async () => (await api.put(`${SECRETS}/a`, (await api.get(`${SECRETS}/a`)).body)).body.metadata.resourceVersion;
  expect(await rewrite()).toBe(body.metadata.resourceVersion);
  plugin.keyId = 'two';
  await until(clock, async () => expect(await rewrite()).not.toBe(body.metadata.resourceVersion));
  expect(await rewrite()).toBe(await rewrite());
}, 20_000);

test('while the plugin is down, writes go on for three minutes and then fail', async () => {
  const [plugin, clock] = [await startPlugin(), new TestClock()];
  const api = await ownServer({ flags: plugin.flags(), clock });
  await api.post(SECRETS, secret('a'));
  await plugin.stop();
  clock.advance(60_000);
  expect([(await api.get('/readyz/kms-providers')).status, (await api.get('/livez')).status]).toEqual([500, 200]);
  expect((await api.post(SECRETS, secret('b'))).status).toBe(201);
  clock.advance(180_000);
  expect((await api.post(SECRETS, secret('c'))).body.message).toContain('nothing was stored');
  expect([(await api.get(`${SECRETS}/a`)).status, (await api.get(`${SECRETS}/c`)).status]).toEqual([200, 404]);
  await plugin.start();
  await until(clock, async () => expect((await api.post(SECRETS, secret('c'))).status).toBe(201));
}, 20_000);

test('a plugin that encrypts with another key than it names is not used', async () => {
  const plugin = Object.assign(await startPlugin(), { encryptsWith: 'other' });
  const api = await ownServer({ flags: plugin.flags() });
  expect((await api.post(SECRETS, secret('a'))).body.message).toContain('another key');
});

test('on the embedded store, a server that starts before its plugin reads its Secrets when that comes', async () => {
  const [plugin, clock] = [await startPlugin(), new TestClock()];
  const flags = plugin.flags({ 'data-dir': join(scratchFolder(), 'data') });
  const first = await launch({ flags });
  await first.post(SECRETS, secret('a'));
  await first.stop();
  await plugin.stop();
  const api = await ownServer({ flags, clock });
  expect([(await api.get(`${SECRETS}/a`)).status, (await api.get('/readyz')).status]).toEqual([500, 500]);
  await plugin.start();
  await until(clock, async () => expect((await api.get('/readyz')).status).toBe(200));
  expect((await api.get(`${SECRETS}/a`)).body.data).toEqual({ word: btoa('open sesame') });
}, 30_000);

test("another server's write waits for a slow plugin, and so do the changes after it", async () => {
  const [plugin, clock] = [await startPlugin(), new TestClock()];
  const inner = createMemoryStore({ clock, compactionIntervalMs: 0 });
  const path = join(scratchFolder(), 'encryption.json');
  const flags = resolveFlags(plugin.flags()((_, text) => writeFileSync(path, text) ?? path));
  const [writer, reader] = [1, 2].map(() => loadEncryption(flags, { clock, log: silentLogger })(inner));
  const seen = [];
  const { revision } = await inner.range('/registry/');
  reader.follow(revision, { onChanges: (changes) => seen.push(...changes.map(({ value }) => String(value))), onLost() {} });
  plugin.delayMs = 100;
  await writer.commit([{ key: '/registry/secrets/a/b', value: Buffer.from('password'), expectedRevision: 0 }]);
  await reader.commit([{ key: '/registry/pods/a/b', value: Buffer.from('later'), expectedRevision: 0 }]);
  expect(seen).toEqual(['password', 'later']);
  const [{ value }] = (await inner.range('/registry/secrets/')).values;
  expect(String(value)).toMatch(/^k8s:enc:kms:v2:vault:/);
  expect(value.includes('password')).toBe(false);
  await inner.commit([{ key: '/registry/secrets/a/moved', value, expectedRevision: 0 }]);
  expect((await reader.range('/registry/secrets/a/moved')).values[0].problem).toContain('nothing that opens it');
});
