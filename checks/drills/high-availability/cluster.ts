// Three etcd members and two Pinnace servers on loopback.
import { readFileSync } from 'node:fs';
import type { IncomingMessage } from 'node:http';
import { Agent, request } from 'node:https';
import { json } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { type EtcdMember, startEtcd } from '../../../test/support/etcd.ts';
import { start } from '../../harness/servers.mjs';

const CLIENT_TIMEOUT_MS = 2000;

/** What the drill needs of a server from the harness. */
interface Started {
  readonly port: number;
  readonly pki: { readonly ca: { readonly cert: string } };
  readonly process: { readonly pid: number; readonly logFile: string; stop(): Promise<unknown> };
  boot(): Promise<void>;
  stop(): Promise<void>;
}

export class Server {
  readonly started: Started;
  readonly #agent: Agent;

  constructor(started: Started) {
    this.started = started;
    this.#agent = new Agent({ keepAlive: true, ca: readFileSync(started.pki.ca.cert) });
  }

  get log(): string {
    return readFileSync(this.started.process.logFile, 'utf8').slice(-4000);
  }

  start(): Promise<void> {
    return this.started.boot();
  }

  async stop(): Promise<void> {
    await this.started.process.stop();
  }

  pause(): void {
    process.kill(this.started.process.pid, 'SIGSTOP');
  }

  resume(): void {
    process.kill(this.started.process.pid, 'SIGCONT');
  }

  open(method: string, path: string, signal: AbortSignal, body?: object): Promise<IncomingMessage> {
    const text = body ? JSON.stringify(body) : '';
    const headers = { authorization: 'Bearer admin-token', 'content-type': 'application/json', 'content-length': text.length };
    return new Promise((resolve, reject) => {
      request({ host: '127.0.0.1', port: this.started.port, method, path, headers, signal, agent: this.#agent }, resolve)
        .on('error', reject)
        .end(text);
    });
  }

  /** The status is 0 when no whole reply came. */
  async call<Body>(method: string, path: string, body?: object): Promise<{ status: number; body?: Body }> {
    try {
      const response = await this.open(method, path, AbortSignal.timeout(CLIENT_TIMEOUT_MS), body);
      return { status: response.statusCode ?? 0, body: (await json(response)) as Body };
    } catch {
      return { status: 0 };
    }
  }
}

export interface Cluster {
  readonly members: readonly EtcdMember[];
  readonly servers: readonly [Server, Server];
  stop(): Promise<void>;
}

export async function until(what: string, isSo: () => boolean | Promise<boolean>): Promise<void> {
  for (const deadline = Date.now() + 60_000; !(await isSo()); await sleep(50)) {
    if (Date.now() > deadline) throw new Error(`gave up waiting until ${what}`);
  }
}

export async function startCluster(): Promise<Cluster> {
  const etcd = await startEtcd({ size: 3 });
  async function startServer(address: string): Promise<Server> {
    const flags = { 'data-dir': undefined, 'etcd-servers': etcd.urls.join(), 'advertise-address': address };
    return new Server((await start('product', { flags })) as unknown as Started);
  }
  const servers = await Promise.all([startServer('192.0.2.1'), startServer('192.0.2.2')]);
  async function stop(): Promise<void> {
    await Promise.all([etcd.stop(), ...servers.map(({ started }) => started.stop())]);
  }
  return { members: etcd.members, servers, stop };
}
