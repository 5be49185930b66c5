import { isUtf8 } from 'node:buffer';

/** Decodes UTF-8 as Go does, with a replacement character for each bad byte. Node uses one for a whole cut sequence. */
export function decodeText(bytes: Buffer): string {
  if (isUtf8(bytes)) return bytes.toString();
  const repaired = Buffer.from(bytes);
  for (let at = 0; at < repaired.length; at++) {
    const byte = repaired[at] as number;
    if (byte < 0xe0) continue;
    // Once its first byte can start nothing, each byte of the sequence is replaced by itself.
    const isCut = !isContinuation(repaired[at + 2]) || (byte >= 0xf0 && !isContinuation(repaired[at + 3]));
    if (isCut) repaired[at] = 0xff;
  }
  return repaired.toString();
}

const isContinuation = (byte = 0): boolean => (byte & 0xc0) === 0x80;
