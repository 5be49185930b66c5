// Stored protobuf has an empty resourceVersion. This puts the real one in while copying, with no decoding.

import { allocateBriefly } from '../http/blocks.ts';
import type { TypeName } from '../model/object.ts';

const MAGIC = Buffer.from('k8s\0');
const RESOURCE_VERSION_TAG = 0x32;
export const FIELD_1 = 0x0a;
export const FIELD_2 = 0x12;
/** The envelope's contentEncoding and contentType, which Go writes although they are empty. */
export const ENVELOPE_END = Buffer.from([0x1a, 0, 0x22, 0]);

function varintLength(value: number): number {
  let length = 1;
  for (let rest = value; rest >= 128; rest = Math.floor(rest / 128)) length++;
  return length;
}

/** The bytes that a length-delimited field takes, with its tag and length. */
export const fieldLength = (contentLength: number): number => 1 + varintLength(contentLength) + contentLength;

/** Writes the tag and length of a field, and gives the offset for its content. */
export function writeFieldStart(target: Buffer, offset: number, tag: number, contentLength: number): number {
  let at = offset;
  target[at++] = tag;
  let rest = contentLength;
  for (; rest >= 128; rest = Math.floor(rest / 128)) target[at++] = (rest % 128) | 128;
  target[at++] = rest;
  return at;
}

export function fieldStart(tag: number, contentLength: number): Buffer {
  const bytes = Buffer.allocUnsafe(fieldLength(contentLength) - contentLength);
  writeFieldStart(bytes, 0, tag, contentLength);
  return bytes;
}

export const field = (tag: number, content: Buffer): Buffer => Buffer.concat([fieldStart(tag, content.length), content]);

/** An envelope up to its message field. */
export function envelopeStart({ apiVersion, kind }: TypeName): Buffer {
  const typeMeta = Buffer.concat([field(FIELD_1, Buffer.from(apiVersion)), field(FIELD_2, Buffer.from(kind))]);
  return Buffer.concat([MAGIC, field(FIELD_1, typeMeta)]);
}

/** The message of one object, with its resourceVersion. */
export class Splice {
  readonly length: number;
  readonly #bytes: Buffer;
  readonly #resourceVersion: string;
  readonly #metadataLength: number;
  readonly #metadataStart: number;
  readonly #versionStart: number;
  readonly #end: number;
  #at = MAGIC.length;

  /** `bytes` come from our own encoder, which writes every string of the metadata up to resourceVersion, in order. */
  constructor(bytes: Buffer, revision: number, isMetadataOnly: boolean) {
    this.#bytes = bytes;
    this.#resourceVersion = revision === 0 ? '' : String(revision);
    this.#at = this.#enterField();
    const messageEnd = this.#enterField();
    const metadataEnd = this.#enterField();
    this.#metadataStart = this.#at;
    while (this.#at < metadataEnd && bytes[this.#at] !== RESOURCE_VERSION_TAG) this.#at = this.#enterField();
    this.#versionStart = this.#at;
    this.#end = isMetadataOnly ? metadataEnd : messageEnd;
    this.#metadataLength = metadataEnd - this.#metadataStart + this.#resourceVersion.length;
    this.length = fieldLength(this.#metadataLength) + this.#end - metadataEnd;
  }

  /** Writes the message as field 2, which it is both in an envelope and in a list. Gives the offset after it. */
  writeField(target: Buffer, offset: number): number {
    const version = this.#resourceVersion;
    let at = writeFieldStart(target, offset, FIELD_2, this.length);
    at = writeFieldStart(target, at, FIELD_1, this.#metadataLength);
    at += this.#bytes.copy(target, at, this.#metadataStart, this.#versionStart);
    at = writeFieldStart(target, at, RESOURCE_VERSION_TAG, version.length);
    for (let position = 0; position < version.length; position++) target[at++] = version.charCodeAt(position);
    return at + this.#bytes.copy(target, at, this.#versionStart + 2, this.#end);
  }

  message(): Buffer {
    const bytes = allocateBriefly(fieldLength(this.length));
    return bytes.subarray(this.writeField(bytes, 0) - this.length);
  }

  /** The message in an envelope that begins with `start`. */
  enveloped(start: Buffer): Buffer {
    const bytes = allocateBriefly(start.length + fieldLength(this.length) + ENVELOPE_END.length);
    bytes.set(start);
    bytes.set(ENVELOPE_END, this.writeField(bytes, start.length));
    return bytes;
  }

  /** Moves to the content of the field at the cursor, and gives where that ends. */
  #enterField(): number {
    let length = 0;
    let byte = 128;
    this.#at++;
    for (let weight = 1; byte >= 128; weight *= 128) {
      byte = this.#bytes[this.#at++] ?? 0;
      length += (byte & 127) * weight;
    }
    return this.#at + length;
  }
}
