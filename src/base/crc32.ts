// zlib's CRC-32, which Node has only from 20.15 and 22.2 on.
import * as zlib from 'node:zlib';

const POLYNOMIAL = 0xedb88320;

function remainderOf(byte: number): number {
  let rest = byte;
  for (let bit = 0; bit < 8; bit++) rest = (rest >>> 1) ^ (rest & 1 ? POLYNOMIAL : 0);
  return rest;
}

let remainders: Int32Array | undefined;

export function slowCrc32(data: string | Uint8Array, before = 0): number {
  remainders ??= Int32Array.from({ length: 256 }, (_, byte) => remainderOf(byte));
  let sum = ~before;
  for (const byte of typeof data === 'string' ? Buffer.from(data) : data)
    sum = (sum >>> 8) ^ (remainders[(sum ^ byte) & 0xff] as number);
  return ~sum >>> 0;
}

export const crc32: typeof slowCrc32 = zlib.crc32 ?? slowCrc32;
