// Reads and edits Kubernetes protobuf messages by field number, without their schemas.
import assert from 'node:assert/strict';

const MAGIC = Buffer.from('k8s\0');
const ENVELOPE_RAW = 2;
const [VARINT, BYTES] = [0, 2];

export const OBJECT = { metadata: 1, spec: 2, status: 3 };
export const METADATA = { name: 1, uid: 5, resourceVersion: 6, generation: 7, creationTimestamp: 8, managedFields: 17 };
const LIST_ITEMS = 2;

function varint(value) {
  const bytes = [];
  for (; value >= 128; value = Math.floor(value / 128)) bytes.push(128 | (value % 128));
  return [...bytes, value];
}

export const numberField = (number, value) => Buffer.from([...varint(number * 8 + VARINT), ...varint(value)]);
const bytesField = (number, bytes) =>
  Buffer.concat([Buffer.from([...varint(number * 8 + BYTES), ...varint(bytes.length)]), bytes]);

/** Splits a message into `{number, value, encoded}`; `value` is the content of a string or of a nested message. */
function fields(message) {
  const found = [];
  let at = 0;
  function readVarint() {
    let value = 0;
    for (let weight = 1; ; weight *= 128) {
      const byte = message[at++];
      value += (byte & 127) * weight;
      if (!(byte & 128)) return value;
    }
  }
  while (at < message.length) {
    const start = at;
    const tag = readVarint();
    const number = readVarint();
    const value = tag % 8 === BYTES ? message.subarray(at, at + number) : number;
    if (tag % 8 === BYTES) at += number;
    found.push({ number: tag >> 3, value, encoded: message.subarray(start, at) });
  }
  assert.equal(at, message.length, 'a protobuf message is cut short');
  return found;
}

export const valueAt = (message, ...path) =>
  path.reduce((outer, wanted) => fields(outer).find(({ number }) => number === wanted).value, message);

/** Replaces the nested message at `path` with `change(it)`. */
function edit(message, [wanted, ...deeper], change) {
  if (wanted === undefined) return change(message);
  return Buffer.concat(
    fields(message).map(({ number, value, encoded }) =>
      number === wanted ? bytesField(number, edit(value, deeper, change)) : encoded,
    ),
  );
}

export const without = (message, numbers) =>
  Buffer.concat(
    fields(message)
      .filter(({ number }) => !numbers.includes(number))
      .map(({ encoded }) => encoded),
  );

function envelopeOf(body) {
  assert.ok(body.subarray(0, MAGIC.length).equals(MAGIC), 'the reply is not Kubernetes protobuf');
  return body.subarray(MAGIC.length);
}

/** The object inside a request or reply body. */
export const unwrap = (body) => valueAt(envelopeOf(body), ENVELOPE_RAW);
export const editBody = (body, path, change) => Buffer.concat([MAGIC, edit(envelopeOf(body), [ENVELOPE_RAW, ...path], change)]);
export const itemsOf = (list) =>
  fields(list)
    .filter(({ number }) => number === LIST_ITEMS)
    .map(({ value }) => value);
export const nameOf = (object) => valueAt(object, OBJECT.metadata, METADATA.name).toString();
