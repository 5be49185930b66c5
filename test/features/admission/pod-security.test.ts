import { expect, test } from 'vitest';
import { readSettings } from '../../../src/features/admission/plugins/pod-security/policy.ts';
import { controlledServer, named, pod, statusOf } from '../../access/support.ts';
import { launch, useServer } from '../../support/server.ts';

const api = useServer();
const newest = useServer({ flags: { 'emulated-version': ['1.37'] } });
const labelsOf = (modes) =>
  Object.fromEntries(Object.entries(modes).map(([mode, value]) => [`pod-security.kubernetes.io/${mode}`, value]));
const secured = async (modes, server = api) => `/api/v1/namespaces/${await server.namespace({ labels: labelsOf(modes) })}`;

const SAFE = {
  allowPrivilegeEscalation: false,
  capabilities: { drop: ['ALL'] },
  runAsNonRoot: true,
  seccompProfile: { type: 'RuntimeDefault' },
};
const withContext = (context, more) => ({
  containers: [{ name: 'app', image: 'app:1', securityContext: { ...SAFE, ...context }, ...more }],
});

test.each([
  ['restricted', 'latest', withContext(), undefined],
  ['baseline', 'latest', { hostNetwork: true }, 'host namespaces (hostNetwork=true'],
  ['baseline', 'latest', { hostIPC: true }, 'host namespaces (hostIPC=true'],
  ['baseline', 'latest', withContext({ seLinuxOptions: { role: 'admin' } }), 'seLinuxOptions'],
  ['baseline', 'latest', { securityContext: { seLinuxOptions: { type: 'spc_t' } } }, 'seLinuxOptions (the pod'],
  ['baseline', 'latest', withContext({ seccompProfile: { type: 'Unconfined' } }), 'seccompProfile'],
  ['baseline', 'latest', { ...withContext({ procMount: 'Unmasked' }), hostUsers: false }, 'procMount'],
  [
    'baseline',
    'latest',
    withContext({}, { readinessProbe: { tcpSocket: { host: 'a.example', port: 1 } } }),
    'probe or lifecycle host',
  ],
  [
    'baseline',
    'latest',
    withContext({}, { lifecycle: { preStop: { httpGet: { host: 'a.example', port: 1 } } } }),
    'probe or lifecycle host',
  ],
  [
    'baseline',
    'latest',
    { initContainers: [{ name: 'init', image: 'a', securityContext: { privileged: true } }] },
    'privileged (container "init"',
  ],
  ['restricted', 'latest', { ...withContext(), hostPID: true }, 'host namespaces'],
  [
    'restricted',
    'latest',
    { ...withContext(), volumes: [{ name: 'v', nfs: { server: 'a', path: '/' } }] },
    'restricted volume types',
  ],
  ['restricted', 'latest', withContext({ capabilities: { drop: ['ALL'], add: ['CHOWN'] } }), 'unrestricted capabilities'],
  ['restricted', 'latest', withContext({ runAsNonRoot: false }), 'runAsNonRoot != true'],
  ['restricted', 'latest', withContext({ seccompProfile: { type: 'Unconfined' } }), 'seccompProfile'],
  ['restricted', 'v1.21', withContext({ capabilities: { add: ['NET_ADMIN'] } }), 'non-default capabilities'],
  ['restricted', 'latest', { os: { name: 'windows' }, securityContext: { runAsNonRoot: true } }, undefined],
  ['restricted', 'v1.24', { os: { name: 'windows' }, securityContext: { runAsNonRoot: true } }, 'allowPrivilegeEscalation'],
  ['baseline', 'latest', { volumes: [{ name: 'root', hostPath: { path: '/' } }] }, 'hostPath volumes'],
  ['baseline', 'latest', withContext({ privileged: true, allowPrivilegeEscalation: true }), 'privileged'],
  ['baseline', 'latest', withContext({ capabilities: { add: ['NET_ADMIN'] } }), 'non-default capabilities'],
  ['baseline', 'latest', withContext({ appArmorProfile: { type: 'Unconfined' } }), 'forbidden AppArmor profile'],
  ['baseline', 'latest', withContext({ seLinuxOptions: { user: 'root' } }), 'seLinuxOptions'],
  ['baseline', 'latest', withContext({}, { ports: [{ containerPort: 1, hostPort: 1 }] }), 'hostPort'],
  [
    'baseline',
    'v1.28',
    { securityContext: { sysctls: [{ name: 'net.ipv4.tcp_keepalive_time', value: '1' }] } },
    'forbidden sysctls',
  ],
  ['baseline', 'v1.29', { securityContext: { sysctls: [{ name: 'net.ipv4.tcp_keepalive_time', value: '1' }] } }, undefined],
  ['restricted', 'latest', withContext({ allowPrivilegeEscalation: undefined }), 'allowPrivilegeEscalation != false'],
  ['restricted', 'latest', withContext({ capabilities: undefined }), 'unrestricted capabilities'],
  ['restricted', 'latest', withContext({ seccompProfile: undefined }), 'seccompProfile'],
  ['restricted', 'latest', withContext({ runAsNonRoot: undefined }), 'runAsNonRoot != true'],
  ['restricted', 'v1.23', withContext({ runAsUser: 0 }), 'runAsUser=0'],
  ['restricted', 'v1.22', withContext({ runAsUser: 0 }), undefined],
])('%s:%s judges %j', async (enforce, version, spec, violation) => {
  const { status, body } = await api.post(`${await secured({ enforce, 'enforce-version': version })}/pods`, pod('one', spec));
  const refusal = expect.stringContaining(`violates PodSecurity "${enforce}:${version}": ${violation}`);
  expect([status, body.message]).toEqual(violation ? [403, refusal] : [201, undefined]);
});

test.each([
  ['latest', { hostNetwork: true, securityContext: { windowsOptions: { hostProcess: true } } }, {}, 'hostProcess'],
  [
    'latest',
    { os: { name: 'windows' } },
    { 'container.apparmor.security.beta.kubernetes.io/app': 'unconfined' },
    'forbidden AppArmor profile (annotation',
  ],
  ['v1.18', {}, { 'seccomp.security.alpha.kubernetes.io/pod': 'unconfined' }, 'seccompProfile (annotation'],
])('baseline:%s refuses %j with the annotations %j', async (version, spec, annotations, violation) => {
  const path = await secured({ enforce: 'baseline', 'enforce-version': version });
  expect((await api.post(`${path}/pods`, pod('one', spec, { annotations }))).body.message).toContain(violation);
});

test('a level that cannot be read enforces the most', async () => {
  const { policyOf } = await readSettings(api.core);
  expect(policyOf(labelsOf({ enforce: 'strict' })).enforce.title).toBe('restricted:latest');
});

test('a workload gets only a warning', async () => {
  const { status, headers } = await api.post(
    `${await secured({ enforce: 'restricted' })}/podtemplates`,
    named('one', { template: pod() }),
  );
  expect([status, headers.warning]).toEqual([201, expect.stringContaining('would violate PodSecurity')]);
});

test('tightening a namespace warns of its pods, which may then run nothing new', async () => {
  const path = await secured({});
  await api.post(`${path}/pods`, pod('old', { hostPID: true }));
  const label = (enforce) => api.patch(path, 'merge', { metadata: { labels: labelsOf({ enforce }) } });
  expect(await statusOf(label('strict'))).toBe(422);
  expect((await label('baseline')).headers.warning).toContain('old: host namespaces');
  expect(await statusOf(api.patch(`${path}/pods/old`, 'merge', { metadata: { labels: { a: 'b' } } }))).toBe(200);
  const upgraded = { spec: { containers: [{ name: 'app', image: 'app:2' }] } };
  expect(await statusOf(api.patch(`${path}/pods/old`, 'strategic', upgraded))).toBe(403);
  const debugging = { spec: { ephemeralContainers: [{ name: 'shell', image: 'sh' }] } };
  expect(await statusOf(api.patch(`${path}/pods/old/ephemeralcontainers`, 'strategic', debugging))).toBe(403);
});

const configured = (settings) => (write) => {
  write(
    'pod-security.yaml',
    `apiVersion: pod-security.admission.config.k8s.io/v1\r\nkind: PodSecurityConfiguration\r\n${settings}`,
  );
  const file =
    'apiVersion: apiserver.config.k8s.io/v1\nkind: AdmissionConfiguration\nplugins: [{name: PodSecurity, path: pod-security.yaml}]';
  return { 'admission-control-config-file': write('admission.yaml', file) };
};

test('the configuration file gives defaults and exemptions', async () => {
  const server = await controlledServer(configured('defaults: {enforce: baseline}\nexemptions: {usernames: [free]}'));
  const create = async (client, modes) =>
    statusOf(client.post(`${await secured(modes, server)}/pods`, pod('one', { hostPID: true })));
  const free = server.as({ user: 'free', groups: ['system:masters'] });
  expect([await create(server, {}), await create(server, { enforce: 'privileged' }), await create(free, {})]).toEqual([
    403, 201, 201,
  ]);
});

test('a misspelt setting stops the start', async () => {
  await expect(launch({ flags: configured('default: {enforce: baseline}') })).rejects.toThrow('unknown field "default"');
});

test("a misspelt plugin's name gets a warning", async () => {
  const file = 'apiVersion: apiserver.config.k8s.io/v1\nkind: AdmissionConfiguration\nplugins: [{name: PodSecurty}]';
  const { lines } = await controlledServer((write) => ({ 'admission-control-config-file': write('admission.yaml', file) }));
  expect(lines).toContainEqual(expect.stringMatching(/PodSecurty/));
});

test.each([
  ['restricted', 34, { ...withContext({ runAsNonRoot: false, runAsUser: 0 }), hostUsers: false }, 403],
  ['restricted', 35, { ...withContext({ runAsNonRoot: false, runAsUser: 0 }), hostUsers: false }, 201],
  ['restricted', 35, withContext({ runAsUser: 0 }), 403],
  ['baseline', 35, { ...withContext({ procMount: 'Unmasked' }), hostUsers: false }, 201],
  ['restricted', 35, { ...withContext({ procMount: 'Unmasked' }), hostUsers: false }, 403],
  ['baseline', 36, { securityContext: { sysctls: [{ name: 'net.ipv4.tcp_notsent_lowat', value: '1' }] } }, 403],
  ['baseline', 37, { securityContext: { sysctls: [{ name: 'net.ipv4.tcp_notsent_lowat', value: '1' }] } }, 201],
])('%s v1.%i answers %j with %i', async (level, minor, spec, status) => {
  const namespace = await secured({ enforce: level, 'enforce-version': `v1.${minor}` }, newest);
  expect(await statusOf(newest.post(`${namespace}/pods`, pod('one', spec)))).toBe(status);
});
