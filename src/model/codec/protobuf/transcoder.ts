// Prints stored protobuf as JSON with no object in between, which is several times cheaper than decoding and printing.
// It relies on what holds for stored bytes: the occurrences of a repeated field follow one another, and map keys are sorted.
import type { FieldSchema, ObjectSchema, Schema } from '../../schema/schema.ts';
import { settler } from '../zero.ts';
import { JsonText } from './json-text.ts';
import { fieldCodec } from './message.ts';
import { malformed, Reader } from './reader.ts';
import { SCALAR_CODECS } from './scalars.ts';
import { DELIMITED, tagOf, VARINT } from './tags.ts';

const [OPEN_BRACE, CLOSE_BRACE, OPEN_BRACKET, CLOSE_BRACKET, COMMA, COLON] = [0x7b, 0x7d, 0x5b, 0x5d, 0x2c, 0x3a];
const FIRST = tagOf(1, DELIMITED);
const SECOND = tagOf(2, DELIMITED);

/** Prints the value at the reader, which is past its tag. */
type Print = (reader: Reader, text: JsonText) => void;

interface Member {
  /** With its quotes and colon. */
  readonly key: Buffer;
  /** The JSON that it holds when the message lacks it. Undefined leaves it out. */
  readonly absent: string | undefined;
  /** Whether an empty string, 0 or false counts as absent. */
  readonly omitsZero: boolean;
  /** Prints every occurrence, from the first tag on. Says false, having printed nothing, to leave the member out. */
  print(reader: Reader, text: JsonText): boolean;
}

/** By field number: the position of a member, or the fields of an inlined message. */
type Layout = (number | Layout | undefined)[];

interface Plan {
  readonly members: readonly Member[];
  readonly layout: Layout;
}

const printString: Print = (reader, text) => text.string(reader.buffer, reader.delimited(), reader.at);

/** Stored quantities are canonical, and stored field sets are compact JSON. Both are field 1 of a message. */
function wrapped(print: Print, absent: string): Print {
  return (reader, text) => {
    const outer = reader.enter();
    if (reader.take(FIRST)) print(reader, text);
    else text.ascii(absent);
    reader.at = reader.end;
    reader.leave(outer);
  };
}

const printQuantity = wrapped(printString, '"0"');
const printFieldSet = wrapped((reader, text) => text.raw(reader.buffer, reader.delimited(), reader.at), 'null');

function objectPrinter(schema: ObjectSchema): Print {
  let plan: Plan | undefined;
  return (reader, text) => {
    plan ??= planOf(schema);
    const outer = reader.enter();
    printMessage(plan, reader, text);
    reader.leave(outer);
  };
}

/** Undefined for the rare values, which are decoded first. */
function printerOf(schema: Schema): { print: Print; wireType: number } | undefined {
  const { type } = schema;
  if (type === 'object') return { print: objectPrinter(schema), wireType: DELIMITED };
  if (type === 'string') return { print: printString, wireType: DELIMITED };
  if (type === 'quantity') return { print: printQuantity, wireType: DELIMITED };
  if (type === 'any' && schema.form === 'fieldSet') return { print: printFieldSet, wireType: DELIMITED };
  if (type !== 'boolean' && type !== 'int32' && type !== 'int64') return undefined;
  const { read } = SCALAR_CODECS[type];
  return { print: (reader, text) => text.ascii(String(read(reader))), wireType: VARINT };
}

function mapEntryPrinter(printValue: Print, valueTag: number): Print {
  return (reader, text) => {
    const outer = reader.enter();
    if (!reader.take(FIRST)) throw malformed('a map entry lacks its key');
    printString(reader, text);
    text.byte(COLON);
    if (!reader.take(valueTag)) throw malformed('a map entry lacks its value');
    printValue(reader, text);
    reader.leave(outer);
  };
}

function repeated(tag: number, open: number, print: Print, close: number): Member['print'] {
  return (reader, text) => {
    text.byte(open);
    while (reader.take(tag)) {
      print(reader, text);
      text.byte(COMMA);
    }
    text.close(close);
    return true;
  };
}

function directly(number: number, schema: Schema): Member['print'] | undefined {
  const element = printerOf(schema.type === 'list' ? schema.items : schema.type === 'map' ? schema.values : schema);
  if (!element) return undefined;
  const { print, wireType } = element;
  const tag = tagOf(number, wireType);
  if (schema.type === 'list') return repeated(tag, OPEN_BRACKET, print, CLOSE_BRACKET);
  if (schema.type === 'map')
    return wireType === DELIMITED ? repeated(tag, OPEN_BRACE, mapEntryPrinter(print, SECOND), CLOSE_BRACE) : undefined;
  return (reader, text) => {
    if (!reader.take(tag)) throw malformed(`field ${number} has the wrong wire type`);
    print(reader, text);
    return true;
  };
}

function byDecoding(number: number, field: FieldSchema, wrapsLists: boolean): Member['print'] {
  const codec = fieldCodec(number, field.schema, wrapsLists);
  const settle = settler(field);
  return (reader, text) => {
    const tag = reader.unsigned();
    let value = codec.read(reader, tag, undefined);
    while (reader.take(tag)) value = codec.read(reader, tag, value);
    const settled = settle(value);
    if (settled === undefined) return false;
    if (typeof settled === 'string' && field.schema.type === 'time') text.ascii(`"${settled}"`);
    else text.value(settled);
    return true;
  };
}

const plans = new WeakMap<ObjectSchema, Plan>();

function compile({ fields }: ObjectSchema): Plan {
  const members: Member[] = [];
  const layout: Layout = [];
  for (const field of fields.values()) {
    if (!field.protobuf) continue;
    const { numbers, wrapsLists } = field.protobuf;
    const number = numbers.at(-1) as number;
    let holder = layout;
    for (const inlined of numbers.slice(0, -1)) {
      holder[inlined] ??= [];
      holder = holder[inlined] as Layout;
    }
    holder[number] = members.length;
    members.push({
      key: Buffer.from(`"${field.name}":`),
      absent: JSON.stringify(settler(field)(undefined)),
      omitsZero: field.presence === 'omitted' && ['string', 'boolean', 'int32', 'int64'].includes(field.schema.type),
      print: (wrapsLists ? undefined : directly(number, field.schema)) ?? byDecoding(number, field, wrapsLists),
    });
  }
  return { members, layout };
}

function planOf(schema: ObjectSchema): Plan {
  const plan = plans.get(schema) ?? compile(schema);
  plans.set(schema, plan);
  return plan;
}

/** For each member of the messages that are being printed: where its first tag is, and where the message that holds it ends. */
const places: number[] = [];
let placesUsed = 0;

/** JSON has Go's order of fields, which is not that of their numbers, so they are found first. */
function locate(reader: Reader, members: readonly Member[], layout: Layout, base: number): void {
  while (reader.hasMore()) {
    const start = reader.at;
    const tag = reader.unsigned();
    const slot = layout[tag >>> 3];
    if (typeof slot === 'object') {
      const outer = reader.enter();
      locate(reader, members, slot, base);
      reader.leave(outer);
      continue;
    }
    const isZero = reader.buffer[reader.at] === 0;
    reader.skip(tag);
    if (slot === undefined || places[base + 2 * slot] !== -1 || (isZero && members[slot]?.omitsZero)) continue;
    places[base + 2 * slot] = start;
    places[base + 2 * slot + 1] = reader.end;
  }
}

function printMessage(plan: Plan, reader: Reader, text: JsonText): void {
  const { members } = plan;
  const { end } = reader;
  const base = placesUsed;
  for (let count = 2 * members.length; count > 0; count--) places[placesUsed++] = -1;
  locate(reader, members, plan.layout, base);

  text.byte(OPEN_BRACE);
  for (let position = 0; position < members.length; position++) {
    const member = members[position] as Member;
    const start = places[base + 2 * position] as number;
    if (start === -1 && member.absent === undefined) continue;
    const mark = text.length;
    text.raw(member.key, 0, member.key.length);
    if (start === -1) text.ascii(member.absent as string);
    else {
      reader.at = start;
      reader.end = places[base + 2 * position + 1] as number;
    }
    if (start === -1 || member.print(reader, text)) text.byte(COMMA);
    else text.length = mark;
  }
  text.close(CLOSE_BRACE);
  reader.at = end;
  reader.end = end;
  placesUsed = base;
}

/** The JSON of what `decodeProtobuf` would give. The result is valid until the next call. */
export function transcodeToJson(schema: ObjectSchema, message: Buffer): Buffer {
  const text = new JsonText();
  placesUsed = 0;
  printMessage(planOf(schema), new Reader(message), text);
  return text.view();
}
