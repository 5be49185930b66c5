// Compiles the schema of a built-in type into a codec that goes straight between wire bytes and the canonical JSON shape.
import { isObject, type Json, type JsonObject } from '../../../base/json.ts';
import { builtinSchema } from '../../schema/builtin.ts';
import type { AnySchema, FieldSchema, ListSchema, ObjectSchema, Schema } from '../../schema/schema.ts';
import { MAX_TYPE_NESTING, tooManyObjects, typeTooDeep } from '../decode-error.ts';
import { isTime, type Settle, settler } from '../zero.ts';
import { fieldSet, rawJson } from './embedded-json.ts';
import { type FieldCodec, listField, mapField, singleField } from './fields.ts';
import { malformed, type Reader } from './reader.ts';
import { SCALAR_CODECS, type ValueCodec } from './scalars.ts';
import { DELIMITED, tagOf } from './tags.ts';
import type { Writer } from './writer.ts';

/** A member of the JSON object. */
interface Member {
  readonly name: string;
  readonly index: number;
  readonly settle: Settle;
  readonly isAlwaysPresent: boolean;
  /** Go writes the zero value of every scalar and struct that is not behind a pointer. */
  readonly isAlwaysWritten: boolean;
  /** Null is Go's zero time, which differs from no time. */
  readonly isNullWritten: boolean;
  /** Those bytes, once they have been needed. */
  zero: Buffer | undefined;
  /** The tag of a member that is one string. Most are, so they skip the calls through a codec. */
  readonly stringTag: number;
}

/** A field on the wire: a member, or an inlined message whose fields are members of the same object. */
type Slot =
  | { readonly number: number; readonly member: Member; readonly codec: FieldCodec; readonly inlined: undefined }
  | { readonly number: number; readonly member: undefined; readonly codec: undefined; readonly inlined: Layout };

interface Layout {
  readonly byNumber: (Slot | undefined)[];
  /** In the order of writing, which is backwards. */
  readonly descending: Slot[];
}

interface Plan {
  readonly members: readonly Member[];
  readonly positions: ReadonlyMap<string, number>;
  readonly layout: Layout;
}

const NO_MEMBERS: JsonObject = {};

function place(layout: Layout, numbers: readonly number[], member: Member, codec: FieldCodec): void {
  const [number = 0, ...inner] = numbers;
  let slot = layout.byNumber[number];
  if (!slot) {
    slot =
      inner.length === 0
        ? { number, member, codec, inlined: undefined }
        : { number, member: undefined, codec: undefined, inlined: { byNumber: [], descending: [] } };
    layout.byNumber[number] = slot;
    layout.descending.push(slot);
    layout.descending.sort((left, right) => right.number - left.number);
  }
  if (slot.inlined) place(slot.inlined, inner, member, codec);
}

function compile({ fields }: ObjectSchema): Plan {
  const members: Member[] = [];
  const layout: Layout = { byNumber: [], descending: [] };
  for (const field of fields.values()) {
    if (!field.protobuf) continue;
    const { numbers, wrapsLists } = field.protobuf;
    const { type } = field.schema;
    const member = {
      name: field.name,
      index: members.length,
      settle: settler(field),
      isAlwaysPresent: field.presence === 'always',
      isAlwaysWritten: !field.isPointer && type !== 'map' && type !== 'bytes' && (type !== 'list' || wrapsLists),
      isNullWritten: field.presence === 'optional' && isTime(field.schema),
      zero: undefined,
      stringTag: type === 'string' ? tagOf(numbers.at(-1) as number, DELIMITED) : -1,
    };
    members.push(member);
    place(layout, numbers, member, fieldCodec(numbers.at(-1) as number, field.schema, wrapsLists));
  }
  return { members, positions: new Map(members.map(({ name, index }) => [name, index])), layout };
}

export function fieldCodec(number: number, schema: Schema, wrapsLists: boolean): FieldCodec {
  if (schema.type === 'map') return mapField(number, valueCodec(schema.values));
  if (schema.type === 'list' && !wrapsLists) return listField(number, valueCodec(schema.items));
  return singleField(number, valueCodec(schema));
}

function writeZero(writer: Writer, member: Member, codec: FieldCodec): void {
  if (member.zero) {
    writer.raw(member.zero);
    return;
  }
  const mark = writer.length;
  codec.write(writer, undefined);
  member.zero = writer.copy(mark);
}

function writeFields(writer: Writer, { descending }: Layout, values: readonly (Json | undefined)[]): void {
  for (let at = 0; at < descending.length; at++) {
    const slot = descending[at] as Slot;
    if (slot.inlined) {
      const mark = writer.length;
      writeFields(writer, slot.inlined, values);
      writer.messageField(slot.number, mark);
      continue;
    }
    const { member } = slot;
    const value = values[member.index];
    if (value === undefined || value === null) {
      if (member.isAlwaysWritten) writeZero(writer, member, slot.codec);
      else if (value === null && member.isNullWritten) slot.codec.write(writer, value);
    } else if (member.stringTag > 0) writer.stringField(slot.number, value as string);
    else slot.codec.write(writer, value);
  }
}

function readFields(reader: Reader, { byNumber }: Layout, found: (Json | undefined)[]): void {
  while (reader.hasMore()) {
    const tag = reader.unsigned();
    const slot = byNumber[tag >>> 3];
    if (!slot) reader.skip(tag);
    else if (slot.inlined) {
      if ((tag & 7) !== DELIMITED) throw malformed(`field ${slot.number} is not a message`);
      const outer = reader.enter();
      readFields(reader, slot.inlined, found);
      reader.leave(outer);
    } else if (tag === slot.member.stringTag) found[slot.member.index] = reader.string();
    else found[slot.member.index] = slot.codec.read(reader, tag, found[slot.member.index]);
  }
}

export interface MessageCodec extends ValueCodec {
  /** As `write` and `read`, for a message with no length before it. */
  writeBare(writer: Writer, object: JsonObject): void;
  readBare(reader: Reader): JsonObject;
}

function createMessageCodec(schema: ObjectSchema): MessageCodec {
  let plan: Plan | undefined;

  function writeBare(writer: Writer, object: JsonObject): void {
    plan ??= compile(schema);
    // An object has few of its type's members, and looking for one that it lacks is slow.
    const values = new Array<Json | undefined>(plan.members.length);
    for (const name in object) {
      const position = plan.positions.get(name);
      if (position !== undefined) values[position] = object[name];
    }
    writeFields(writer, plan.layout, values);
  }

  function readBare(reader: Reader): JsonObject {
    plan ??= compile(schema);
    const found = new Array<Json | undefined>(plan.members.length);
    if (schema.name && reader.depth++ > MAX_TYPE_NESTING) throw typeTooDeep();
    if (--reader.allowance < 0) throw tooManyObjects();
    readFields(reader, plan.layout, found);
    if (schema.name) reader.depth--;
    const object: JsonObject = {};
    for (let index = 0; index < found.length; index++) {
      const member = plan.members[index] as Member;
      const value = found[index];
      if (value === undefined && !member.isAlwaysPresent) continue;
      const settled = member.settle(value);
      if (settled !== undefined) object[member.name] = settled;
    }
    return object;
  }

  return {
    wireType: DELIMITED,
    write(writer, value) {
      const mark = writer.length;
      writeBare(writer, (value ?? NO_MEMBERS) as JsonObject);
      writer.delimit(mark);
    },
    read(reader) {
      const outer = reader.enter();
      const object = readBare(reader);
      reader.leave(outer);
      return object;
    },
    writeBare,
    readBare,
  };
}

const messageCodecs = new WeakMap<ObjectSchema, MessageCodec>();

export function messageCodec(schema: ObjectSchema): MessageCodec {
  let codec = messageCodecs.get(schema);
  if (!codec) {
    codec = createMessageCodec(schema);
    messageCodecs.set(schema, codec);
  }
  return codec;
}

/** A JSON value that is a message on the wire, with these optional fields, numbered from 1. */
function disguised(
  schemas: Record<string, Schema>,
  toMessage: (value: Json | undefined) => JsonObject,
  fromMessage: (message: JsonObject) => Json,
): ValueCodec {
  const fields = Object.entries(schemas).map(([name, schema], index): [string, FieldSchema] => [
    name,
    { name, schema, presence: 'optional', isPointer: true, protobuf: { numbers: [index + 1], wrapsLists: false } },
  ]);
  const { write, read } = createMessageCodec({ type: 'object', fields: new Map(fields), isAtomic: false });
  return {
    wireType: DELIMITED,
    write: (writer, value) => write(writer, toMessage(value)),
    read: (reader) => fromMessage(read(reader) as JsonObject),
  };
}

function wrappedListCodec(items: ListSchema): ValueCodec {
  return disguised(
    { items },
    (value) => ({ items: value }),
    (message) => message.items ?? [],
  );
}

function unionCodec(form: AnySchema['form']): ValueCodec {
  const schema = builtinSchema('apiextensions.k8s.io/v1', 'JSONSchemaProps');
  if (form === 'schemaOrBoolean') {
    return disguised(
      { allows: { type: 'boolean' }, schema },
      (value) => (isObject(value) ? { allows: true, schema: value } : { allows: value === true }),
      (message) => message.schema ?? message.allows ?? false,
    );
  }
  const items: Schema = form === 'schemaOrNames' ? { type: 'string' } : schema;
  return disguised(
    { schema, list: { type: 'list', items, listType: 'atomic', keys: [] } },
    (value) => (Array.isArray(value) ? { list: value } : { schema: value }),
    (message) => message.list ?? message.schema ?? null,
  );
}

function valueCodec(schema: Schema): ValueCodec {
  switch (schema.type) {
    case 'object':
      return messageCodec(schema);
    case 'list':
      return wrappedListCodec(schema);
    case 'map':
      throw new Error('protobuf has no form for a map inside a list or map');
    case 'any':
      if (schema.form?.startsWith('schemaOr')) return unionCodec(schema.form);
      return schema.form === 'fieldSet' ? fieldSet : rawJson;
    default:
      return SCALAR_CODECS[schema.type];
  }
}
