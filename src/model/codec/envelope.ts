// The wrapping of a protobuf message in a body or in the store: four magic bytes, then the message's type and its bytes.
import type { JsonObject } from '../../base/json.ts';
import type { ObjectSchema } from '../schema/schema.ts';
import { DecodeError } from './decode-error.ts';
import { messageCodec } from './protobuf/message.ts';
import { Reader } from './protobuf/reader.ts';
import { DELIMITED, tagOf } from './protobuf/tags.ts';
import { written } from './protobuf/writer.ts';

export interface Envelope {
  apiVersion: string;
  kind: string;
  /** A view of the input, not a copy. */
  message: Buffer;
}

const MAGIC = Buffer.from('k8s\0');
const FIRST = tagOf(1, DELIMITED);
const SECOND = tagOf(2, DELIMITED);

export function encodeEnveloped(apiVersion: string, kind: string, schema: ObjectSchema, object: object): Buffer {
  return written((writer) => {
    // The content type and encoding, which are always empty.
    writer.stringField(4, '');
    writer.stringField(3, '');
    const messageEnd = writer.length;
    messageCodec(schema).writeBare(writer, object as JsonObject);
    writer.messageField(2, messageEnd);
    const typeEnd = writer.length;
    writer.stringField(2, kind);
    writer.stringField(1, apiVersion);
    writer.messageField(1, typeEnd);
    writer.raw(MAGIC);
  });
}

function readType(reader: Reader, envelope: Envelope): void {
  const outer = reader.enter();
  while (reader.hasMore()) {
    const tag = reader.unsigned();
    if (tag === FIRST) envelope.apiVersion = reader.string();
    else if (tag === SECOND) envelope.kind = reader.string();
    else reader.skip(tag);
  }
  reader.leave(outer);
}

const NO_MESSAGE = Buffer.alloc(0);

export function unwrap(bytes: Buffer): Envelope {
  if (bytes.length <= MAGIC.length || bytes.readUInt32BE(0) !== MAGIC.readUInt32BE(0)) {
    throw new DecodeError('this is not Kubernetes protobuf, which is "k8s", a zero byte, and then a message');
  }
  const envelope: Envelope = { apiVersion: '', kind: '', message: NO_MESSAGE };
  const reader = new Reader(bytes, MAGIC.length);
  while (reader.hasMore()) {
    const tag = reader.unsigned();
    if (tag === FIRST) readType(reader, envelope);
    else if (tag === SECOND) envelope.message = reader.bytes();
    else reader.skip(tag);
  }
  return envelope;
}
