import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readdirSync, statSync } from 'node:fs';
import { createServer } from 'node:net';
import { dirname } from 'node:path';
import { promisify } from 'node:util';
import { CoreV1Api, KubeConfig } from '@kubernetes/client-node';
import { build } from 'esbuild';
import { describe, expect, onTestFinished, test } from 'vitest';
import { startServer } from '../../../src/server/index.ts';
import { connect } from '../../support/client.ts';
import { useFolder } from '../../support/files.ts';
import { CONFIG_MAPS, clientFor, configMap, named, serve, WIDGETS, widget, widgets } from './support.ts';

const files = useFolder();
const HOUR = 3_600_000;

test('its kubeconfig works as an object and as a private file, which goes with the server', async () => {
  const { server } = await serve();
  const [fromObject, fromFile] = [new KubeConfig(), new KubeConfig()];
  fromObject.loadFromString(JSON.stringify(server.kubeconfig));
  fromFile.loadFromFile(server.kubeconfigPath);
  for (const config of [fromObject, fromFile])
    expect((await config.makeApiClient(CoreV1Api).listNamespace()).items).toHaveLength(4);
  expect(statSync(server.kubeconfigPath).mode & 0o077).toBe(0);
  await server[Symbol.asyncDispose]();
  expect(existsSync(dirname(server.kubeconfigPath))).toBe(false);
  expect(() => server.as('late').kubeconfigPath).toThrow(/has stopped/);
});

test('an identity has its user and groups, and only their rights', async () => {
  const { server } = await serve();
  const zoe = clientFor(server, server.as('zoë, "jr"', ['dev', 'qa']));
  const { userInfo } = (await zoe.post('/apis/authentication.k8s.io/v1/selfsubjectreviews', {})).body.status;
  expect(userInfo).toMatchObject({ username: 'zoë, "jr"', groups: ['dev', 'qa', 'system:authenticated'] });
  expect((await zoe.get(CONFIG_MAPS)).status).toBe(403);
  expect(() => server.as('')).toThrow(/user must be/);
});

test('a process ends by itself after stop, even with a watch open and a write stalled, and leaves no file', async () => {
  const script = `
    import http2 from 'node:http2';
    import { once } from 'node:events';
    import { startServer } from './dist/index.js';
    const server = await startServer();
    server.kubeconfigPath;
    const session = http2.connect(server.url, server.tls);
    await once(session.request({ ':path': '/api/v1/pods?watch=true' }).resume(), 'response');
    const stall = server.faults.stallStorage();
    session.request({ ':method': 'POST', ':path': '${CONFIG_MAPS}' }).resume().end('{"metadata":{"name":"a"}}');
    while (stall.hits === 0) await new Promise(setImmediate);
    await server.stop();
    console.log(process.getActiveResourcesInfo().filter((name) => /Server|Timeout/.test(name)).length);`;
  const env = { ...process.env, TMPDIR: files.folder };
  const { stdout, stderr } = await promisify(execFile)(process.execPath, ['--input-type=module', '-e', script], { env });
  expect([stdout, stderr, readdirSync(files.folder)]).toEqual(['0\n', '', []]);
});

test('servers are separate clusters', async () => {
  const [first, second] = await Promise.all([serve(), serve()]);
  await first.api.post(CONFIG_MAPS, named('mine'));
  await first.api.delete('/apis/rbac.authorization.k8s.io/v1/clusterroles/view');
  const third = await serve();
  expect((await second.api.get(`${CONFIG_MAPS}/mine`)).status).toBe(404);
  expect((await third.api.get('/apis/rbac.authorization.k8s.io/v1/clusterroles/view')).body.rules).not.toHaveLength(0);
  const uids = await Promise.all(
    [first, second, third].map(async ({ api }) => (await api.get('/api/v1/namespaces/kube-system')).body.metadata.uid),
  );
  expect(new Set(uids).size).toBe(3);
});

test('flags take the values of the command line, and the log comes in lines', async () => {
  const lines = [];
  const flags = {
    'emulated-version': '1.28',
    'anonymous-auth': false,
    'request-timeout': '30s',
    'api-audiences': ['a', 'b'],
    v: 1,
  };
  const { server, api } = await serve({ flags, log: (line) => lines.push(line) });
  expect((await api.get('/apis/flowcontrol.apiserver.k8s.io/v1beta3/flowschemas')).status).toBe(200);
  expect((await clientFor(server, { tls: { ca: server.tls.ca } }).get('/version')).status).toBe(401);
  expect(lines).toContainEqual(expect.stringMatching(/^I\d{4} .*Serving securely on [\d.:]+$/));
});

test.each([
  [{ crd: 'x' }, /options.crd is unknown; there are crds, /],
  [{ crds: 5 }, /options.crds must be a path/],
  [{ controllers: { gc: false } }, /options.controllers.gc is unknown/],
  [{ admission: { mutate: [{}] } }, /options.admission.mutate\[0\] must be a function/],
  [{ webhooks: {} }, /options.webhooks.port must be a whole number/],
  [{ snapshot: Promise.resolve() }, /options.snapshot must be what server.snapshot\(\) resolved to/],
  [{ flags: { '--v': 2 } }, /unknown flag "--v"/],
  [{ flags: { 'event-ttl': 5 } }, /--event-ttl: must be a duration with a unit/],
  [{ flags: { 'client-ca-file': 'ca.crt' } }, /--client-ca-file cannot be set here/],
  [{ flags: { 'token-auth-file': 'absent.csv' } }, /absent.csv: no such file/],
  [null, /options must be an object/],
])('a wrong option rejects: %o', (options, message) => expect(startServer(options)).rejects.toThrow(message));

test('a busy port rejects, and lets go of the data folder', async () => {
  const busy = createServer().listen(0, '127.0.0.1');
  await once(busy, 'listening');
  onTestFinished(() => busy.close());
  const flags = { 'data-dir': files.path('data') };
  await expect(startServer({ flags: { ...flags, 'secure-port': busy.address().port } })).rejects.toThrow(/in use/);
  expect((await (await serve({ flags })).api.get('/readyz')).status).toBe(200);
});

test('drop-in mode loads no code of the library or its controllers', async () => {
  const options = { bundle: true, platform: 'node', format: 'esm', packages: 'external', write: false, metafile: true };
  const sources = Object.keys((await build({ ...options, entryPoints: ['src/server/cli/commands/drop-in.ts'] })).metafile.inputs);
  expect(sources).toContain('src/server/server.ts');
  expect(sources.filter((path) => /^src\/(library|controllers\/(?!bootstrap|loop))/.test(path))).toEqual([]);
});

describe('snapshots', () => {
  test('each server from one has its objects and options, and goes its own way', async () => {
    const { server, api } = await serve({ crds: widgets(), controllers: { rootCaConfigMap: false } });
    const { body: original } = await api.post(WIDGETS, widget('kept'));
    await server.clock.advance(HOUR);
    const snapshot = await server.snapshot();
    await api.post(WIDGETS, widget('later'));
    await server.stop();

    const [first, second] = [await serve({ snapshot }), await serve({ snapshot, controllers: true, manifests: widget('more') })];
    expect((await first.api.get(WIDGETS)).body.items).toEqual([original]);
    await first.api.delete(`${WIDGETS}/kept`);
    expect((await second.api.get(WIDGETS)).body.items.map(({ metadata }) => metadata.name)).toEqual(['kept', 'more']);
    expect((await first.api.get(`${CONFIG_MAPS}/kube-root-ca.crt`)).status).toBe(404);
    expect((await second.api.get(`${CONFIG_MAPS}/kube-root-ca.crt`)).status).toBe(200);
    expect(first.server.clock.now() - Date.now()).toBeGreaterThan(HOUR / 2);
    await expect(server.snapshot()).rejects.toThrow(/has stopped/);
    await expect(startServer({ snapshot, flags: { 'data-dir': 'x' } })).rejects.toThrow(/cannot be used with a snapshot/);
  });

  test('owners, schemas and allocated addresses carry over', async () => {
    const definition = widgets();
    definition.spec.versions[0].schema.openAPIV3Schema.properties = { size: { type: 'integer', default: 3 } };
    const { server, api } = await serve({ crds: definition });
    const { apiVersion, kind, metadata } = (await api.post(WIDGETS, widget('owner'))).body;
    await api.post(CONFIG_MAPS, {
      metadata: { name: 'child', ownerReferences: [{ apiVersion, kind, name: 'owner', uid: metadata.uid }] },
    });
    const service = (name) => named(name, { spec: { clusterIP: '10.96.0.50', ports: [{ port: 80 }] } });
    await api.post('/api/v1/namespaces/default/services', service('first'));

    const copy = await serve({ snapshot: await server.snapshot() });
    expect((await copy.api.post(WIDGETS, widget('new'))).body.size).toBe(3);
    expect((await copy.api.post('/api/v1/namespaces/default/services', service('second'))).status).toBe(422);
    await copy.api.delete(`${WIDGETS}/owner`);
    await copy.server.settled();
    expect([(await copy.api.get(`${CONFIG_MAPS}/child`)).status, (await api.get(`${CONFIG_MAPS}/child`)).status]).toEqual([
      404, 200,
    ]);
  });
});

test('the clock moves timestamps, and ends Events, tokens and watches', async () => {
  const { server, api } = await serve({ manifests: configMap('old') });
  const events = '/api/v1/namespaces/default/events';
  await api.post(events, named('news', { involvedObject: { namespace: 'default' } }));
  const { body } = await api.post('/api/v1/namespaces/default/serviceaccounts/default/token', {
    spec: { expirationSeconds: 3600 },
  });
  const holder = connect(server.url, server.tls.ca, { token: body.status.token });
  onTestFinished(() => holder.session.destroy());
  const watch = await api.watch('/api/v1/pods?watch=true&timeoutSeconds=3000');
  const statuses = async () => [(await api.get(`${events}/news`)).status, (await holder.get('/api')).status];

  await server.clock.advance(HOUR / 2);
  expect(await statuses()).toEqual([200, 200]);
  await server.clock.advance(HOUR);
  expect([...(await statuses()), await watch.next()]).toEqual([404, 401, undefined]);
  await server.clock.advance(20 * 365 * 24 * HOUR);
  const { creationTimestamp } = (await clientFor(server).post(CONFIG_MAPS, named('new'))).body.metadata;
  expect(Math.round((Date.parse(creationTimestamp) - Date.now()) / (365 * 24 * HOUR))).toBe(20);
  await expect(server.clock.advance(-1)).rejects.toThrow(/0 or more/);
});

test('it is 1.36, unless a release is named', async () => {
  const minorOf = async (options) => (await (await serve(options)).api.get('/version')).body.minor;
  expect([await minorOf({}), await minorOf({ release: '1.34' })]).toEqual(['36', '34']);
  await expect(startServer({ release: 1.3 })).rejects.toThrow(/options.release must be text/);
});
