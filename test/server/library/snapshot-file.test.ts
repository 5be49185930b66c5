import { execFileSync } from 'node:child_process';
import { readFileSync, statSync } from 'node:fs';
import { pathToFileURL } from 'node:url';
import { expect, test } from 'vitest';
import { startServer } from '../../../src/server/index.ts';
import { useFolder } from '../../support/files.ts';
import { serve } from './support.ts';

const files = useFolder();
const DAY_MS = 86_400_000;

async function saved(name, options) {
  const server = await startServer(options);
  await (await server.snapshot()).save(files.path(name));
  await server.stop();
  return files.path(name);
}

test("another process's file brings its objects, options, time, rules and keys, and only its owner can read it", async () => {
  const file = files.path('new/cluster');
  const script = `
    import { startServer } from './dist/index.js';
    const server = await startServer({ release: '1.31', nodes: 1 });
    server.pods.failPull({ image: 'absent' });
    await server.clock.advance(${DAY_MS});
    await (await server.snapshot()).save('${file}');
    console.log(JSON.stringify(server.tls.ca));
    await server.stop();`;
  const ca = JSON.parse(execFileSync(process.execPath, ['--input-type=module', '-e', script]).toString());
  expect(statSync(file).mode & 0o077).toBe(0);

  const [{ server, api }, own] = [await serve({ snapshot: pathToFileURL(file) }), await serve()];
  expect([server.tls.ca === ca, own.server.tls.ca === ca]).toEqual([true, false]);
  expect((await own.api.get('/api/v1/nodes')).body.items).toEqual([]);
  expect((await api.get('/api/v1/namespaces/default/configmaps/kube-root-ca.crt')).body.data['ca.crt']).toBe(ca);
  expect((await api.get('/version')).body.gitVersion).toMatch(/^v1\.31/);
  expect(server.clock.now().getTime()).toBeGreaterThan(Date.now() + DAY_MS / 2);
  const pods = '/api/v1/namespaces/default/pods';
  await api.post(pods, { metadata: { name: 'a' }, spec: { containers: [{ name: 'a', image: 'absent' }] } });
  await server.settled();
  expect(JSON.stringify((await api.get(`${pods}/a`)).body.status)).toMatch(/ErrImagePull|ImagePullBackOff/);
});

test('plugins are not lost without a word', async () => {
  const snapshot = await saved('plugins', { admission: { validate: [() => {}] }, log() {} });
  await expect(startServer({ snapshot })).rejects.toThrow('give options.admission again');
  expect((await (await serve({ snapshot, admission: {} })).api.get('/readyz')).status).toBe(200);
});

test('a file that is missing, foreign or damaged is refused', async () => {
  const bytes = readFileSync(await saved('sound'));
  bytes[bytes.length >> 1] ^= 1;
  await expect(startServer({ snapshot: files.write('damaged', bytes) })).rejects.toThrow('it is damaged');
  await expect(startServer({ snapshot: files.write('foreign', '{}') })).rejects.toThrow('not written by snapshot.save()');
  await expect(startServer({ snapshot: files.path('absent') })).rejects.toThrow(/absent: no such file/);
});
