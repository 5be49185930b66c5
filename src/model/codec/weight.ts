// How much memory a write needs for a document, told without decoding it. Values count far more than bytes do.
import { DecodeError } from './decode-error.ts';
import { Reader } from './protobuf/reader.ts';
import { DELIMITED } from './protobuf/tags.ts';

/** The bytes are there as text, as strings and as what is stored. A value is there decoded, copied, and in a set of fields. Numbers weigh little. */
const PER_BYTE = 4;
const PER_VALUE = 100;
const PROTOBUF_MAGIC = Buffer.from('k8s\0');
/** A shorter part of a message is taken to be as dense as real ones get. */
const MIN_EXAMINED_BYTES = 1024;
const DENSE_BYTES_PER_VALUE = 4;
const MAX_EXAMINED_DEPTH = 32;
const [QUOTE, BACKSLASH] = [0x22, 0x5c];

/** In JSON and YAML alike, one of these comes with each value. */
const IS_PUNCTUATION = new Uint8Array(256);
for (const byte of Buffer.from('{[,:\n')) IS_PUNCTUATION[byte] = 1;

function valuesInText(bytes: Buffer, skipsStrings: boolean): number {
  let values = 0;
  for (let at = 0; at < bytes.length; at++) {
    const byte = bytes[at] as number;
    values += IS_PUNCTUATION[byte] as number;
    if (byte !== QUOTE || !skipsStrings) continue;
    for (at++; at < bytes.length && bytes[at] !== QUOTE; at++) if (bytes[at] === BACKSLASH) at++;
  }
  return values;
}

/** With no schema, a part that does not read as a message is a string, or JSON such as a set of fields. */
function valuesInMessage(bytes: Buffer, depth: number): number {
  if (bytes.length < MIN_EXAMINED_BYTES || depth > MAX_EXAMINED_DEPTH) return bytes.length / DENSE_BYTES_PER_VALUE;
  const reader = new Reader(bytes);
  let values = 0;
  try {
    while (reader.hasMore()) {
      const tag = reader.unsigned();
      if ((tag & 7) !== DELIMITED) reader.skip(tag);
      else {
        const start = reader.delimited();
        const length = reader.at - start;
        values++;
        values +=
          length < MIN_EXAMINED_BYTES
            ? length / DENSE_BYTES_PER_VALUE
            : valuesInMessage(bytes.subarray(start, reader.at), depth + 1);
      }
    }
  } catch (error) {
    if (!(error instanceof DecodeError)) throw error;
    return bytes[0] === 0x7b ? valuesInText(bytes, true) : depth === 0 ? values : 0;
  }
  return values;
}

/** In bytes. Quotes mean less in YAML than in JSON, so there nothing is skipped for them. */
export function weigh(bytes: Buffer, mayBeYaml = false): number {
  const isProtobuf = bytes.subarray(0, PROTOBUF_MAGIC.length).equals(PROTOBUF_MAGIC);
  const values = isProtobuf ? valuesInMessage(bytes.subarray(PROTOBUF_MAGIC.length), 0) : valuesInText(bytes, !mayBeYaml);
  return PER_BYTE * bytes.length + PER_VALUE * values;
}
