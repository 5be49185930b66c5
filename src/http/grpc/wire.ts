// gRPC's messages by field number. There are too few of them to be worth a schema.
import { Reader } from '../../model/codec/protobuf/reader.ts';
import { DELIMITED, VARINT } from '../../model/codec/protobuf/tags.ts';
import { type Writer, written } from '../../model/codec/protobuf/writer.ts';
import type { Int64 } from '../../model/schema/schema.ts';

type Value = Int64 | string | Buffer | Message;
/** Undefined fields are left out, and an array is a repeated field. */
export interface Message {
  readonly [field: number]: Value | readonly Value[] | undefined;
}

/** The writer goes from the last byte to the first. */
function writeMessage(writer: Writer, message: Message): void {
  for (const field of Object.keys(message).reverse().map(Number)) {
    const given = message[field];
    if (Array.isArray(given)) for (const value of given.toReversed()) writeField(writer, field, value);
    else if (given !== undefined) writeField(writer, field, given as Value);
  }
}

function writeField(writer: Writer, field: number, value: Value): void {
  if (typeof value === 'string') writer.stringField(field, value);
  else if (typeof value !== 'object') writer.integerField(field, value);
  else {
    const mark = writer.length;
    if (Buffer.isBuffer(value)) writer.raw(value);
    else writeMessage(writer, value);
    writer.messageField(field, mark);
  }
}

/** A byte that says "not compressed", and the message's length. */
export const FRAME_HEADER_BYTES = 5;
const BLANK_HEADER = new Uint8Array(FRAME_HEADER_BYTES);

/** The message, which may be encoded already, in a gRPC frame. */
export function encodeFrame(message: Message | Buffer): Buffer {
  const frame = written((writer) => {
    if (Buffer.isBuffer(message)) writer.raw(message);
    else writeMessage(writer, message);
    writer.raw(BLANK_HEADER);
  });
  frame.writeUInt32BE(frame.length - FRAME_HEADER_BYTES, 1);
  return frame;
}

const EMPTY = Buffer.alloc(0);

/** A received message. An absent field has its zero value. */
export class Fields {
  readonly #integers: Int64[] = [];
  readonly #delimited: Buffer[][] = [];

  constructor(bytes: Buffer) {
    for (const reader = new Reader(bytes); reader.hasMore(); ) {
      const tag = reader.unsigned();
      const field = tag >>> 3;
      if ((tag & 7) === VARINT) this.#integers[field] = reader.integer();
      else if ((tag & 7) === DELIMITED) {
        this.#delimited[field] ??= [];
        this.#delimited[field].push(reader.bytes());
      } else reader.skip(tag);
    }
  }

  int64(field: number): Int64 {
    return this.#integers[field] ?? 0;
  }

  number(field: number): number {
    return Number(this.int64(field));
  }

  /** A view, which keeps the whole message in memory. */
  bytes(field: number): Buffer {
    return this.#delimited[field]?.[0] ?? EMPTY;
  }

  text(field: number): string {
    return this.bytes(field).toString();
  }

  message(field: number): Fields {
    return new Fields(this.bytes(field));
  }

  messages(field: number): Fields[] {
    return (this.#delimited[field] ?? []).map((bytes) => new Fields(bytes));
  }
}
