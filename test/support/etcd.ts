// Real etcd members on loopback, for tests and drills. The binary is $ETCD_BINARY, or `etcd` on the PATH.
import { type ChildProcess, spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { type AddressInfo, createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

const etcdBinary = process.env.ETCD_BINARY || 'etcd';
export const hasEtcd = spawnSync(etcdBinary, ['--version']).status === 0;

export async function freePorts(count: number) {
  const listeners = Array.from({ length: count }, () => createServer().listen(0, '127.0.0.1'));
  await Promise.all(listeners.map((listener) => once(listener, 'listening')));
  const ports = listeners.map((listener) => (listener.address() as AddressInfo).port);
  await Promise.all(listeners.map((listener) => once(listener.close(), 'close')));
  return ports;
}

/** A program that can be killed, paused and started again. */
export class Program {
  /** The end of what it has printed. */
  output = '';
  #child: ChildProcess | undefined;

  constructor(
    readonly command: string,
    readonly args: string[],
  ) {}

  start() {
    const child = spawn(this.command, this.args, { stdio: ['ignore', 'pipe', 'pipe'] });
    const kill = () => child.kill('SIGKILL');
    process.once('exit', kill);
    child.once('exit', () => process.off('exit', kill));
    for (const stream of [child.stdout, child.stderr]) {
      stream.on('data', (chunk) => {
        this.output = `${this.output}${chunk}`.slice(-4000);
      });
    }
    this.#child = child;
  }

  get isRunning() {
    return this.#child?.exitCode === null && this.#child.signalCode === null;
  }

  /** On a busy machine a process runs on for a while after the signal, so this waits for as long as `ps` shows it awake. */
  pause() {
    this.#child?.kill('SIGSTOP');
    const state = () => spawnSync('ps', ['-o', 'state=', '-p', `${this.#child?.pid}`], { encoding: 'utf8' }).stdout;
    while (/[RSD]/.test(state() ?? ''));
  }

  resume() {
    this.#child?.kill('SIGCONT');
  }

  async stop(signal: NodeJS.Signals = 'SIGKILL') {
    if (!this.#child || !this.isRunning) return;
    this.#child.kill(signal);
    await once(this.#child, 'exit');
  }
}

export class EtcdMember extends Program {
  constructor(
    readonly url: string,
    readonly folder: string,
    /** The flags that say which member it is. `etcdutl snapshot restore` takes them too. */
    readonly identity: string[],
    args: string[],
  ) {
    super(etcdBinary, [`--data-dir=${folder}`, ...identity, ...args]);
  }

  async isLeader() {
    const reply = await fetch(`${this.url}/v3/maintenance/status`, {
      method: 'POST',
      body: '{}',
      signal: AbortSignal.timeout(2000),
    });
    const status = (await reply.json()) as { leader: string; header: { member_id: string } };
    return status.leader === status.header.member_id;
  }
}

/** It does not wait for them: a store does that itself. */
export async function startEtcd({ size = 1, scheme = 'http', args = [] as string[] } = {}) {
  const folder = mkdtempSync(join(tmpdir(), 'pinnace-etcd-'));
  const ports = await freePorts(size * 2);
  const peers = ports.slice(size).map((port) => `http://127.0.0.1:${port}`);
  const cluster = peers.map((peer, index) => `m${index}=${peer}`).join();
  const members = peers.map((peer, index) => {
    const url = `${scheme}://127.0.0.1:${ports[index]}`;
    const identity = [`--name=m${index}`, `--initial-cluster=${cluster}`, `--initial-advertise-peer-urls=${peer}`];
    const listeners = [`--listen-client-urls=${url}`, `--advertise-client-urls=${url}`, `--listen-peer-urls=${peer}`];
    const quick = ['--heartbeat-interval=30', '--election-timeout=300', '--log-level=error'];
    return new EtcdMember(url, join(folder, `m${index}`), identity, [...listeners, ...quick, ...args]);
  });
  for (const member of members) member.start();
  async function stop() {
    await Promise.all(members.map((member) => member.stop()));
    rmSync(folder, { recursive: true, force: true });
  }
  return { members, urls: members.map(({ url }) => url), stop };
}

export type EtcdCluster = Awaited<ReturnType<typeof startEtcd>>;
