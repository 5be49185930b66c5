// The folder's own note of which store it holds, and how far that has come. A store cannot tell that it was replaced.
import {
  closeSync,
  fstatSync,
  fsyncSync,
  openSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
  writeSync,
} from 'node:fs';
import { join } from 'node:path';
import { crc32 } from '../../base/crc32.ts';
import { syncFolder } from './folder.ts';
import { Damage } from './format.ts';

export const MARKER_FILE = 'marker.json';

export interface Marker {
  readonly storeId: string;
  /** The store has flushed at least this much. 0 while a store is being put in place: the folder may then hold any, or none. */
  readonly revision: number;
  /** The checksum of the record at `revision`, or 0. It tells the store from a copy that went another way. */
  readonly record: number;
}

/** Always this long, so that it is rewritten in place: that needs no room on the disk, and a sector is written whole. */
const MARKER_BYTES = 128;

function encode({ storeId, revision, record }: Marker): string {
  const facts = `{"storeId":"${storeId}","revision":${revision},"record":${record}`;
  return `${`${facts},"checksum":${crc32(facts)}}`.padEnd(MARKER_BYTES - 1)}\n`;
}

function decode(text: string): Marker | undefined {
  const [, storeId = '', revision, record] = /"storeId":"(\w+)","revision":(\d+),"record":(\d+)/.exec(text) ?? [];
  const marker = { storeId, revision: Number(revision), record: Number(record) };
  return encode(marker).trim() === text.trim() ? marker : undefined;
}

/** Undefined when the folder has none. */
export function readMarker(directory: string): Marker | undefined {
  const path = join(directory, MARKER_FILE);
  if (!statSync(path, { throwIfNoEntry: false })) return undefined;
  // The first read may meet a running server's write half-way.
  const marker = decode(readFileSync(path, 'utf8')) ?? decode(readFileSync(path, 'utf8'));
  if (!marker) throw new Damage(`${MARKER_FILE} is damaged, so nothing shows that the store is this folder's newest`);
  return marker;
}

/** Durably, and whole or not at all. */
export function writeMarker(directory: string, marker: Marker): void {
  const path = join(directory, MARKER_FILE);
  try {
    writeFileSync(`${path}.new`, encode(marker), { mode: 0o600, flush: true });
    renameSync(`${path}.new`, path);
  } finally {
    rmSync(`${path}.new`, { force: true });
  }
  syncFolder(directory);
}

/** A folder's marker, open for rewriting. */
export class OpenMarker {
  readonly #directory: string;
  #descriptor: number;

  constructor(directory: string) {
    this.#directory = directory;
    this.#descriptor = openSync(join(directory, MARKER_FILE), 'r+');
  }

  /** It is not flushed: a power cut can leave the marker behind the store, which is harmless, but never ahead of it. */
  update(marker: Marker): void {
    writeSync(this.#descriptor, encode(marker), 0);
  }

  flush(): void {
    fsyncSync(this.#descriptor);
  }

  /** Writes it anew if somebody has removed, replaced or changed it. */
  mend(marker: Marker): void {
    const path = join(this.#directory, MARKER_FILE);
    const isSameFile = statSync(path, { throwIfNoEntry: false })?.ino === fstatSync(this.#descriptor).ino;
    if (isSameFile && readFileSync(path, 'utf8') === encode(marker)) return;
    writeMarker(this.#directory, marker);
    const replaced = this.#descriptor;
    this.#descriptor = openSync(path, 'r+');
    closeSync(replaced);
  }

  close(): void {
    closeSync(this.#descriptor);
  }
}
