import { execFile } from 'node:child_process';
import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { createSigningKey } from '../../../src/config/pki/certificates.ts';
import { serveKine } from '../../storage/kine.ts';
import { scratchFolder } from '../../support/files.ts';
import { launch } from '../../support/server.ts';

const preflight = (...args) =>
  new Promise((resolve) =>
    execFile(process.execPath, ['dist/pinnace.js', 'preflight', ...args], (error, stdout) =>
      resolve({ code: error?.code ?? 0, stdout }),
    ),
  );

/** A store that a server of 1.33 has filled, and the manifest of a pod that sees the folder as /pki. */
async function cluster() {
  const folder = scratchFolder();
  const store = await serveKine(join(folder, 'kine.sock'), { isOld: false });
  onTestFinished(store.close);
  const etcd = `unix://${folder}/kine.sock`;
  await (await launch({ flags: { 'etcd-servers': [etcd], 'emulated-version': ['1.33'] } })).stop();
  writeFileSync(join(folder, 'sa.key'), createSigningKey());
  function manifest(...more) {
    const keys = ['--service-account-key-file=/pki/sa.key', '--service-account-signing-key-file', '/pki/sa.key'];
    const command = [
      '/go-runner',
      '/usr/local/bin/kube-apiserver',
      '--etcd-servers=$(ETCD)',
      '--service-account-issuer=https://a',
      ...keys,
    ];
    const container = {
      command,
      args: more,
      env: [{ name: 'ETCD', value: etcd }],
      volumeMounts: [{ name: 'pki', mountPath: '/pki' }],
    };
    const spec = { containers: [container], volumes: [{ name: 'pki', hostPath: { path: folder } }] };
    writeFileSync(join(folder, 'pod.json'), JSON.stringify({ kind: 'Pod', spec }));
    return join(folder, 'pod.json');
  }
  return { folder, store, manifest };
}

test('it says yes, names what differs, and writes nothing', async () => {
  const { folder, store, manifest } = await cluster();
  store.append({ key: '/registry/podsecuritypolicy/old', value: Buffer.from('{}') });
  const before = store.revision();
  const { code, stdout } = await preflight(
    manifest('--watch-cache=false', '--audit-log-path=/pki/audit.log', '--cert-dir=/pki/certs'),
  );
  expect(stdout).toMatch(
    /^Release: 1.33\nDiffers: --watch-cache has no effect.*1 stored podsecuritypolicy would be kept.*Pinnace can take/s,
  );
  expect([code, store.revision()]).toEqual([0, before]);
  expect(['audit.log', 'certs'].filter((name) => existsSync(join(folder, name)))).toEqual([]);
}, 20_000);

test('one run names every fault', async () => {
  const { store, manifest } = await cluster();
  store.append({ key: '/registry/secrets/default/a', value: Buffer.from('k8s:enc:aescbc:v1:lost:x') });
  store.append({ key: '/registry/pods/default/b', value: Buffer.from('garbage') });
  const faults = ['--no-such=1', '--enable-logs-handler', '--audit-policy-file=/pki/absent', '--enable-admission-plugins=Nope'];
  const { code, stdout } = await preflight(manifest(...faults));
  for (const words of ['--no-such', '--enable-logs-handler', 'absent', 'Nope', '1 stored secrets', '1 stored pods'])
    expect(stdout).toMatch(new RegExp(`^Refused: .*${words}`, 'm'));
  expect(code).toBe(1);
}, 20_000);

test('it takes a command line', async () => {
  const { code, stdout } = await preflight('--', 'kube-apiserver', '--profiling=False');
  expect([code, stdout]).toEqual([
    1,
    expect.stringMatching(/^Release: not known\nRefused: give --etcd-servers[^\n]*\nPinnace cannot/),
  ]);
});
