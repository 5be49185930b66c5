// The audit log's file. Rotated files are named as kube-apiserver names them: audit-2026-01-02T15-04-05.000.log.
import {
  closeSync,
  createReadStream,
  createWriteStream,
  existsSync,
  fstatSync,
  mkdirSync,
  openSync,
  renameSync,
  writeFileSync,
} from 'node:fs';
import { readdir, rm } from 'node:fs/promises';
import { join, parse } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { createGzip } from 'node:zlib';
import { messageOf } from '../../base/errors.ts';
import type { Core } from '../../rest/core.ts';

const MEGABYTE = 1024 * 1024;
const DAY_MS = 86_400_000;
const DEFAULT_MEGABYTES = 100;

export class RotatingFile {
  readonly #core: Core;
  readonly #path: string;
  #descriptor: number | undefined;
  #size = 0;
  #rotatedAt = 0;
  #tidying = Promise.resolve();

  constructor(core: Core) {
    this.#core = core;
    this.#path = core.flags['audit-log-path'];
    this.#open();
  }

  /** Returns once the text is with the operating system. `moreBytes` is about how much `extend` will add. */
  append(text: string, moreBytes = 0): void {
    const bytes = Buffer.from(text);
    const limit = (this.#core.flags['audit-log-maxsize'] || DEFAULT_MEGABYTES) * MEGABYTE;
    if (this.#size > 0 && this.#size + bytes.length + moreBytes > limit) this.#rotate();
    this.extend(bytes);
  }

  /** Goes on with the last line, and so in the same file. */
  extend(bytes: string | Buffer): void {
    const descriptor = this.#descriptor ?? this.#open();
    writeFileSync(descriptor, bytes);
    // A device or a pipe, such as /dev/stdout, has no size and so is never rotated.
    this.#size = fstatSync(descriptor).size;
  }

  close(): Promise<void> {
    if (this.#descriptor !== undefined) closeSync(this.#descriptor);
    this.#descriptor = undefined;
    this.#size = 0;
    return this.#tidying;
  }

  #open(): number {
    mkdirSync(parse(this.#path).dir || '.', { recursive: true });
    this.#descriptor = openSync(this.#path, 'a', 0o600);
    this.#size = fstatSync(this.#descriptor).size;
    return this.#descriptor;
  }

  #rotate(): void {
    const { dir, name, ext } = parse(this.#path);
    this.#rotatedAt = Math.max(this.#rotatedAt + 1, this.#core.clock.now());
    const stamp = new Date(this.#rotatedAt).toISOString().slice(0, -1).replaceAll(':', '-');
    const earlier = this.close();
    if (existsSync(this.#path)) renameSync(this.#path, join(dir, `${name}-${stamp}${ext}`));
    this.#tidying = earlier
      .then(() => this.#tidy())
      .catch((error) => this.#core.log.error('Could not tidy old audit logs', { err: messageOf(error) }));
  }

  /** The rotated files, newest first. */
  async #backups(): Promise<{ path: string; time: number }[]> {
    const { dir, name, ext } = parse(this.#path);
    const backups = (await readdir(dir || '.')).flatMap((file) => {
      const [, stem, day, hour, minute, second, rest] =
        /^(.*)-(\d{4}-\d\d-\d\d)T(\d\d)-(\d\d)-(\d\d\.\d{3})(.*)$/.exec(file) ?? [];
      if (stem !== name || (rest !== ext && rest !== `${ext}.gz`)) return [];
      return { path: join(dir, file), time: Date.parse(`${day}T${hour}:${minute}:${second}Z`) };
    });
    return backups.sort((a, b) => b.time - a.time);
  }

  async #tidy(): Promise<void> {
    const { flags, clock } = this.#core;
    const kept = flags['audit-log-maxbackup'] || Number.POSITIVE_INFINITY;
    const oldest = flags['audit-log-maxage'] ? clock.now() - flags['audit-log-maxage'] * DAY_MS : 0;
    for (const [position, { path, time }] of (await this.#backups()).entries()) {
      if (position < kept && time >= oldest) {
        if (!flags['audit-log-compress'] || path.endsWith('.gz')) continue;
        await pipeline(createReadStream(path), createGzip(), createWriteStream(`${path}.gz`, { mode: 0o600 }));
      }
      await rm(path, { force: true });
    }
  }
}
