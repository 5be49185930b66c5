// The ways in which a field holds values: one, a list, or a map.
import { type Json, type JsonObject, setMember } from '../../../base/json.ts';
import { sortedKeys } from '../sorted-keys.ts';
import { malformed, Reader } from './reader.ts';
import type { ValueCodec } from './scalars.ts';
import { DELIMITED, tagOf } from './tags.ts';
import type { Writer } from './writer.ts';

export interface FieldCodec {
  /** Writes the field with its tags, as many times as it occurs. */
  write(writer: Writer, value: Json | undefined): void;
  /** Reads one occurrence, and returns what the field holds with it. */
  read(reader: Reader, tag: number, soFar: Json | undefined): Json;
}

function wrongWireType(tag: number): never {
  throw malformed(`wrong wireType = ${tag & 7} for field ${tag >>> 3}`);
}

export function singleField(number: number, { wireType, write, read }: ValueCodec): FieldCodec {
  const ownTag = tagOf(number, wireType);
  return {
    write(writer, value) {
      write(writer, value);
      writer.unsigned(ownTag);
    },
    read: (reader, tag) => (tag === ownTag ? read(reader) : wrongWireType(tag)),
  };
}

export function listField(number: number, { wireType, write, read }: ValueCodec): FieldCodec {
  const ownTag = tagOf(number, wireType);
  return {
    write(writer, value) {
      const items = value as Json[];
      for (let index = items.length - 1; index >= 0; index--) {
        write(writer, items[index]);
        writer.unsigned(ownTag);
      }
    },
    read(reader, tag, soFar) {
      if (tag === ownTag && !soFar) return [read(reader)];
      const items = (soFar ?? []) as Json[];
      if (tag === ownTag) items.push(read(reader));
      else if ((tag & 7) !== DELIMITED) wrongWireType(tag);
      // Other libraries pack a list of numbers into one occurrence.
      else for (const packed = new Reader(reader.bytes()); packed.hasMore(); ) items.push(read(packed));
      return items;
    },
  };
}

/** Each entry is a message of a key and a value. */
export function mapField(number: number, { wireType, write, read }: ValueCodec): FieldCodec {
  const keyTag = tagOf(1, DELIMITED);
  const valueTag = tagOf(2, wireType);
  return {
    write(writer, value) {
      const map = value as JsonObject;
      for (const key of sortedKeys(map).reverse()) {
        if (map[key] === undefined) continue;
        const mark = writer.length;
        write(writer, map[key]);
        writer.unsigned(valueTag);
        writer.stringField(1, key);
        writer.messageField(number, mark);
      }
    },
    read(reader, entryTag, soFar) {
      if ((entryTag & 7) !== DELIMITED) wrongWireType(entryTag);
      const outer = reader.enter();
      let key = '';
      let value: Json | undefined;
      while (reader.hasMore()) {
        const tag = reader.unsigned();
        if (tag === keyTag) key = reader.string();
        else if (tag === valueTag) value = read(reader);
        else reader.skip(tag);
      }
      reader.leave(outer);
      const map = (soFar ?? {}) as JsonObject;
      // Zero bytes read as the zero value of every type.
      setMember(map, key, value === undefined ? read(new Reader(Buffer.alloc(8))) : value);
      return map;
    },
  };
}
