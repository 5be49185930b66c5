// A server that is restarted without the key of what it stored.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { TestClock } from '../support/clock.ts';
import { scratchFolder } from '../support/files.ts';
import { CONFIG_MAPS } from '../support/paths.ts';
import { launch, ownServer } from '../support/server.ts';
import { command, storeIn } from './folders.ts';
import { recordingLogger } from './helpers.ts';

const SECRETS = '/api/v1/namespaces/default/secrets';
const secret = (name) => ({ metadata: { name }, stringData: { password: `password-of-${name}` } });
const key = (fill) => ({ secretbox: { keys: [{ name: 'only', secret: Buffer.alloc(32, fill).toString('base64') }] } });
const configuration = (resources, ...providers) =>
  JSON.stringify({
    apiVersion: 'apiserver.config.k8s.io/v1',
    kind: 'EncryptionConfiguration',
    resources: [{ resources, providers }],
  });

const flagsFor = (folder, text?) => (write) => ({
  'data-dir': folder,
  ...(text && { 'encryption-provider-config': write('keys.json', text), 'encryption-provider-config-automatic-reload': true }),
});

async function encryptedFolder(resources = ['secrets']) {
  const folder = scratchFolder();
  const api = await launch({ flags: flagsFor(folder, configuration(resources, key('right'))) });
  await api.post(SECRETS, secret('old'));
  await api.stop();
  return folder;
}

const health = async (api) => [(await api.get('/livez')).status, (await api.get('/readyz')).status];
const isPlain = (folder, name) => readFileSync(storeIn(folder)).includes(`password-of-${name}`);

test.each([
  ['no configuration', undefined, 500, false],
  ['a configuration of other resources', configuration(['pods'], key('right')), 500, false],
  ['a wrong key', configuration(['secrets'], key('wrong')), 201, false],
  ['a configuration that asks for plain text', configuration(['secrets'], { identity: {} }), 201, true],
])('with %s it is alive and not ready', async (_, text, status, isWrittenPlain) => {
  const folder = await encryptedFolder();
  const log = recordingLogger();
  const api = await ownServer({ flags: flagsFor(folder, text), log });
  expect(log.lines).toContain('The server is not ready');
  expect(await health(api)).toEqual([200, 500]);
  expect((await api.get('/readyz/informer-sync')).body).toMatch(
    /\/registry\/secrets\/default\/old.*--encryption-provider-config/,
  );
  expect([(await api.post(SECRETS, secret('new'))).status, isPlain(folder, 'new')]).toEqual([status, isWrittenPlain]);
  expect((await api.post(CONFIG_MAPS, { metadata: { name: 'a' } })).status).toBe(201);
});

test.each([
  ['no configuration', undefined],
  ['a wrong key', configuration(['*.*'], key('wrong'))],
])('with %s for a store that is all encrypted it starts, and harms nothing', async (_, text) => {
  const folder = await encryptedFolder(['*.*']);
  const blind = await launch({ flags: flagsFor(folder, text) });
  expect(await health(blind)).toEqual([200, 500]);
  await blind.stop();
  const api = await ownServer({ flags: flagsFor(folder, configuration(['*.*'], key('right'))) });
  expect([...(await health(api)), (await api.get(`${SECRETS}/old`)).status]).toEqual([200, 200, 200]);
});

test('it becomes ready when the key is reloaded, and a reload cannot take a needed key away', async () => {
  const folder = await encryptedFolder();
  const [clock, log] = [new TestClock(), recordingLogger()];
  const api = await ownServer({ flags: flagsFor(folder, configuration(['secrets'], key('wrong'))), clock, log });
  async function reload(text, line) {
    log.lines.length = 0;
    writeFileSync(join(api.folder, 'keys.json'), text);
    await vi.waitFor(() => {
      clock.advance(1000);
      expect(log.lines).toContain(line);
    }, 20_000);
  }
  await reload(configuration(['secrets'], key('right')), 'Reloaded changed files');
  await vi.waitFor(async () => expect(await health(api)).toEqual([200, 200]), 20_000);
  for (const text of [configuration(['pods'], key('right')), configuration(['secrets'], key('wrong'))]) {
    await reload(text, 'Changed files cannot be used; the old contents stay in force');
  }
  expect([(await api.post(SECRETS, secret('new'))).status, isPlain(folder, 'new')]).toEqual([201, false]);
});

test('a snapshot names the key that it needs, and a salvage can leave out what no key opens', async () => {
  const [folder, scratch] = [await encryptedFolder(), scratchFolder()];
  expect((await command('snapshot', 'save', join(scratch, 'backup'), '--data-dir', folder)).output).toContain(
    'the secretbox key "only"',
  );
  await command('salvage', folder, '--data-dir', join(scratch, 'new'), '--without', '/registry/secrets/');
  expect(await health(await ownServer({ flags: flagsFor(join(scratch, 'new')) }))).toEqual([200, 200]);
});
