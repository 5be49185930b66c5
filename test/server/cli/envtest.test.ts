// controller-runtime's envtest starts whatever TEST_ASSET_KUBE_APISERVER names, in this way.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { expect, onTestFinished, test } from 'vitest';
import { createAuthority, issueCertificate } from '../../../src/config/pki/certificates.ts';
import { connect } from '../../support/client.ts';
import { useFolder } from '../../support/files.ts';

const COMMAND = 'dist/pinnace.js';
const files = useFolder();

test('its flags and files start a server that takes a Pod without a ServiceAccount', async () => {
  // It passes --insecure-port only if the help names it.
  expect(execFileSync(COMMAND, ['--help']).toString()).not.toMatch(/^\s*--insecure-port\b/m);
  const [servingCa, clientCa, signer] = ['serving', 'clients', 'signer'].map((name) => createAuthority(name));
  const serving = issueCertificate(servingCa, { commonName: 'localhost', hosts: ['127.0.0.1'] });
  files.write('apiserver.crt', serving.cert);
  files.write('apiserver.key', serving.key);
  const child = spawn(COMMAND, [
    '--allow-privileged=true',
    '--authorization-mode=RBAC',
    '--bind-address=127.0.0.1',
    `--cert-dir=${files.folder}`,
    `--client-ca-file=${files.write('client-cert-auth-ca.crt', clientCa.cert)}`,
    '--disable-admission-plugins=ServiceAccount',
    // In place of its --etcd-servers, so that this test needs no etcd.
    `--data-dir=${files.path('data')}`,
    '--secure-port=0',
    '--service-account-issuer=https://127.0.0.1:6443/',
    `--service-account-key-file=${files.write('sa-signer.crt', signer.cert)}`,
    `--service-account-signing-key-file=${files.write('sa-signer.key', signer.key)}`,
    '--service-cluster-ip-range=10.0.0.0/24',
  ]);
  onTestFinished(() => void child.kill('SIGKILL'));
  let log = '';
  child.stderr.on('data', (chunk) => (log += chunk));
  await expect.poll(() => log, { timeout: 30_000 }).toMatch(/Serving securely on \S+\n/);

  const url = `https://${/Serving securely on (\S+)/.exec(log)[1]}`;
  const anonymous = connect(url, servingCa.cert);
  const admin = connect(
    url,
    servingCa.cert,
    issueCertificate(clientCa, { commonName: 'admin', organizations: ['system:masters'] }),
  );
  expect((await anonymous.get('/healthz')).status).toBe(200);
  const pod = {
    metadata: { name: 'a' },
    spec: { containers: [{ name: 'a', image: 'a', securityContext: { privileged: true } }] },
  };
  expect((await admin.post('/api/v1/namespaces/default/pods', pod)).status).toBe(201);
  child.kill('SIGTERM');
  expect(await once(child, 'exit')).toEqual([0, null]);
});
