// Starts the real kube-apiserver ("reference") or the project's server ("product") with the same flags.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdtempSync, openSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { homedir, tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { connect } from './client.mjs';
import { makeClusterPki } from './pki.mjs';

const running = new Set();
process.on('exit', () => {
  for (const child of running) child.kill('SIGKILL');
});
for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => process.exit(130));

/** The path of a real program, as `install-tools` laid it out. `release` is '1.34', '1.29' or 'etcd'. */
export function tool(name, release = '1.34') {
  const path = join(process.env.KUBE_TOOLS ?? join(homedir(), '.cache/kube-tools'), release, 'bin', name);
  if (!existsSync(path)) throw new Error(`${name} ${release} is not installed: run checks/harness/install-tools`);
  return path;
}

let lastPort = 11_000 + Math.floor(Math.random() * 15_000);

/** Counts up below the ephemeral range, so that no outgoing connection takes the port before its server does. */
export async function freePort() {
  for (;;) {
    const port = ++lastPort;
    const listener = createServer().listen(port, '127.0.0.1');
    if (!(await once(listener, 'listening').catch(() => false))) continue;
    await new Promise((closed) => listener.close(closed));
    return port;
  }
}

/** Starts a program that logs to `logFile` and dies with this process. */
export function launch(command, args, logFile, options = {}) {
  const log = openSync(logFile, 'a');
  const child = spawn(command, args, { stdio: ['ignore', log, log], ...options });
  running.add(child);
  const exited = once(child, 'exit').finally(() => running.delete(child));
  return {
    pid: child.pid,
    logFile,
    exited,
    isRunning: () => running.has(child),
    stop(signal = 'SIGKILL') {
      child.kill(signal);
      return exited;
    },
  };
}

async function waitUntil(isReady, program, what, timeoutMs = 90_000) {
  const deadline = Date.now() + timeoutMs;
  while (!(await isReady().catch(() => false))) {
    if (!program.isRunning() || Date.now() > deadline) {
      const tail = readFileSync(program.logFile, 'utf8').split('\n').slice(-15).join('\n');
      throw new Error(`${what} did not become ready. Its log ends:\n${tail}`);
    }
    await sleep(20);
  }
}

export async function startEtcd(dir) {
  const url = `http://127.0.0.1:${await freePort()}`;
  const peer = `http://127.0.0.1:${await freePort()}`;
  const args = [
    `--data-dir=${join(dir, 'etcd')}`,
    `--listen-client-urls=${url}`,
    `--advertise-client-urls=${url}`,
    `--listen-peer-urls=${peer}`,
    `--initial-advertise-peer-urls=${peer}`,
    `--initial-cluster=default=${peer}`,
    '--logger=zap',
    '--quota-backend-bytes=8589934592',
  ];
  const etcd = launch(tool('etcd', 'etcd'), args, join(dir, 'etcd.log'));
  await waitUntil(async () => (await fetch(`${url}/health`)).ok, etcd, 'etcd');
  return { ...etcd, url };
}

/** The flags that kubeadm passes, on loopback, plus a token file for tests. */
function commonFlags(pki, port) {
  return {
    'bind-address': '127.0.0.1',
    'secure-port': port,
    'advertise-address': '192.0.2.1', // only published in Endpoints; the reference refuses loopback here
    'tls-cert-file': pki.serving.cert,
    'tls-private-key-file': pki.serving.key,
    'client-ca-file': pki.ca.cert,
    'token-auth-file': pki.tokens,
    'authorization-mode': 'Node,RBAC',
    'enable-admission-plugins': 'NodeRestriction',
    'enable-bootstrap-token-auth': true,
    'allow-privileged': true,
    'service-cluster-ip-range': '10.96.0.0/12',
    'service-account-issuer': 'https://kubernetes.default.svc.cluster.local',
    'service-account-key-file': pki.serviceAccountKey,
    'service-account-signing-key-file': pki.serviceAccountKey,
    'kubelet-client-certificate': pki.kubeletClient.cert,
    'kubelet-client-key': pki.kubeletClient.key,
    'kubelet-preferred-address-types': 'InternalIP,ExternalIP,Hostname',
    'proxy-client-cert-file': pki.frontProxyClient.cert,
    'proxy-client-key-file': pki.frontProxyClient.key,
    'requestheader-client-ca-file': pki.frontProxyCa.cert,
    'requestheader-allowed-names': 'front-proxy-client',
    'requestheader-username-headers': 'X-Remote-User',
    'requestheader-group-headers': 'X-Remote-Group',
    'requestheader-extra-headers-prefix': 'X-Remote-Extra-',
  };
}

function productCommand(projectDir) {
  const manifest = join(projectDir, 'package.json');
  const bin = existsSync(manifest) && JSON.parse(readFileSync(manifest, 'utf8')).bin?.pinnace;
  const entry = bin && resolve(projectDir, bin);
  if (!entry || !existsSync(entry))
    throw new Error('no built product here: package.json needs bin.pinnace, and that file must exist');
  return [process.execPath, entry];
}

export function writeKubeconfig(path, server, { cert, key }) {
  const config = {
    apiVersion: 'v1',
    kind: 'Config',
    'current-context': 'harness',
    contexts: [{ name: 'harness', context: { cluster: 'harness', user: 'harness' } }],
    clusters: [{ name: 'harness', cluster: { server: server.url, 'certificate-authority': server.pki.ca.cert } }],
    users: [{ name: 'harness', user: { 'client-certificate': cert, 'client-key': key } }],
  };
  writeFileSync(path, JSON.stringify(config), { mode: 0o600 });
  return path;
}

/**
 * Starts a server and waits for /readyz.
 *   target      'reference' or 'product' (the package in `projectDir`)
 *   release     the reference's release, or the product's --emulated-version; 1.34 when left out
 *   store       for the product: 'embedded' (--data-dir) or 'etcd' (--etcd-servers)
 *   flags       added to the common ones; `undefined` removes one, a function gets the scratch folder and PKI
 */
export async function start(target, { release, store = 'embedded', flags = {}, projectDir = process.cwd() } = {}) {
  const [command, ...prefix] = target === 'reference' ? [tool('kube-apiserver', release)] : productCommand(projectDir);
  const dir = mkdtempSync(join(tmpdir(), `harness-${target}-`));
  const pki = makeClusterPki(dir);
  const port = await freePort();
  const server = { target, dir, pki, port, url: `https://127.0.0.1:${port}` };
  server.kubeconfig = writeKubeconfig(join(dir, 'admin.kubeconfig'), server, pki.admin);

  const began = performance.now();
  if (target === 'reference' || store === 'etcd') server.etcd = await startEtcd(dir);
  const allFlags = {
    ...commonFlags(pki, port),
    ...(server.etcd ? { 'etcd-servers': server.etcd.url } : { 'data-dir': join(dir, 'data') }),
    ...(target === 'product' && { 'emulated-version': release ?? '1.34' }),
    ...(typeof flags === 'function' ? flags({ dir, pki }) : flags),
  };
  const args = Object.entries(allFlags).flatMap(([name, value]) => (value === undefined ? [] : `--${name}=${value}`));

  async function isReady() {
    const client = connect(server);
    try {
      return (await client.request('GET', '/readyz', { timeoutMs: 2000 })).status === 200;
    } finally {
      client.close();
    }
  }

  /** Starts the API server process, the first time or again after `server.process.stop()`. */
  server.boot = async () => {
    server.process = launch(command, [...prefix, ...args], join(dir, 'apiserver.log'));
    await waitUntil(isReady, server.process, `the ${target}`);
  };
  server.stop = async () => {
    await Promise.all([server.process?.stop(), server.etcd?.stop()]);
    rmSync(dir, { recursive: true, force: true });
  };

  try {
    await server.boot();
  } catch (error) {
    await server.stop();
    throw error;
  }
  server.readyMs = performance.now() - began;
  return server;
}

export const startReference = (options) => start('reference', options);
