// Keeps the fields of a stored message that its schema lacks, when the message is written again.
import type { ObjectSchema, Schema } from '../../schema/schema.ts';
import { DELIMITED } from './tags.ts';

/** One field on the wire. Only a length-delimited one has its length apart from its value. */
interface WireField {
  readonly number: number;
  readonly wireType: number;
  value: Buffer;
}

/** By number: the fields that a message is known to have. `inner` is set for those that are messages themselves. */
type Layout = Map<number, { readonly isRepeated: boolean; readonly inner: Layout | undefined }>;

const FIXED_BYTES: Readonly<Record<number, number>> = { 1: 8, 5: 4 };
const layouts = new WeakMap<Schema, Layout>();

function fieldsOf(message: Buffer): WireField[] {
  const fields: WireField[] = [];
  let at = 0;
  function varint(): number {
    let value = 0;
    for (let weight = 1, byte = 128; byte >= 128; weight *= 128) {
      byte = message[at++] ?? 0;
      value += (byte & 127) * weight;
    }
    return value;
  }
  while (at < message.length) {
    const tag = varint();
    const wireType = tag % 8;
    const length = wireType === DELIMITED ? varint() : FIXED_BYTES[wireType];
    const start = at;
    if (length === undefined) varint();
    else at += length;
    fields.push({ number: Math.floor(tag / 8), wireType, value: message.subarray(start, at) });
  }
  return fields;
}

const varintOf = (value: number): number[] =>
  value < 128 ? [value] : [(value % 128) | 128, ...varintOf(Math.floor(value / 128))];

const messageOf = (fields: readonly WireField[]): Buffer =>
  Buffer.concat(
    fields.flatMap(({ number, wireType, value }) => [
      Buffer.from([...varintOf(number * 8 + wireType), ...(wireType === DELIMITED ? varintOf(value.length) : [])]),
      value,
    ]),
  );

const single = (inner?: Layout) => ({ isRepeated: false, inner });

function layoutOf(schema: Schema): Layout | undefined {
  if (schema.type === 'list') return layoutOf(schema.items);
  if (schema.type === 'map')
    return new Map([
      [1, single()],
      [2, single(layoutOf(schema.values))],
    ]);
  if (schema.type !== 'object') return undefined;
  const known = layouts.get(schema);
  if (known) return known;
  const layout: Layout = new Map();
  // Registered before its fields are made, since a type may contain itself.
  layouts.set(schema, layout);
  for (const { schema: ofField, protobuf } of schema.fields.values()) {
    if (!protobuf) continue;
    let holder = layout;
    for (const number of protobuf.numbers.slice(0, -1)) {
      const inlined: Layout = holder.get(number)?.inner ?? new Map();
      holder.set(number, single(inlined));
      holder = inlined;
    }
    const isRepeated = ofField.type === 'list' || ofField.type === 'map';
    holder.set(protobuf.numbers.at(-1) as number, { isRepeated, inner: layoutOf(ofField) });
  }
  return layout;
}

/** An old server wrote zeros for fields that have since been removed, whose numbers are now gaps among the known ones. */
const isRetired = ({ number, value }: WireField, layout: Layout): boolean =>
  value.length <= 1 && !value[0] && number < Math.max(...layout.keys());

function knownPart(layout: Layout, message: Buffer): Buffer {
  const fields = fieldsOf(message).filter(({ number }) => layout.has(number));
  for (const field of fields) {
    const inner = layout.get(field.number)?.inner;
    if (inner) field.value = knownPart(inner, field.value);
  }
  return messageOf(fields);
}

function hasUnknown(layout: Layout, message: Buffer): boolean {
  return fieldsOf(message).some((field) => {
    const slot = layout.get(field.number);
    return slot ? slot.inner && hasUnknown(slot.inner, field.value) : !isRetired(field, layout);
  });
}

function carry(layout: Layout, stored: Buffer, fresh: Buffer): Buffer | undefined {
  const fields = fieldsOf(fresh);
  const keyOf = (number: number, value: Buffer): string =>
    `${number} ${layout.get(number)?.isRepeated && value.toString('latin1')}`;
  const counterparts = new Map<string, WireField[]>();
  for (const field of fields.toReversed()) {
    const key = keyOf(field.number, field.value);
    counterparts.set(key, counterparts.get(key) ?? []);
    counterparts.get(key)?.push(field);
  }

  for (const field of fieldsOf(stored)) {
    const slot = layout.get(field.number);
    if (!slot && !isRetired(field, layout)) fields.push(field);
    if (!slot?.inner) continue;
    const hasMore = hasUnknown(slot.inner, field.value);
    const known = hasMore && slot.isRepeated ? knownPart(slot.inner, field.value) : field.value;
    const counterpart = counterparts.get(keyOf(field.number, known))?.pop();
    // What was inside a field that the write removes goes with it.
    if (!hasMore || (!counterpart && !slot.isRepeated)) continue;
    const value = counterpart && (slot.isRepeated ? field.value : carry(slot.inner, field.value, counterpart.value));
    if (!counterpart || !value) return undefined;
    counterpart.value = value;
  }
  return messageOf(fields.sort((left, right) => left.number - right.number));
}

const ENVELOPE_MESSAGE = 2;
const MAGIC_BYTES = 4;

/** `stored` is in its envelope, and has been decoded once, so it is well formed. */
export function hasUnknownFields(schema: ObjectSchema, stored: Buffer): boolean {
  const message = fieldsOf(stored.subarray(MAGIC_BYTES)).find(({ number }) => number === ENVELOPE_MESSAGE);
  return message !== undefined && hasUnknown(layoutOf(schema) as Layout, message.value);
}

/**
 * `fresh` with the unknown fields of `stored`, both in their envelopes. An item of a list or map has no sure identity, and an
 * unknown field may decide what its others mean. So this gives undefined if an item that has one was changed or removed.
 */
export function withUnknownFields(schema: ObjectSchema, stored: Buffer, fresh: Buffer): Buffer | undefined {
  const envelope: Layout = new Map([1, 3, 4].map((number) => [number, single()]));
  envelope.set(ENVELOPE_MESSAGE, single(layoutOf(schema)));
  const carried = carry(envelope, stored.subarray(MAGIC_BYTES), fresh.subarray(MAGIC_BYTES));
  return carried && Buffer.concat([fresh.subarray(0, MAGIC_BYTES), carried]);
}
