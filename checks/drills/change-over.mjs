// Swaps kube-apiserver for Pinnace and back under a control plane that kubeadm laid out, as docs/high-availability.md describes.
// The commands of the static pods run as processes: there is no kubelet. Usage: npm run drill:change-over [-- 1.34]
import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { load } from 'js-yaml';
import { launch, tool } from '../harness/servers.mjs';

const ADDRESS = '192.0.2.1';
/** A server that takes over must find nothing to change in these. */
const SYSTEM_OBJECTS =
  'clusterroles,clusterrolebindings,roles,rolebindings,flowschemas,prioritylevelconfigurations,apiservices,priorityclasses,namespaces,services,pods';
/** A kubelet would restart a component that lost its lease while the servers were swapped. */
const PATIENT_LEADER = ['--leader-elect-lease-duration=120s', '--leader-elect-renew-deadline=100s'];

const release = process.argv[2] ?? '1.29';
const root = mkdtempSync(join(tmpdir(), 'pinnace-drill-'));
const run = async (program, args) => (await promisify(execFile)(program, args)).stdout.trim();
const kubeadm = (line) => run(tool('kubeadm', release), [...line.split(' '), `--rootfs=${root}`]);
const kubectl = (line) =>
  run(tool('kubectl', release), [
    ...line.split(' '),
    `--kubeconfig=${root}/etc/kubernetes/super-admin.conf`,
    `--cache-dir=${root}/cache`,
  ]);

async function eventually(attempt) {
  for (const deadline = Date.now() + 90_000; ; await sleep(300)) {
    try {
      return await attempt();
    } catch (error) {
      if (Date.now() > deadline) throw new Error(`${error.message}\nThe logs are in ${root}`);
    }
  }
}

async function layOutControlPlane() {
  assert(process.env.PINNACE_ISOLATED, 'This takes a fixed address and ports, so run it under checks/harness/isolated');
  await run('ip', ['address', 'add', `${ADDRESS}/32`, 'dev', 'lo']);
  const apiVersion = `kubeadm.k8s.io/${release === '1.29' ? 'v1beta3' : 'v1beta4'}`;
  const nodeRegistration = { name: 'first', criSocket: 'unix:///run/absent.sock' };
  const documents = [
    { apiVersion, kind: 'InitConfiguration', nodeRegistration, localAPIEndpoint: { advertiseAddress: ADDRESS } },
    { apiVersion, kind: 'ClusterConfiguration', kubernetesVersion: await run(tool('kubeadm', release), ['version', '-o=short']) },
  ];
  mkdirSync(join(root, 'proc/net'), { recursive: true });
  writeFileSync(join(root, 'proc/net/route'), '');
  writeFileSync(join(root, 'kubeadm.yaml'), documents.map((document) => JSON.stringify(document)).join('\n---\n'));
  for (const phase of ['certs all', 'kubeconfig all', 'etcd local', 'control-plane all']) {
    await kubeadm(`init phase ${phase} --config=/kubeadm.yaml`);
  }
}

function flagsOf(pod) {
  const manifest = load(readFileSync(join(root, `etc/kubernetes/manifests/${pod}.yaml`), 'utf8'));
  return manifest.spec.containers[0].command.slice(1).map((flag) => flag.replace('=/', `=${root}/`));
}

const startPod = (pod, extra = []) => launch(tool(pod, release), [...flagsOf(pod), ...extra], join(root, `${pod}.log`));

function startPinnace() {
  const args = ['dist/pinnace.js', `--emulated-version=${release}`, ...flagsOf('kube-apiserver')];
  return launch(process.execPath, args, join(root, 'pinnace.log'));
}

async function stop(program) {
  await Promise.race([program.stop('SIGTERM'), sleep(3000)]);
  await program.stop();
}

const untilReady = () => eventually(() => kubectl('get --raw /readyz'));

async function systemRevisions() {
  const { items } = JSON.parse(await kubectl(`get ${SYSTEM_OBJECTS} -A -o json`));
  return items.map(({ kind, metadata }) => `${kind} ${metadata.namespace ?? ''}/${metadata.name} ${metadata.resourceVersion}`);
}

/** Gives work to the controller manager, the scheduler and kubeadm, and returns a token that this server signed. */
async function work(name) {
  await kubectl(`create deployment ${name} --image=example.com/${name}`);
  await kubectl(`create service nodeport ${name} --tcp=80`);
  await eventually(() => kubectl(`wait pod -l app=${name} --for=condition=PodScheduled=false --timeout=0`));
  await kubeadm('token create --kubeconfig=/etc/kubernetes/super-admin.conf');
  return kubectl('create token default');
}

async function takeOver(name, previous, startNext, token) {
  const before = await systemRevisions();
  await stop(previous);
  const began = performance.now();
  const next = startNext();
  await untilReady();
  const seconds = ((performance.now() - began) / 1000).toFixed(1);
  const after = await systemRevisions();
  const changed = [...before, ...after].filter((line) => !(before.includes(line) && after.includes(line)));
  assert.deepEqual(changed, [], `${name} rewrote, added or lost an object`);
  const review = { apiVersion: 'authentication.k8s.io/v1', kind: 'TokenReview', spec: { token } };
  writeFileSync(join(root, 'review.json'), JSON.stringify(review));
  assert.equal(await kubectl(`create -f ${root}/review.json -o jsonpath={.status.authenticated}`), 'true');
  const { gitVersion } = JSON.parse(await kubectl('get --raw /version'));
  console.log(`${name} (${gitVersion}): ready in ${seconds} s, ${before.length} objects untouched, tokens still valid`);
  return next;
}

await layOutControlPlane();
// kubeadm 1.34 writes some flags that only etcd 3.6 knows.
const etcdFlags = flagsOf('etcd').filter((flag) => !/^--(feature-gates|watch-progress)/.test(flag));
const etcd = launch(tool('etcd', 'etcd'), etcdFlags, join(root, 'etcd.log'));
const original = startPod('kube-apiserver');
await untilReady();
const components = [
  startPod('kube-controller-manager', [...PATIENT_LEADER, `--flex-volume-plugin-dir=${root}/plugins`]),
  startPod('kube-scheduler', PATIENT_LEADER),
];

const pinnace = await takeOver('Pinnace', original, startPinnace, await work('before'));
const returned = await takeOver('kube-apiserver', pinnace, () => startPod('kube-apiserver'), await work('during'));
await work('after');
const services = JSON.parse(await kubectl('get services before during after -o json')).items;
assert.equal(new Set(services.flatMap(({ spec }) => [spec.clusterIP, spec.ports[0].nodePort])).size, 6);
console.log('Held: the controller manager, the scheduler and kubeadm worked through both swaps.');

await Promise.all([...components, returned, etcd].map((program) => program.stop()));
rmSync(root, { recursive: true });
