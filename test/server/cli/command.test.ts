// The built command, as a child process. `npm test` builds it first.
import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { statSync } from 'node:fs';
import { createServer } from 'node:net';
import { CoreV1Api, KubeConfig } from '@kubernetes/client-node';
import { expect, onTestFinished, test } from 'vitest';
import { createSigningKey } from '../../../src/config/pki/certificates.ts';
import { SUBCOMMANDS } from '../../../src/server/cli/subcommands.ts';
import { useFolder } from '../../support/files.ts';

const COMMAND = 'dist/pinnace.js';
const files = useFolder();
const key = files.write('sa.key', createSigningKey());
const DROP_IN = [
  `--data-dir=${files.path('drop-in')}`,
  `--cert-dir=${files.path('certs')}`,
  '--bind-address=127.0.0.1',
  '--advertise-address=192.0.2.1',
  '--secure-port=0',
  '--service-account-issuer=https://issuer.example',
  `--service-account-key-file=${key}`,
  `--service-account-signing-key-file=${key}`,
];

function run(...args) {
  return new Promise((resolve) =>
    execFile(process.execPath, [COMMAND, ...args], (error, stdout, stderr) =>
      resolve({ code: error?.code ?? 0, stdout, stderr }),
    ),
  );
}

/** Starts the command, and waits until it prints something that matches. */
async function start(args, ready, env = {}) {
  const child = spawn(process.execPath, [COMMAND, ...args], { env: { ...process.env, ...env } });
  const exited = once(child, 'exit');
  let output = '';
  onTestFinished(() => child.kill('SIGKILL'));
  for (const stream of [child.stdout, child.stderr]) stream.on('data', (chunk) => (output += chunk));
  await expect.poll(() => output, { timeout: 30_000 }).toMatch(ready);
  return { child, output, stop: (signal) => child.kill(signal) && exited };
}

test('up needs no flags, keeps its files private, and finds its data again', async () => {
  async function up() {
    const server = await start(['up', '--secure-port=0'], /export KUBECONFIG=.*\n/, { XDG_DATA_HOME: files.folder });
    const config = new KubeConfig();
    config.loadFromFile(/KUBECONFIG=(.*)/.exec(server.output)[1]);
    return { ...server, client: config.makeApiClient(CoreV1Api) };
  }
  const first = await up();
  const body = { metadata: { name: 'kept' }, spec: { containers: [{ name: 'main', image: 'nginx' }] } };
  const { metadata } = await first.client.createNamespacedPod({ namespace: 'default', body });
  expect(await first.stop('SIGINT')).toEqual([0, null]);
  for (const name of ['', 'admin.kubeconfig', 'pki/ca.key', 'pki/sa.key'])
    expect(statSync(files.path(`pinnace/${name}`)).mode & 0o077).toBe(0);

  const second = await up();
  expect((await second.client.readNamespacedPod({ namespace: 'default', name: 'kept' })).metadata.uid).toBe(metadata.uid);
  expect(await second.stop('SIGTERM')).toEqual([0, null]);
});

test('up --nodes runs pods, also after a restart, and refuses a store with a real node', async () => {
  const args = ['up', '--secure-port=0', `--data-dir=${files.path('simulated')}`, '--nodes=2'];
  const spec = { containers: [{ name: 'main', image: 'nginx' }] };
  for (const [name, nodeName] of [
    ['first', 'node-1'],
    ['second', 'node-2'],
  ]) {
    const server = await start(args, /export KUBECONFIG=.*\n/);
    const config = new KubeConfig();
    config.loadFromFile(/KUBECONFIG=(.*)/.exec(server.output)[1]);
    const client = config.makeApiClient(CoreV1Api);
    await client.createNamespacedPod({ namespace: 'default', body: { metadata: { name }, spec } });
    const read = () => client.readNamespacedPod({ namespace: 'default', name });
    await expect.poll(read, { timeout: 10_000 }).toMatchObject({ spec: { nodeName }, status: { phase: 'Running' } });
    if (name === 'second') await client.createNode({ body: { metadata: { name: 'real' } } });
    expect(await server.stop('SIGTERM')).toEqual([0, null]);
  }
  expect(await run(...args)).toMatchObject({ code: 1, stderr: expect.stringContaining('the node "real"') });
  expect((await run(...DROP_IN, '--nodes=2')).stderr).toContain('--nodes');
});

test("drop-in mode logs in klog's format, and notes a flag that has no effect", async () => {
  const server = await start([...DROP_IN, '--watch-cache=false'], /Serving securely/);
  expect(server.output).toMatch(/^W\d{4} \S+ +\d+ \S+\] --watch-cache has no effect/m);
  expect(await server.stop('SIGTERM')).toEqual([0, null]);
});

test.each(Object.keys(SUBCOMMANDS))('%s has a help that fits a screen, and a line in the overview', async (name) => {
  const [help, same, overview] = await Promise.all([run(name, '--help'), run('help', name), run('--help')]);
  expect(help).toEqual({ code: 0, stdout: expect.stringContaining(`pinnace ${name}`), stderr: '' });
  expect(help.stdout.split('\n').length).toBeLessThan(45);
  expect(same).toEqual(help);
  expect(overview.stdout).toContain(`\n  ${name} `);
});

test("the server's flags are listed only on request, and --version names the release", async () => {
  expect((await run('--help')).stdout).not.toContain('--secure-port');
  expect(await run('help', 'flags')).toMatchObject({
    code: 0,
    stdout: expect.stringContaining('  --secure-port int (default 6443)\n'),
  });
  expect((await run('--version')).stdout).toMatch(/^Pinnace \d/);
});

test('a mistake gives one line and a non-zero exit', async () => {
  const busy = createServer().listen(0, '127.0.0.1');
  await once(busy, 'listening');
  onTestFinished(() => busy.close());
  const mistakes = [
    [[], /pinnace up/],
    [['--nope'], /unknown flag: --nope/],
    [['dwon'], /unknown command "dwon" \(see --help/],
    [['snapshto', 'save', '--nope', '--help'], /unknown command "snapshto"; did you mean "snapshot"\?/],
    [['snapshot', 'resotre', 'file'], /unknown action "resotre"; did you mean "restore"\?/],
    [['why', 'refusd'], /did you mean "refused"\?/],
    [['help', 'flag'], /did you mean "flags"\?/],
    [['up', '--node=3'], /unknown flag: --node; did you mean --nodes\?/],
    [[...DROP_IN, '--client-ca-file=absent.crt'], /--client-ca-file: absent.crt: no such file/],
    [[...DROP_IN, `--secure-port=${busy.address().port}`], /in use/],
  ];
  for (const [args, message] of mistakes) {
    const { code, stderr } = await run(...args);
    expect([code, stderr.split('\n').filter((line) => !/^(I\d{4} |$)/.test(line))]).toEqual([
      1,
      [expect.stringMatching(message)],
    ]);
  }
});

test('the signals of log rotation open no debugger, and stop nothing', async () => {
  const server = await start(DROP_IN, /Serving securely/);
  for (const signal of ['SIGUSR1', 'SIGUSR2']) server.child.kill(signal);
  const said = server.child.stderr.toArray();
  expect(await server.stop('SIGTERM')).toEqual([0, null]);
  expect((await said).join('')).not.toContain('Debugger');
});

test('a stack trace names the source', async () => {
  const breakPrinting = '--import=data:text/javascript,console.log=()=>{throw new Error()}';
  const stderr = await new Promise((resolve) =>
    execFile(process.execPath, [breakPrinting, COMMAND, 'up', '--help'], (_error, _stdout, text) => resolve(text)),
  );
  expect(stderr).toMatch(/\(src\/server\/cli\/commands\/up\.ts:\d+:\d+\)/);
});
