// Client certificates for one server, with their kubeconfigs.
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { KeyPair } from '../../config/pki/certificates.ts';
import { kubeconfigOf, kubeconfigText } from '../../config/pki/kubeconfig.ts';
import type { Identity, Kubeconfig } from './types.ts';

/** The folders of servers that have not stopped, which go when the process exits. */
const folders = new Set<string>();

function removeFolder(folder: string): void {
  rmSync(folder, { recursive: true, force: true });
  folders.delete(folder);
  if (folders.size === 0) process.off('exit', removeAllFolders);
}

function removeAllFolders(): void {
  for (const folder of folders) removeFolder(folder);
}

export class Identities {
  readonly #url: string;
  readonly #ca: string;
  #folder: string | undefined;
  #fileCount = 0;
  #isClosed = false;

  constructor(url: string, ca: string) {
    this.#url = url;
    this.#ca = ca;
  }

  of(client: KeyPair): Identity {
    const [url, ca] = [this.#url, this.#ca];
    const write = (): string => this.#write(kubeconfigText(url, ca, client));
    let path: string | undefined;
    return {
      tls: { ca, ...client },
      get kubeconfig(): Kubeconfig {
        return kubeconfigOf(url, ca, client);
      },
      get kubeconfigPath(): string {
        path ??= write();
        return path;
      },
    };
  }

  close(): void {
    this.#isClosed = true;
    if (this.#folder) removeFolder(this.#folder);
  }

  #write(text: string): string {
    if (this.#isClosed) throw new Error('The server has stopped, so it has no kubeconfig file');
    this.#folder ??= mkdtempSync(join(tmpdir(), 'pinnace-'));
    if (folders.size === 0) process.on('exit', removeAllFolders);
    folders.add(this.#folder);
    const path = join(this.#folder, `${++this.#fileCount}.kubeconfig`);
    writeFileSync(path, text, { mode: 0o600 });
    return path;
  }
}
