// Starts an `etcd` and a `kube-apiserver` with the files, flags and health checks of controller-runtime's envtest.
import { type ChildProcess, execFileSync, spawn } from 'node:child_process';
import { randomInt } from 'node:crypto';
import { once } from 'node:events';
import { mkdirSync, writeFileSync } from 'node:fs';
import { request } from 'node:https';
import { type AddressInfo, createServer } from 'node:net';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { createAuthority, issueCertificate } from '../../src/config/pki/certificates.ts';

export interface Settings {
  /** Where the programs' folders are made. */
  readonly temporary: string;
  readonly env?: NodeJS.ProcessEnv;
  /** Gets each process, to end it later. */
  onSpawn(child: ChildProcess): void;
}

export interface Program {
  readonly child: ChildProcess;
  readonly folder: string;
  readonly url: string;
  log(): string;
  /** Resolves to the exit code. */
  stop(): Promise<number | null>;
}

export type Send = (method: string, path: string, body?: object) => Promise<{ status: number; text: string }>;

/** A client for the server at `url`. */
export const sender =
  (url: string, tls: { ca: string | Buffer; cert: string | Buffer; key: string | Buffer }): Send =>
  (method, path, body) =>
    new Promise((resolve, reject) => {
      const options = { method, ...tls, agent: false, headers: { 'content-type': 'application/json' } };
      request(url + path, options, (reply) => resolve(text(reply).then((text) => ({ status: reply.statusCode ?? 0, text }))))
        .on('error', reject)
        .end(JSON.stringify(body));
    });

async function freePort(): Promise<number> {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address() as AddressInfo;
  await once(server.close(), 'close');
  return port;
}

function newFolder({ temporary }: Settings): string {
  const folder = join(temporary, `k8s_test_framework_${randomInt(2 ** 32)}`);
  mkdirSync(folder);
  return folder;
}

const hasFlag = (path: string, flag: string, { env }: Settings): boolean =>
  new RegExp(`^\\s*--${flag}\\b`, 'm').test(execFileSync(path, ['--help'], { encoding: 'utf8', env, stdio: 'pipe' }));

async function start(
  path: string,
  args: readonly string[],
  { env, onSpawn }: Settings,
  health: () => Promise<{ status: number }>,
): Promise<Omit<Program, 'folder' | 'url'>> {
  const child = spawn(path, args, { env, detached: true, stdio: ['ignore', 'ignore', 'pipe'] });
  onSpawn(child);
  let [log, hasEnded] = ['', false];
  child.stderr.on('data', (chunk) => (log += chunk));
  const ended = once(child, 'close').finally(() => (hasEnded = true));
  while ((await health().catch(() => undefined))?.status !== 200) {
    if (hasEnded) throw new Error(`${path} ended with ${child.exitCode}: ${log}`);
    await sleep(20);
  }
  async function stop(): Promise<number | null> {
    child.kill('SIGTERM');
    return (await ended)[0];
  }
  return { child, log: () => log, stop };
}

export async function startEtcd(path: string, settings: Settings, more: readonly string[] = []): Promise<Program> {
  const [folder, url] = [newFolder(settings), `http://127.0.0.1:${await freePort()}`];
  const args = [
    `--advertise-client-urls=${url}`,
    `--data-dir=${folder}`,
    `--listen-client-urls=${url}`,
    `--listen-peer-urls=http://127.0.0.1:${await freePort()}`,
    ...(hasFlag(path, 'unsafe-no-fsync', settings) ? ['--unsafe-no-fsync=true'] : []),
  ];
  return { folder, url, ...(await start(path, [...args, ...more], settings, () => fetch(`${url}/health`))) };
}

export async function startApiServer(
  path: string,
  etcdUrl: string,
  settings: Settings,
  more: readonly string[] = [],
): Promise<Program & { send: Send }> {
  const [folder, port] = [newFolder(settings), await freePort()];
  const url = `https://127.0.0.1:${port}`;
  function write(name: string, contents: string): string {
    writeFileSync(join(folder, name), contents);
    return join(folder, name);
  }
  const [servingCa, clientCa, signer] = [createAuthority('serving'), createAuthority('clients'), createAuthority('signer')];
  const serving = issueCertificate(servingCa, { commonName: 'localhost', hosts: ['127.0.0.1'] });
  write('apiserver.crt', serving.cert);
  write('apiserver.key', serving.key);
  const args = [
    '--allow-privileged=true',
    '--authorization-mode=RBAC',
    '--bind-address=127.0.0.1',
    `--cert-dir=${folder}`,
    `--client-ca-file=${write('client-cert-auth-ca.crt', clientCa.cert)}`,
    '--disable-admission-plugins=ServiceAccount',
    `--etcd-servers=${etcdUrl}`,
    ...(hasFlag(path, 'insecure-port', settings) ? ['--insecure-port=0'] : []),
    `--secure-port=${port}`,
    `--service-account-issuer=${url}/`,
    `--service-account-key-file=${write('sa-signer.crt', signer.cert)}`,
    `--service-account-signing-key-file=${write('sa-signer.key', signer.key)}`,
    '--service-cluster-ip-range=10.0.0.0/24',
  ];
  const admin = issueCertificate(clientCa, { commonName: 'admin', organizations: ['system:masters'] });
  const anonymous = sender(url, { ca: servingCa.cert, cert: '', key: '' });
  const program = await start(path, [...args, ...more], settings, () => anonymous('GET', '/healthz'));
  return { folder, url, ...program, send: sender(url, { ca: servingCa.cert, ...admin }) };
}
