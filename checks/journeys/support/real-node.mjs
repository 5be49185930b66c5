// A real kubelet on containerd and runc, with one image made here from the machine's static busybox.
import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { cpSync, existsSync, mkdirSync, readFileSync, symlinkSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { issue } from '../../harness/pki.mjs';
import { launch, tool } from '../../harness/servers.mjs';

export const NODE = 'real-node';
export const IMAGE = 'example.test/busybox:1';
const ADDRESS = '192.0.2.20'; // put on the private loopback device; a kubelet refuses 127.0.0.1 as its address
const APPLETS = ['sh', 'cat', 'echo', 'httpd', 'sleep', 'tar', 'test', 'tr'];

export const CONTAINERD_CONFIG = `version = 2
disabled_plugins = ["io.containerd.internal.v1.opt"]
[plugins."io.containerd.grpc.v1.cri"]
  sandbox_image = "${IMAGE}"
  restrict_oom_score_adj = true
  disable_apparmor = true
  containerd.snapshotter = "native"
  cni.conf_dir = "/var/lib/cni-config"
`;

/** The machine is not a test kubelet's to manage. */
export const HANDS_OFF = {
  oomScoreAdj: 0,
  cgroupsPerQOS: false,
  failSwapOn: false,
  makeIPTablesUtilChains: false,
  resolvConf: '',
  volumePluginDir: '/var/lib/volume-plugins',
  evictionHard: { 'memory.available': '1Mi' },
  imageGCHighThresholdPercent: 100,
};

const findProgram = (name) =>
  process.env.PATH.split(delimiter)
    .map((folder) => join(folder, name))
    .find(existsSync);

export function lackingForContainers() {
  const absent = ['containerd', 'ctr', 'runc', 'busybox'].filter((name) => !findProgram(name));
  if (absent.length > 0) return `${absent.join(', ')} not installed: run checks/harness/install-tools --with-containers`;
  const isRealRoot = /^\s*0\s+0\s+4294967295/.test(readFileSync('/proc/self/uid_map', 'utf8'));
  return isRealRoot ? undefined : 'containers need the real root user';
}

export function buildImage(j) {
  for (const folder of ['bin', 'tmp']) mkdirSync(j.path('node/layer', folder), { recursive: true });
  cpSync(findProgram('busybox'), j.path('node/layer/bin/busybox'), { dereference: true });
  for (const applet of APPLETS) symlinkSync('busybox', j.path('node/layer/bin', applet));
  j.write('node/image/manifest.json', [{ Config: 'config.json', RepoTags: [IMAGE], Layers: ['layer.tar'] }]);
  execFileSync('tar', ['-cf', j.path('node/image/layer.tar'), '-C', j.path('node/layer'), 'bin', 'tmp']);
  const digest = createHash('sha256')
    .update(readFileSync(j.path('node/image/layer.tar')))
    .digest('hex');
  j.write('node/image/config.json', {
    os: 'linux',
    architecture: process.arch === 'x64' ? 'amd64' : process.arch,
    config: { Env: ['PATH=/bin'], Cmd: ['sleep', '86400'] },
    rootfs: { type: 'layers', diff_ids: [`sha256:${digest}`] },
  });
  execFileSync('tar', ['-cf', j.path('node/image.tar'), '-C', j.path('node/image'), 'manifest.json', 'config.json', 'layer.tar']);
}

function kubeletConfig(j) {
  const serving = issue(j.server.dir, 'kubelet-serving', j.server.pki.ca, { hosts: [`IP:${ADDRESS}`] });
  return {
    apiVersion: 'kubelet.config.k8s.io/v1beta1',
    kind: 'KubeletConfiguration',
    containerRuntimeEndpoint: 'unix:///run/containerd/containerd.sock',
    address: ADDRESS,
    healthzPort: 0,
    tlsCertFile: serving.cert,
    tlsPrivateKeyFile: serving.key,
    authentication: { x509: { clientCAFile: j.server.pki.ca.cert } },
    rotateCertificates: true,
    staticPodPath: j.path('node/manifests'),
    fileCheckFrequency: '2s',
    syncFrequency: '3s',
    ...HANDS_OFF,
    enforceNodeAllocatable: [],
  };
}

/** Starts the node; it gets its certificate with `bootstrapToken`. `log()` reads the kubelet's log. */
export function startRealNode(j, bootstrapToken) {
  buildImage(j);
  mkdirSync(j.path('node/manifests'));
  j.write('node/containerd.toml', CONTAINERD_CONFIG);
  // A node is not Ready without a network configuration. Pods on the host's network never invoke it.
  j.write('node/var/lib/cni-config/unused.conf', { cniVersion: '0.4.0', name: 'unused', type: 'loopback' });
  const bootstrap = {
    ...JSON.parse(readFileSync(j.server.kubeconfig, 'utf8')),
    users: [{ name: 'harness', user: { token: bootstrapToken } }],
  };
  execFileSync('ip', ['address', 'replace', `${ADDRESS}/32`, 'dev', 'lo']);

  const args = [
    j.path('node'),
    tool('kubelet', j.release),
    `--config=${j.write('node/kubelet.json', kubeletConfig(j))}`,
    `--bootstrap-kubeconfig=${j.write('node/bootstrap.kubeconfig', bootstrap)}`,
    `--kubeconfig=${j.path('node/kubelet.kubeconfig')}`,
    `--hostname-override=${NODE}`,
    `--node-ip=${ADDRESS}`,
  ];
  const env = { PATH: process.env.PATH, PINNACE_ISOLATED: process.env.PINNACE_ISOLATED };
  const sandbox = launch(join(import.meta.dirname, 'node-sandbox'), args, j.path('kubelet.log'), { env });
  j.defer(() => sandbox.stop());
  return { ...sandbox, log: () => readFileSync(sandbox.logFile, 'utf8') };
}
