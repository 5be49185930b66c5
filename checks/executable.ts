// `tsx checks/executable.ts FILE`: copies the executable to an empty folder, and uses it there with an empty PATH and no home.
import assert from 'node:assert/strict';
import { type ChildProcess, type SpawnSyncReturns, spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { copyFileSync, existsSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { after, test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { type Send, sender, startApiServer, startEtcd } from '../test/support/envtest.ts';

const MAPS = '/api/v1/namespaces/default/configmaps';
const LIMIT = { timeout: 60_000 };

const scratch = mkdtempSync(join(tmpdir(), 'pinnace-executable-'));
const newFolder = (): string => mkdtempSync(join(scratch, 'folder-'));
const executable = join(newFolder(), 'pinnace');
copyFileSync(process.argv[2] ?? 'release/pinnace', executable);

/** Any Node that read these options would refuse to start. */
const NODE_OPTIONS = '--require /missing.js --no-such-option';
const environment = (): NodeJS.ProcessEnv & { TMPDIR: string } => ({
  PATH: '',
  HOME: join(scratch, 'missing'),
  TMPDIR: newFolder(),
  NODE_OPTIONS,
});

const children: ChildProcess[] = [];
after(() => {
  for (const child of children) child.kill('SIGKILL');
  rmSync(scratch, { recursive: true, force: true, maxRetries: 3 });
});

const run = (args: readonly string[], env = environment(), input = ''): SpawnSyncReturns<string> =>
  spawnSync(executable, args, { cwd: dirname(executable), env, input, encoding: 'utf8', ...LIMIT });

/** Resolves once the output matches. */
async function start(args: readonly string[], env: NodeJS.ProcessEnv, sign: RegExp): Promise<[ChildProcess, string]> {
  const child = spawn(executable, args, { cwd: dirname(executable), env });
  children.push(child);
  let output = '';
  for (const stream of [child.stdout, child.stderr]) stream.on('data', (chunk) => (output += chunk));
  while (!sign.test(output)) {
    assert.equal(child.exitCode ?? child.signalCode, null, output);
    await sleep(10);
  }
  return [child, sign.exec(output)?.[1] ?? ''];
}

async function up(data: string, env: NodeJS.ProcessEnv): Promise<{ send: Send; child: ChildProcess; stop(): Promise<void> }> {
  const [child, url] = await start(['up', `--data-dir=${data}`, '--secure-port=0'], env, /is serving at (\S+),/);
  const kubeconfig = readFileSync(join(data, 'admin.kubeconfig'), 'utf8');
  const member = (name: string): Buffer =>
    Buffer.from(new RegExp(`${name}-data"?: "?([^"\\s]+)`).exec(kubeconfig)?.[1] ?? '', 'base64');
  async function stop(): Promise<void> {
    child.kill('SIGTERM');
    assert.deepEqual(await once(child, 'exit'), [0, null]);
  }
  const tls = { ca: member('certificate-authority'), cert: member('client-certificate'), key: member('client-key') };
  return { send: sender(url, tls), child, stop };
}

test('up keeps its objects over a restart, and leaves no copy of the addon', LIMIT, async () => {
  const [data, env] = [newFolder(), environment()];
  const first = await up(data, env);
  assert.equal((await first.send('POST', MAPS, { metadata: { name: 'kept' }, data: { colour: 'green' } })).status, 201);
  assert.deepEqual(readdirSync(env.TMPDIR), []);
  await first.stop();
  const files = readdirSync(data);

  const second = await up(data, { ...env, TMPDIR: join(scratch, 'missing') });
  second.child.kill('SIGUSR2');
  assert.match((await second.send('GET', `${MAPS}/kept`)).text, /"colour":"green"/);
  await second.stop();
  assert.deepEqual(readdirSync(data), files);
  assert.equal(run(['verify', `--data-dir=${data}`]).status, 0);
});

test('the descriptions and the packages are inside', LIMIT, async () => {
  const { send, stop } = await up(newFolder(), environment());
  assert.match((await send('GET', '/openapi/v3/api/v1')).text, /"description":"ConfigMap holds/);
  const token = await send('POST', '/api/v1/namespaces/default/serviceaccounts/default/token', { spec: {} });
  const review = { spec: { token: JSON.parse(token.text).status.token } };
  assert.match((await send('POST', '/apis/authentication.k8s.io/v1/tokenreviews', review)).text, /"authenticated":true/);
  await stop();

  const folder = newFolder();
  function fileFlag(flag: string, contents: string | object): string {
    writeFileSync(join(folder, flag), typeof contents === 'string' ? contents : JSON.stringify(contents));
    return `--${flag}=${join(folder, flag)}`;
  }
  const apiVersion = 'apiserver.config.k8s.io/v1';
  const providers = [{ secretbox: { keys: [{ name: 'one', secret: Buffer.alloc(32, 1).toString('base64') }] } }];
  const flags = [
    fileFlag('token-auth-file', 'token,ann,1\n'),
    fileFlag('tracing-config-file', { apiVersion, kind: 'TracingConfiguration', endpoint: '127.0.0.1:1' }),
    fileFlag('encryption-provider-config', {
      apiVersion,
      kind: 'EncryptionConfiguration',
      resources: [{ resources: ['configmaps'], providers }],
    }),
  ];
  const { status, stderr } = run(['exec', ...flags, '--nodes=1', '--', '/bin/sh', '-c', 'exit 7']);
  assert.equal(status, 7, stderr);
});

test('exec hands NODE_OPTIONS and a kubeconfig to its command', LIMIT, () => {
  const env = environment();
  const { status, stdout } = run(['exec', '--', '/bin/sh', '-c', 'test -s "$KUBECONFIG" && echo "$NODE_OPTIONS"; exit 7'], env);
  assert.deepEqual([status, stdout, readdirSync(env.TMPDIR)], [7, `${NODE_OPTIONS}\n`, []]);
});

test('after exec is killed, its guard ends the command and removes the kubeconfig', LIMIT, async () => {
  const env = environment();
  const [child] = await start(['exec', '--', '/bin/sh', '-c', 'echo begun; exec /bin/sleep 600'], env, /(begun)/);
  child.kill('SIGKILL');
  // The command holds the pipes open for as long as it lives.
  await once(child, 'close');
  while (readdirSync(env.TMPDIR).length > 0) await sleep(10);
});

test('envtest prints a folder whose programs serve the chosen release', LIMIT, async () => {
  const env = environment();
  const assets = run(['envtest', '--release=1.33'], env).stdout.trimEnd();
  const settings = { temporary: newFolder(), env, onSpawn: (child: ChildProcess) => void children.push(child) };
  const etcd = await startEtcd(join(assets, 'etcd'), settings);
  const server = await startApiServer(join(assets, 'kube-apiserver'), etcd.url, settings);
  assert.match((await server.send('GET', '/version')).text, /"minor": ?"33"/);
  assert.equal((await server.send('POST', MAPS, { metadata: { name: 'a' } })).status, 201);
  assert.deepEqual([await server.stop(), await etcd.stop(), readdirSync(etcd.folder)], [0, 0, []]);
});

test('check takes a sound manifest, and places the problem in another', LIMIT, () => {
  const service = (port: number): string =>
    `apiVersion: v1\nkind: Service\nmetadata: {name: web}\nspec:\n  ports:\n  - port: ${port}\n`;
  assert.equal(run(['check'], environment(), service(80)).status, 0);
  const file = join(newFolder(), 'service.yaml');
  writeFileSync(file, service(80_000));
  const { status, stdout } = run(['check', file]);
  assert.equal(status, 1);
  assert.match(stdout, /service\.yaml:6:\d+.*spec\.ports\[0\]\.port/);
});

test('nothing was written beside the executable, and no home was made', () => {
  assert.deepEqual([readdirSync(dirname(executable)), existsSync(join(scratch, 'missing'))], [['pinnace'], false]);
});
