// HPACK's Huffman code (RFC 7541, appendix B). It is canonical, so the length of each symbol's code defines it.
import { CODE, ConnectionError } from './frames.ts';

const END_OF_STRING = 256;
const codesOf = (text: string): number[] => [...Buffer.from(text)];

// biome-ignore format: one line for each length
const SYMBOLS_BY_LENGTH: Readonly<Record<number, readonly number[]>> = {
  5: codesOf('012aceiost'),
  6: codesOf(' %-./3456789=A_bdfghlmnpru'),
  7: codesOf(':BCDEFGHIJKLMNOPQRSTUVWYjkqvwxyz'),
  8: codesOf('&*,;XZ'),
  10: codesOf('!"()?'),
  11: codesOf("'+|"),
  12: codesOf('#>'),
  13: codesOf('\0$@[]~'),
  14: codesOf('^}'),
  15: codesOf('<`{'),
  19: [92, 195, 208],
  20: [128, 130, 131, 162, 184, 194, 224, 226],
  21: [153, 161, 167, 172, 176, 177, 179, 209, 216, 217, 227, 229, 230],
  22: [129, 132, 133, 134, 136, 146, 154, 156, 160, 163, 164, 169, 170, 173, 178, 181, 185, 186, 187, 189, 190, 196, 198, 228, 232, 233],
  23: [1, 135, 137, 138, 139, 140, 141, 143, 147, 149, 150, 151, 152, 155, 157, 158, 165, 166, 168, 174, 175, 180, 182, 183, 188, 191, 197, 231, 239],
  24: [9, 142, 144, 145, 148, 159, 171, 206, 215, 225, 236, 237],
  25: [199, 207, 234, 235],
  26: [192, 193, 200, 201, 202, 205, 210, 213, 218, 219, 238, 240, 242, 243, 255],
  27: [203, 204, 211, 212, 214, 221, 222, 223, 241, 244, 245, 246, 247, 248, 250, 251, 252, 253, 254],
  28: [2, 3, 4, 5, 6, 7, 8, 11, 12, 14, 15, 16, 17, 18, 19, 20, 21, 23, 24, 25, 26, 27, 28, 29, 30, 31, 127, 220, 249],
  30: [10, 13, 22, END_OF_STRING],
};

const SYMBOLS = Uint16Array.from(Object.values(SYMBOLS_BY_LENGTH).flat());
const COUNTS = Uint8Array.from({ length: 31 }, (_, length) => SYMBOLS_BY_LENGTH[length]?.length ?? 0);

/** Gives one character for each byte. */
export function decodeHuffman(block: Buffer, start: number, end: number): string {
  const text = Buffer.allocUnsafe(Math.ceil(((end - start) * 8) / 5));
  let written = 0;
  // The bits since the last symbol: how many, how far they lie past the first code of that length, and that code's symbol.
  let length = 0;
  let rank = 0;
  let first = 0;
  for (let at = start; at < end; at++) {
    const byte = block[at] as number;
    for (let shift = 7; shift >= 0; shift--) {
      rank = rank * 2 + ((byte >> shift) & 1);
      const count = COUNTS[++length] as number;
      if (rank >= count) {
        rank -= count;
        first += count;
        continue;
      }
      const symbol = SYMBOLS[first + rank] as number;
      if (symbol === END_OF_STRING) throw new ConnectionError(CODE.compression, 'a header holds the end-of-string code');
      text[written++] = symbol;
      length = 0;
      rank = 0;
      first = 0;
    }
  }
  const padding = (1 << length) - 1;
  if (length > 7 || ((block[end - 1] ?? 0) & padding) !== padding)
    throw new ConnectionError(CODE.compression, 'a header is padded wrongly');
  return text.toString('latin1', 0, written);
}
