// A whole `kubeadm init` under containerd with Pinnace's image, then the change to the real kube-apiserver and back.
// Every image is made from the programs on this machine. `node.sh` has the steps, and runs in the node's sandbox.
import { execFileSync, spawnSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { addLibraries, addProgram, writeImage } from '../../../scripts/oci-image.ts';
import { tool } from '../../harness/servers.mjs';
import { buildImage, CONTAINERD_CONFIG, HANDS_OFF, lackingForContainers } from '../../journeys/support/real-node.mjs';

const ADDRESS = '192.0.2.20';
const REPOSITORY = 'localhost/pinnace';
const LIMIT_MS = 480_000;

const lacking = lackingForContainers();
if (lacking) throw new Error(lacking);
const work = mkdtempSync(join(tmpdir(), 'pinnace-kubeadm-'));
const path = (...parts: string[]): string => join(work, ...parts);
function write(name: string, content: string | object): void {
  mkdirSync(dirname(path(name)), { recursive: true });
  writeFileSync(path(name), typeof content === 'string' ? content : JSON.stringify(content));
}

function buildImages(version: string): void {
  buildImage({ path, write });
  mkdirSync(path('images'));
  execFileSync('npx', ['tsx', 'scripts/build-image.ts', version, '--output', path('images/pinnace.tar')], { stdio: 'inherit' });
  for (const program of ['kube-apiserver', 'kube-controller-manager', 'kube-scheduler', 'etcd']) {
    const name = `${program === 'kube-apiserver' ? 'localhost/real' : REPOSITORY}/${program}:${version}`;
    writeImage(path(`images/${program}.tar`), {
      name,
      entrypoint: program,
      fill(root) {
        addProgram(root, tool(program, program === 'etcd' ? 'etcd' : undefined), program);
        // Some need the loader, although ldd calls them static.
        addLibraries(root, '/bin/true');
      },
    });
  }
}

function kubeadmConfig(version: string): string {
  const apiVersion = 'kubeadm.k8s.io/v1beta4';
  const documents = [
    {
      apiVersion,
      kind: 'InitConfiguration',
      localAPIEndpoint: { advertiseAddress: ADDRESS },
      nodeRegistration: {
        name: 'node-1',
        taints: [],
        imagePullPolicy: 'Never',
        criSocket: 'unix:///run/containerd/containerd.sock',
      },
      timeouts: { controlPlaneComponentHealthCheck: '2m', kubeletHealthCheck: '1m' },
    },
    {
      apiVersion,
      kind: 'ClusterConfiguration',
      kubernetesVersion: version,
      imageRepository: REPOSITORY,
      etcd: { local: { imageTag: version } },
      // The controller manager's default folder would be made on the machine itself.
      controllerManager: {
        extraArgs: [
          { name: 'flex-volume-plugin-dir', value: '/var/lib/volume-plugins' },
          { name: 'leader-elect', value: 'false' },
        ],
      },
      scheduler: { extraArgs: [{ name: 'leader-elect', value: 'false' }] },
    },
    {
      apiVersion: 'kubelet.config.k8s.io/v1beta1',
      kind: 'KubeletConfiguration',
      fileCheckFrequency: '2s',
      ...HANDS_OFF,
      cgroupDriver: 'cgroupfs',
      enforceNodeAllocatable: ['none'],
    },
  ];
  return documents.map((document) => JSON.stringify(document)).join('\n---\n');
}

try {
  const version = execFileSync(tool('kubeadm'), ['version', '-o', 'short'], { encoding: 'utf8' })
    .trim()
    .replace(/[-+].*/, '');
  buildImages(version);
  write('kubeadm.yaml', kubeadmConfig(version));
  write('node/containerd.toml', CONTAINERD_CONFIG);
  write('node/var/lib/cni-config/unused.conf', { cniVersion: '0.4.0', name: 'unused', type: 'loopback' });
  execFileSync('ip', ['address', 'replace', `${ADDRESS}/32`, 'dev', 'lo']);
  const env = {
    PATH: `${dirname(tool('kubeadm'))}:${process.env.PATH}`,
    PINNACE_ISOLATED: process.env.PINNACE_ISOLATED,
    WORK: work,
    ADDRESS,
    VERSION: version,
  };
  const sandbox = join(import.meta.dirname, '../../journeys/support/node-sandbox');
  const steps = [path('node'), join(import.meta.dirname, 'node.sh')];
  process.exitCode = spawnSync(sandbox, steps, { env, stdio: 'inherit', timeout: LIMIT_MS, killSignal: 'SIGKILL' }).status ?? 1;
} finally {
  rmSync(work, { recursive: true, force: true });
}
