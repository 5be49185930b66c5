// Three etcd members and two Pinnace servers on loopback.
import { randomUUID } from 'node:crypto';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import type { IncomingMessage } from 'node:http';
import { Agent, request } from 'node:https';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { createAuthority, createSigningKey, issueCertificate } from '../../../src/config/pki/certificates.ts';
import { freePorts, Program, startEtcd } from '../../../test/support/etcd.ts';

const COMMAND = join(import.meta.dirname, '../../../dist/pinnace.js');
const CLIENT_TIMEOUT_MS = 2000;

export class Server extends Program {
  readonly #agent = new Agent({ keepAlive: true });

  constructor(
    readonly ca: string,
    readonly port: number,
    readonly token: string,
    flags: string[],
  ) {
    super(process.execPath, [COMMAND, '--bind-address=127.0.0.1', `--secure-port=${port}`, ...flags]);
  }

  open(method: string, path: string, signal: AbortSignal, body?: object): Promise<IncomingMessage> {
    const text = body ? JSON.stringify(body) : '';
    const headers = { authorization: `Bearer ${this.token}`, 'content-type': 'application/json', 'content-length': text.length };
    return new Promise((resolve, reject) => {
      request({ host: '127.0.0.1', port: this.port, method, path, headers, ca: this.ca, signal, agent: this.#agent }, resolve)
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

export async function until(what: string, isSo: () => boolean | Promise<boolean>): Promise<void> {
  for (const deadline = Date.now() + 60_000; !(await isSo()); await sleep(50)) {
    if (Date.now() > deadline) throw new Error(`gave up waiting until ${what}`);
  }
}

export async function startCluster() {
  const folder = mkdtempSync(join(tmpdir(), 'pinnace-drill-'));
  const token = randomUUID();
  const ca = createAuthority('drill');
  const serving = issueCertificate(ca, { commonName: 'pinnace', hosts: ['127.0.0.1'] });
  const signingKey = createSigningKey();
  const files = {
    'token-auth-file': `${token},drill,drill,system:masters\n`,
    'tls-cert-file': serving.cert,
    'tls-private-key-file': serving.key,
    'service-account-key-file': signingKey,
    'service-account-signing-key-file': signingKey,
  };
  for (const [flag, text] of Object.entries(files)) writeFileSync(join(folder, flag), text);
  const etcd = await startEtcd({ size: 3 });
  const flags = [
    `--etcd-servers=${etcd.urls}`,
    '--service-account-issuer=https://kubernetes.default.svc',
    ...Object.keys(files).map((flag) => `--${flag}=${join(folder, flag)}`),
  ];
  const servers = (await freePorts(2)).map(
    (port, at) => new Server(ca.cert, port, token, [...flags, `--advertise-address=192.0.2.${at + 1}`]),
  );
  for (const server of servers) server.start();
  async function stop(): Promise<void> {
    await Promise.all([etcd.stop(), ...servers.map((server) => server.stop())]);
    rmSync(folder, { recursive: true, force: true });
  }
  return { members: etcd.members, servers, stop };
}

export type Cluster = Awaited<ReturnType<typeof startCluster>>;
