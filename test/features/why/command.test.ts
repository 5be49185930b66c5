// The built command against a server in this process. `npm test` builds it first.
import { execFile } from 'node:child_process';
import { mkdirSync } from 'node:fs';
import { delimiter } from 'node:path';
import { beforeAll, describe, expect, test } from 'vitest';
import { issueCertificate } from '../../../src/config/pki/certificates.ts';
import { kubeconfigText } from '../../../src/config/pki/kubeconfig.ts';
import { ca, useServer } from '../../support/server.ts';
import { addWebhook, grant, pod, useWebhooks } from './support.ts';

const api = useServer();
const configOf = (commonName, ...organizations) =>
  kubeconfigText(api.url, ca.cert, issueCertificate(ca, { commonName, organizations }));
const outside = useWebhooks();
let kubeconfig = '';

beforeAll(() => {
  kubeconfig = api.write('admin.kubeconfig', configOf('admin', 'system:masters'));
});

function why(args, variables = { KUBECONFIG: kubeconfig }) {
  const env = { HOME: api.folder, ...variables };
  return new Promise((resolve) =>
    execFile(process.execPath, ['dist/pinnace.js', 'why', ...args.split(' ')], { env }, (error, stdout, stderr) =>
      resolve({ code: error?.code ?? 0, stdout, stderr }),
    ),
  );
}

test('a denial is explained by the nearest miss and a role that would allow it', async () => {
  const ns = await api.namespace();
  await grant(api, ns, 'reader', { kind: 'User', name: 'dana' }, { verbs: ['get'], resources: ['pods'] });
  expect((await api.as({ user: 'dana' }).delete(`/api/v1/namespaces/${ns}/pods/web`)).status).toBe(403);

  const { stdout } = await why('refused');
  expect(stdout).toContain(`Request:       delete pods web in the namespace ${ns}`);
  expect(stdout).toContain('Flow control:  schema global-default, priority level global-default, flow dana, not queued');
  expect(stdout).toContain(`RoleBinding ${ns}/reader gives Role ${ns}/reader to User dana`);
  expect(stdout).toContain('but verbs lacks "delete"');
  expect(stdout).toContain('name: dana-delete-pods-web');
  expect((await why(`can dana get po -n ${ns}`)).stdout).toMatch(/^Yes: dana .*\n\nRoles that allow it:\n {2}RoleBinding/);
});

test("a mutating webhook's change is shown as a diff, by object", async () => {
  const ns = await api.namespace();
  await addWebhook(api, outside, ns, 'mutating', 'patch');
  const patch = JSON.stringify([{ op: 'replace', path: '/spec/containers/0/image', value: 'mirror/app:1' }]);
  await api.post(`/api/v1/namespaces/${ns}/pods`, pod('web', { annotations: { patch } }));

  const { stdout } = await why(`object pod web --namespace ${ns}`);
  expect(stdout).toMatch(/mutating webhook patch.example.com \(configuration test-\d+-patch\): changed in [\d.]+ ms/);
  expect(stdout).toContain('    - /spec/containers/0/image: "app:1"\n    + /spec/containers/0/image: "mirror/app:1"');
});

test('a webhook that failed open is shown, by audit ID and in JSON', async () => {
  const ns = await api.namespace();
  await addWebhook(api, outside, ns, 'validating', 'broken', { failurePolicy: 'Ignore' });
  const { headers } = await api.post(`/api/v1/namespaces/${ns}/configmaps`, { metadata: { name: 'settings' } });

  const [report] = JSON.parse((await why(`request ${headers['audit-id']} -o json`)).stdout).requests;
  expect(report.response.code).toBe(201);
  expect(report.steps).toMatchObject([
    { by: 'validating webhook', name: 'broken.example.com', outcome: 'failed open', message: expect.stringContaining('500') },
  ]);
});

test("another user's text cannot steer the terminal", async () => {
  await api.as({ user: 'eve' }).get('/api/v1/namespaces/default/pods/%1B%5B2J%0AUser:%20admin');
  const { stdout } = await why('refused --user eve');
  expect(stdout).toContain('get pods \\u001b[2J\\u000aUser: admin');
  expect(stdout).not.toContain('\u001b');
});

describe.concurrent('the server', () => {
  test('is found in several files, merged as kubectl does', async () => {
    const first = {
      'current-context': 'mine',
      contexts: [{ name: 'mine', context: { cluster: 'pinnace', user: 'pinnace', namespace: 'shop' } }],
    };
    const KUBECONFIG = ['missing', api.write('first', `\uFEFF${JSON.stringify(first)}\r\n`), kubeconfig].join(delimiter);
    expect((await why('can al get pods', { KUBECONFIG })).stdout).toContain('may not get pods in the namespace shop.');
  });

  test('is that of "pinnace up" when nothing else is given', async () => {
    mkdirSync(`${api.folder}/data/pinnace`, { recursive: true });
    api.write('data/pinnace/admin.kubeconfig', configOf('admin', 'system:masters'));
    expect((await why('can al get /healthz', { XDG_DATA_HOME: `${api.folder}/data` })).stdout).toMatch(/^Yes/);
  });

  test('answers only an administrator', async () => {
    const { code, stderr } = await why(`refused --kubeconfig ${api.write('plain', configOf('plain'))}`);
    expect([code, stderr]).toEqual([1, expect.stringContaining('needs the rights of cluster-admin')]);
  });

  test.each([
    ['can dana get', undefined, 'ask one of these'],
    ['request unknown', undefined, 'no such request is remembered'],
    ['refused --context other', undefined, 'has no context "other"'],
    ['refused', {}, 'there is no kubeconfig'],
  ])('is not asked, or cannot answer: %s', async (args, variables, message) => {
    expect(await why(args, variables)).toEqual({ code: 1, stdout: '', stderr: expect.stringContaining(message) });
  });
});
