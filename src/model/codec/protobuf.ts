// Built-in objects as bare protobuf messages, byte for byte as Kubernetes writes them.
import type { JsonObject } from '../../base/json.ts';
import type { ObjectSchema } from '../schema/schema.ts';
import { messageCodec } from './protobuf/message.ts';
import { Reader } from './protobuf/reader.ts';
import { written } from './protobuf/writer.ts';

/** The object's values must have the right types. A member that is missing is written as Go's zero value. */
export function encodeProtobuf(schema: ObjectSchema, object: object): Buffer {
  return written((writer) => messageCodec(schema).writeBare(writer, object as JsonObject));
}

/**
 * Gives the canonical shape, without `kind` and `apiVersion`, or throws a `DecodeError`.
 * Each `fieldsV1` in it may be frozen and shared with other objects.
 */
export function decodeProtobuf<T>(schema: ObjectSchema, bytes: Buffer, maxObjects?: number): T {
  const reader = new Reader(bytes);
  if (maxObjects) reader.allowance = maxObjects;
  return messageCodec(schema).readBare(reader) as T;
}
