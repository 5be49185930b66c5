// How each scalar of the JSON shape lies on the wire. Times, quantities and int-or-strings are small messages there.
import type { Json } from '../../../base/json.ts';
import type { Int64, ScalarSchema } from '../../schema/schema.ts';
import { canonicalQuantity } from '../quantity.ts';
import { formatInstant, parseInstant, type TimePrecision } from '../time.ts';
import type { Reader } from './reader.ts';
import { DELIMITED, FIXED64, tagOf, VARINT } from './tags.ts';
import type { Writer } from './writer.ts';

/** Reads and writes one value: all of a field but its tag. */
export interface ValueCodec {
  readonly wireType: number;
  /** Writes the zero value for `null` or `undefined`. */
  write(writer: Writer, value: Json | undefined): void;
  read(reader: Reader): Json;
}

const FIRST_INTEGER = tagOf(1, VARINT);
const SECOND_INTEGER = tagOf(2, VARINT);
const FIRST_STRING = tagOf(1, DELIMITED);
const THIRD_STRING = tagOf(3, DELIMITED);

function timeCodec(precision: TimePrecision): ValueCodec {
  return {
    wireType: DELIMITED,
    write(writer, value) {
      const mark = writer.length;
      if (value) {
        const { seconds, micros } = parseInstant(value as string, precision);
        writer.integerField(2, precision === 'time' ? 0 : micros * 1000);
        writer.integerField(1, seconds);
      }
      writer.delimit(mark);
    },
    read(reader) {
      const outer = reader.enter();
      const isZero = !reader.hasMore();
      let seconds = 0;
      let micros = 0;
      while (reader.hasMore()) {
        const tag = reader.unsigned();
        if (tag === FIRST_INTEGER) seconds = Number(reader.integer());
        else if (tag === SECOND_INTEGER && precision === 'microTime') micros = Math.trunc(reader.int32() / 1000);
        else reader.skip(tag);
      }
      reader.leave(outer);
      const carried = Math.floor(micros / 1e6);
      return isZero ? null : formatInstant({ seconds: seconds + carried, micros: micros - carried * 1e6 }, precision);
    },
  };
}

const quantity: ValueCodec = {
  wireType: DELIMITED,
  write(writer, value) {
    const mark = writer.length;
    writer.stringField(1, canonicalQuantity(String(value ?? 0)));
    writer.delimit(mark);
  },
  read(reader) {
    const outer = reader.enter();
    let text = '0';
    while (reader.hasMore()) {
      const tag = reader.unsigned();
      if (tag === FIRST_STRING) text = reader.string();
      else reader.skip(tag);
    }
    reader.leave(outer);
    return canonicalQuantity(text);
  },
};

const intOrString: ValueCodec = {
  wireType: DELIMITED,
  write(writer, value) {
    const mark = writer.length;
    const isString = typeof value === 'string';
    writer.stringField(3, isString ? value : '');
    writer.integerField(2, isString ? 0 : ((value ?? 0) as number));
    writer.integerField(1, isString ? 1 : 0);
    writer.delimit(mark);
  },
  read(reader) {
    const outer = reader.enter();
    let isString = false;
    let integer = 0;
    let text = '';
    while (reader.hasMore()) {
      const tag = reader.unsigned();
      if (tag === FIRST_INTEGER) isString = reader.integer() === 1;
      else if (tag === SECOND_INTEGER) integer = reader.int32();
      else if (tag === THIRD_STRING) text = reader.string();
      else reader.skip(tag);
    }
    reader.leave(outer);
    return isString ? text : integer;
  },
};

const writeInteger = (writer: Writer, value: Json | undefined): void => writer.integer((value ?? 0) as Int64);

export const SCALAR_CODECS: Readonly<Record<ScalarSchema['type'], ValueCodec>> = {
  string: {
    wireType: DELIMITED,
    write: (writer, value) => (value ? writer.string(value as string) : writer.unsigned(0)),
    read: (reader) => reader.string(),
  },
  bytes: {
    wireType: DELIMITED,
    write: (writer, value) => writer.bytes(Buffer.from((value ?? '') as string, 'base64')),
    read: (reader) => reader.text('base64'),
  },
  boolean: {
    wireType: VARINT,
    write: (writer, value) => writer.unsigned(value ? 1 : 0),
    read: (reader) => reader.integer() !== 0,
  },
  int32: { wireType: VARINT, write: writeInteger, read: (reader) => reader.int32() },
  int64: { wireType: VARINT, write: writeInteger, read: (reader) => reader.integer() },
  number: { wireType: FIXED64, write: (writer, value) => writer.double(Number(value ?? 0)), read: (reader) => reader.double() },
  time: timeCodec('time'),
  microTime: timeCodec('microTime'),
  quantity,
  intOrString,
};
