// The built `pinnace exec`.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readdirSync } from 'node:fs';
import { text } from 'node:stream/consumers';
import { expect, onTestFinished, test } from 'vitest';
import { useFolder } from '../../support/files.ts';
import { widgets } from './support.ts';

const files = useFolder();
const PATIENCE = { timeout: 30_000 };
/** Starts a child of its own, says so, and stays. Both hold the output open until they end. */
const LINGER = ['sh', '-c', 'sleep 600 & echo "$KUBECONFIG"; wait'];

function exec(...args) {
  const temporary = mkdtempSync(files.path('tmp-'));
  const child = spawn(process.execPath, ['dist/pinnace.js', 'exec', ...args], {
    env: { ...process.env, TMPDIR: temporary, 'ODD-NAME': 'kept' },
  });
  onTestFinished(() => child.kill('SIGKILL'));
  return { child, closed: once(child, 'close'), leftovers: () => readdirSync(temporary) };
}

async function run(...args) {
  const { child, closed, leftovers } = exec(...args);
  const [stdout, stderr, [code]] = await Promise.all([text(child.stdout), text(child.stderr), closed]);
  return { code, stdout, stderr, leftovers: leftovers() };
}

test('the command reaches a server with the CRDs, flags and controllers that were asked for', async () => {
  const client = `
    const { clusters: [{ cluster }], users: [{ user }] } = JSON.parse(fs.readFileSync(process.env.KUBECONFIG));
    const [ca, cert, key] = [cluster['certificate-authority-data'], user['client-certificate-data'], user['client-key-data']].map(atob);
    for (const path of process.argv.slice(1)) {
      const reply = await new Promise((resolve) => https.get(cluster.server + path, { ca, cert, key, agent: false }, resolve));
      console.log(String(reply.resume().statusCode));
    }`;
  const imports = `import fs from 'node:fs'; import https from 'node:https';`;
  const flags = [
    '--crds',
    files.write('crd.json', widgets()),
    '--controllers=*,-rootCaConfigMap',
    '--runtime-config=batch/v1=false',
  ];
  const paths = ['/apis/example.com/v1/widgets', '/api/v1/namespaces/default/configmaps/kube-root-ca.crt', '/apis/batch/v1/jobs'];
  const result = await run(...flags, '--', process.execPath, '--input-type=module', '-e', imports + client, ...paths);
  expect(result).toEqual({ code: 0, stdout: '200\n404\n404\n', stderr: '', leftovers: [] });
});

test.each([
  ['fails', ['--', 'sh', '-c', 'echo "$0" >&2; exit 3', '--help'], 3, /^--help\n$/],
  ['needs an odd variable', ['--', process.execPath, '-e', 'process.exit(process.env["ODD-NAME"].length)'], 4, /^$/],
  ['is killed', ['--', 'sh', '-c', 'kill -KILL $$'], 137, /^$/],
  ['leaves a child', ['--', 'sh', '-c', 'sleep 600 &'], 0, /^$/],
  ['does not exist', ['--', './no-such-command'], 127, /no-such-command.*(not found|No such file)/],
  ['is missing', ['true'], 1, /^Error: give the command after "--"/],
  ['has a bad manifest', ['--manifests=absent.yaml', '--', 'true'], 1, /^Error: absent.yaml: no such file or directory\n$/],
])('a command that %s gives its code and leaves nothing', async (_, args, code, stderr) => {
  expect(await run(...args)).toEqual({ code, stdout: '', stderr: expect.stringMatching(stderr), leftovers: [] });
});

test.each([
  ['SIGTERM', [143, null]],
  ['SIGINT', [130, null]],
  ['SIGKILL', [null, 'SIGKILL']],
])('after %s neither the command, its children nor the kubeconfig remain', async (signal, outcome) => {
  const { child, closed, leftovers } = exec('--', ...LINGER);
  await once(child.stdout, 'data');
  expect(leftovers()).toHaveLength(1);
  child.kill(signal);
  expect(await closed).toEqual(outcome);
  await expect.poll(leftovers, PATIENCE).toEqual([]);
});

test('a TMPDIR that is missing is named in one line, and the command does not run', PATIENCE, async () => {
  const env = { ...process.env, TMPDIR: files.path('missing') };
  const child = spawn(process.execPath, ['dist/pinnace.js', 'exec', '--', 'echo', 'ran'], { env });
  const [stdout, stderr, [code]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, 'close')]);
  expect([code, stdout]).toEqual([1, '']);
  expect(stderr).toMatch(/^Error: cannot write a kubeconfig in .*missing: no such file or directory. Set TMPDIR.*\n$/);
});
