// Free-form values, which protobuf carries as JSON text in field 1 of a message.
import { isUtf8 } from 'node:buffer';
import type { Json } from '../../../base/json.ts';
import { parseJson, stringifyJson } from '../json.ts';
import { ownCopy } from '../own-copy.ts';
import type { ValueCodec } from './scalars.ts';
import { DELIMITED, tagOf } from './tags.ts';

const TEXT_TAG = tagOf(1, DELIMITED);
const NEEDLESSLY_ESCAPED = /[<>&\u2028\u2029]/g;

/** Controllers compare these bytes with what they printed themselves, so Go's escapes matter here. */
function printAsGo(value: Json): Buffer {
  const escaped = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
  return Buffer.from(stringifyJson(value).replace(NEEDLESSLY_ESCAPED, escaped));
}

function embeddedJson(print: (value: Json) => Buffer, parse: (bytes: Buffer) => Json): ValueCodec {
  return {
    wireType: DELIMITED,
    write(writer, value) {
      const mark = writer.length;
      if (value !== null && value !== undefined) {
        writer.bytes(print(value));
        writer.unsigned(TEXT_TAG);
      }
      writer.delimit(mark);
    },
    read(reader) {
      const outer = reader.enter();
      let bytes: Buffer | undefined;
      while (reader.hasMore()) {
        const tag = reader.unsigned();
        if (tag === TEXT_TAG) bytes = reader.bytes();
        else reader.skip(tag);
      }
      reader.leave(outer);
      return bytes?.length ? parse(bytes) : null;
    },
  };
}

const isContainer = (value: Json | undefined): value is Json & object => typeof value === 'object' && value !== null;

/** The bytes that a value came from, where printing it gives others: JavaScript moves keys such as "80" to the front. */
const originals = new WeakMap<object, { readonly received: Buffer; readonly printed: Buffer }>();

export const rawJson: ValueCodec = embeddedJson(
  (value) => {
    const printed = printAsGo(value);
    const original = isContainer(value) ? originals.get(value) : undefined;
    return original?.printed.equals(printed) ? original.received : printed;
  },
  (bytes) => {
    const value = parseJson(bytes);
    if (!isContainer(value)) return value;
    const printed = printAsGo(value);
    if (!printed.equals(bytes)) originals.set(value, { received: ownCopy(bytes), printed });
    return value;
  },
);

// The pods of one workload have the same managed fields, which are a third of their bytes. So field sets are frozen and
// shared, and each is parsed or printed once.
const RECENT_BYTES = 256 * 1024;
const fieldSetBytes = new WeakMap<object, Buffer>();
const recent = { sets: new Map<string, Json>(), bytes: 0 };

function freezeDeeply(value: Json): void {
  const pending: (Json | undefined)[] = [value];
  while (pending.length > 0) {
    const next = pending.pop();
    if (isContainer(next)) for (const member of Object.values(Object.freeze(next))) pending.push(member as Json);
  }
}

function printFieldSet(value: Json): Buffer {
  if (!isContainer(value)) return printAsGo(value);
  let bytes = fieldSetBytes.get(value);
  if (!bytes) {
    bytes = printAsGo(value);
    if (Object.isFrozen(value)) fieldSetBytes.set(value, ownCopy(bytes));
  }
  return bytes;
}

function parseFieldSet(bytes: Buffer): Json {
  // The engine hashes a longer string by its length alone.
  if (bytes.length > 16_000) return parseJson(bytes);
  const key = bytes.toString('latin1');
  let value = recent.sets.get(key);
  if (value === undefined) {
    value = parseJson(bytes);
    freezeDeeply(value);
    // Stored field sets go into JSON replies as they are, where they must be valid and keep to one line.
    if (isContainer(value) && isUtf8(bytes) && !bytes.includes('\n')) fieldSetBytes.set(value, ownCopy(bytes));
    recent.bytes += bytes.length;
    if (recent.bytes > RECENT_BYTES) {
      recent.sets.clear();
      recent.bytes = bytes.length;
    }
    recent.sets.set(key, value);
  }
  return value;
}

export const fieldSet: ValueCodec = embeddedJson(printFieldSet, parseFieldSet);
