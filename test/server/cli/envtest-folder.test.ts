// `pinnace envtest`, and the programs in the folder that it prints.
import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, cpSync, existsSync, readdirSync, readlinkSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { startApiServer, startEtcd } from '../../support/envtest.ts';
import { scratchFolder, useFolder } from '../../support/files.ts';

const COMMAND = resolve('dist/pinnace.js');
const MAPS = '/api/v1/namespaces/default/configmaps';
const cache = useFolder();

const envtest = (args = [], env = {}, command = COMMAND) =>
  spawnSync(process.execPath, [command, 'envtest', ...args], { encoding: 'utf8', env: { XDG_CACHE_HOME: cache.folder, ...env } });
const assets = (args = [], env = {}) => envtest(args, env).stdout.trimEnd();
const settingsWith = (env = {}) => ({
  temporary: scratchFolder(),
  env,
  onSpawn: (child) => onTestFinished(() => void child.kill('SIGKILL')),
});

async function startBoth(options = [], more = []) {
  const [folder, settings] = [assets(options), settingsWith()];
  const etcd = await startEtcd(join(folder, 'etcd'), settings);
  const another = (args = more) => startApiServer(join(folder, 'kube-apiserver'), etcd.url, settings, args);
  const server = await another();
  const read = async (path) => JSON.parse((await server.send('GET', path)).text);
  return { etcd, server, another, read };
}

test('by default no controller runs, nothing is written, and SIGTERM ends both programs', async () => {
  const { etcd, server, read } = await startBoth();
  const files = readdirSync(server.folder);
  const pod = { metadata: { name: 'a' }, spec: { containers: [{ name: 'a', image: 'a' }] } };
  expect((await server.send('POST', '/api/v1/namespaces/default/pods', pod)).status).toBe(201);
  expect((await read('/api/v1/serviceaccounts')).items).toEqual([]);
  expect((await read('/api/v1/nodes')).items).toEqual([]);
  expect([await server.stop(), await etcd.stop()]).toEqual([0, 0]);
  expect([readdirSync(etcd.folder), readdirSync(server.folder)]).toEqual([[], files]);
});

test('the objects outlast a restart of the server, and two servers cannot share them', async () => {
  const { server, another } = await startBoth();
  const made = await server.send('POST', MAPS, { metadata: { name: 'kept' }, data: { a: 'b' } });
  await expect(another()).rejects.toThrow('another server uses these --etcd-servers');
  await server.stop();
  expect(JSON.parse((await (await another()).send('GET', `${MAPS}/kept`)).text)).toEqual(JSON.parse(made.text));
});

test('servers from one folder that run at once have their own objects', async () => {
  const [first, second] = await Promise.all([startBoth(), startBoth()]);
  for (const { server } of [first, second])
    expect((await server.send('POST', MAPS, { metadata: { name: 'a' } })).status).toBe(201);
});

test("--release chooses the release, unless the project's own flags do", async () => {
  const { server, another, read } = await startBoth(['--release', '1.31.x']);
  expect((await read('/version')).minor).toBe('31');
  await server.stop();
  expect((await (await another(['--emulated-version=1.32'])).send('GET', '/version')).text).toMatch(/"minor": ?"32"/);
});

test('--controllers runs those that it names', async () => {
  const { read } = await startBoth(['--controllers=rootCaConfigMap']);
  expect((await read(`${MAPS}/kube-root-ca.crt`)).data['ca.crt']).toContain('BEGIN CERTIFICATE');
  expect((await read('/api/v1/serviceaccounts')).items).toEqual([]);
});

test('with --nodes they are there once the server is healthy, and a Deployment becomes ready', async () => {
  const { server, read } = await startBoth(['--nodes=2']);
  expect((await read('/api/v1/nodes')).items).toHaveLength(2);
  const [path, labels] = ['/apis/apps/v1/namespaces/default/deployments', { app: 'web' }];
  const template = { metadata: { labels }, spec: { containers: [{ name: 'a', image: 'a' }] } };
  await server.send('POST', path, {
    metadata: { name: 'web' },
    spec: { replicas: 3, selector: { matchLabels: labels }, template },
  });
  await expect.poll(async () => (await read(`${path}/web`)).status.readyReplicas, { timeout: 20_000 }).toBe(3);
});

test('an encryption configuration applies to what is kept', async () => {
  const providers = [{ aescbc: { keys: [{ name: 'one', secret: Buffer.alloc(32, 1).toString('base64') }] } }];
  const resources = [{ resources: ['configmaps'], providers }];
  const file = cache.write('keys.json', { apiVersion: 'apiserver.config.k8s.io/v1', kind: 'EncryptionConfiguration', resources });
  const { etcd, server, another } = await startBoth([], [`--encryption-provider-config=${file}`]);
  await server.send('POST', MAPS, { metadata: { name: 'a' }, data: { a: 'in the clear' } });
  await server.stop();
  expect(await (await fetch(`${etcd.url}/pinnace/contents`)).text()).not.toContain('in the clear');
  expect((await (await another()).send('GET', `${MAPS}/a`)).text).toContain('in the clear');
});

test("TEST_ASSET_KUBE_APISERVER works beside the folder's etcd, with the folder's options", async () => {
  const folder = assets(['--release=1.30']);
  const settings = settingsWith({ ...process.env, KUBEBUILDER_ASSETS: folder, TEST_ASSET_KUBE_APISERVER: COMMAND });
  const server = await startApiServer(COMMAND, (await startEtcd(join(folder, 'etcd'), settings)).url, settings);
  expect((await server.send('GET', '/version')).text).toMatch(/"minor": ?"30"/);
});

test.skipIf(!process.env.ETCD_BINARY)('a real etcd is used, by the command and by the folder', async () => {
  const folder = assets();
  const settings = settingsWith({ ...process.env, KUBEBUILDER_ASSETS: folder, TEST_ASSET_KUBE_APISERVER: COMMAND });
  const { url } = await startEtcd(process.env.ETCD_BINARY, settings);
  const first = await startApiServer(COMMAND, url, settings);
  await first.send('POST', MAPS, { metadata: { name: 'shared' } });
  const second = await startApiServer(join(folder, 'kube-apiserver'), url, settings);
  expect((await second.send('GET', `${MAPS}/shared`)).status).toBe(200);
});

test('flags that cannot apply are named', async () => {
  const [folder, settings] = [assets(), settingsWith()];
  const etcd = await startEtcd(join(folder, 'etcd'), settings, ['--quota-backend-bytes', '1000']);
  await expect.poll(etcd.log).toContain('--quota-backend-bytes has no effect');
  const server = (flag) => startApiServer(join(folder, 'kube-apiserver'), etcd.url, settings, [flag]);
  await expect(server('--insecure-port=8080')).rejects.toThrow('controller-runtime 0.9 or later');
  await expect(server('--etcd-servers-overrides=/events#http://127.0.0.1:1')).rejects.toThrow('needs a real etcd');
});

test("when the test is killed, both programs end and remove envtest's folders, but not the user's", async () => {
  const [folder, temporary] = [assets(), scratchFolder()];
  const script = `
    import { startApiServer, startEtcd } from ${JSON.stringify(resolve('test/support/envtest.ts'))};
    const [folder, temporary] = process.argv.slice(1);
    const settings = { temporary, onSpawn() {} };
    const etcd = await startEtcd(folder + '/etcd', settings);
    const other = await startEtcd(folder + '/etcd', settings, ['--data-dir=' + temporary]);
    const server = await startApiServer(folder + '/kube-apiserver', etcd.url, settings);
    console.log(JSON.stringify({ urls: [etcd.url, other.url, server.url], unused: other.folder }));`;
  const parent = spawn(process.execPath, ['--import=tsx', '--input-type=module', '-e', script, folder, temporary]);
  onTestFinished(() => void parent.kill('SIGKILL'));
  const { urls, unused } = JSON.parse((await once(parent.stdout, 'data'))[0]);
  parent.kill('SIGKILL');
  for (const url of urls)
    await expect.poll(() => fetch(url).catch((error) => error.cause.code), { timeout: 10_000 }).toBe('ECONNREFUSED');
  expect(readdirSync(temporary).map((name) => join(temporary, name))).toEqual([unused]);
});

test("the same call gives the same folder, with the user's kubectl if there is one", () => {
  expect(readdirSync(assets())).toEqual(['etcd', 'kube-apiserver']);
  const bin = scratchFolder();
  writeFileSync(join(bin, 'kubectl'), '', { mode: 0o755 });
  const folder = assets([], { PATH: `/missing:${bin}` });
  expect(readlinkSync(join(folder, 'kubectl'))).toBe(join(bin, 'kubectl'));
  expect(assets([], { PATH: `${folder}:${bin}` })).toBe(folder);
  expect(assets(['--nodes=1'], { PATH: bin })).not.toBe(folder);
});

test("the command's path stays text in the scripts", async () => {
  const home = join(scratchFolder(), `it's "$(exit)" \`here\`\n`);
  cpSync('dist', join(home, 'dist'), { recursive: true });
  cpSync('package.json', join(home, 'package.json'));
  const folder = envtest([], {}, join(home, 'dist/pinnace.js')).stdout.trimEnd();
  expect(await (await startEtcd(join(folder, 'etcd'), settingsWith())).stop()).toBe(0);
});

test('with no home the folder is a temporary one, which must be private', () => {
  const env = { XDG_CACHE_HOME: '', HOME: join(scratchFolder(), 'missing'), TMPDIR: scratchFolder() };
  const own = join(env.TMPDIR, `pinnace-envtest-${process.getuid()}`);
  expect(join(assets([], env), '..')).toBe(own);
  expect(existsSync(env.HOME)).toBe(false);
  chmodSync(own, 0o777);
  expect(envtest([], env)).toMatchObject({ status: 1, stdout: '', stderr: expect.stringContaining("is not this user's alone") });
});

test.each([
  ['--release=1.12', '--release must be from 1.28'],
  ['--controllers=garbage', 'unknown controller "garbage"'],
  ['--node=1', '--nodes'],
  ['1.34', 'takes only flags'],
])('%s is refused at once, and no folder is printed', (argument, words) => {
  expect(envtest([argument])).toMatchObject({ status: 1, stdout: '', stderr: expect.stringContaining(words) });
});
