import fc from 'fast-check';
import { expect, test } from 'vitest';
import { conform, DecodeError } from '../../../src/model/codec/decode.ts';
import { encodeEnveloped, unwrap } from '../../../src/model/codec/envelope.ts';
import { parseJson, stringifyJson } from '../../../src/model/codec/json.ts';
import { transcodeToJson } from '../../../src/model/codec/protobuf/transcoder.ts';
import { decodeProtobuf, encodeProtobuf } from '../../../src/model/codec/protobuf.ts';
import { builtinSchema, namedSchema } from '../../../src/model/schema/builtin.ts';

const core = (name) => namedSchema(`io.k8s.api.core.v1.${name}`);
const hex = (text) => Buffer.from(text.replaceAll(' ', ''), 'hex');
const POD = builtinSchema('v1', 'Pod');
const PROPS = builtinSchema('apiextensions.k8s.io/v1', 'JSONSchemaProps');

const date = fc.date({ min: new Date('0002-01-01'), max: new Date('9999-01-01'), noInvalidDate: true });
const SCALARS = {
  string: fc.string({ unit: 'grapheme', maxLength: 6 }),
  boolean: fc.boolean(),
  int32: fc.integer(),
  int64: fc.bigInt(-(2n ** 63n), 2n ** 63n - 1n),
  number: fc.double({ noNaN: true, noDefaultInfinity: true }),
  bytes: fc.uint8Array({ minLength: 1 }).map((bytes) => Buffer.from(bytes).toString('base64')),
  time: date.map((value) => value.toISOString()),
  microTime: date.map((value) => value.toISOString().replace('Z', '123Z')),
  quantity: fc.nat().map((amount) => `${amount}Ki`),
  intOrString: fc.oneof(fc.integer(), fc.string()),
};

function arbitrary(schema, depth = 0) {
  if (schema.type === 'any') return fc.constant({ type: 'string' });
  if (schema.type === 'list') return fc.array(arbitrary(schema.items, depth), { maxLength: 2 });
  if (schema.type === 'map') return fc.dictionary(fc.string(), arbitrary(schema.values, depth), { maxKeys: 2 });
  if (schema.type !== 'object') return SCALARS[schema.type];
  const stored = [...schema.fields.values()].filter(({ protobuf, name }) => protobuf && name !== 'managedFields');
  const members =
    depth > (schema === PROPS ? 3 : 4) ? [] : stored.map((field) => [field.name, arbitrary(field.schema, depth + 1)]);
  return fc.record(Object.fromEntries(members), { requiredKeys: [] });
}

test.each([
  ['v1', 'Pod'],
  ['v1', 'Secret'],
  ['v1', 'Event'],
  ['certificates.k8s.io/v1', 'CertificateSigningRequest'],
  ['apiextensions.k8s.io/v1', 'CustomResourceDefinition'],
  ['meta.k8s.io/v1', 'APIResourceList'],
])('any %s %s comes back from protobuf in canonical shape, as an object and as JSON', (apiVersion, kind) => {
  const schema = builtinSchema(apiVersion, kind);
  const survives = (value) => {
    const object = conform(schema, value);
    const bytes = encodeProtobuf(schema, object);
    expect(decodeProtobuf(schema, bytes)).toEqual(object);
    expect(parseJson(transcodeToJson(schema, bytes))).toEqual(parseJson(stringifyJson(object)));
  };
  fc.assert(fc.property(arbitrary(schema), survives), { seed: 1, numRuns: 25 });
});

test('zero values are written unless they are behind a pointer, and inlined fields nest', () => {
  expect(encodeProtobuf(core('ServicePort'), { port: -1 })).toEqual(
    hex('0a00 1200 18ffffffffffffffffff01 2206 0800 1000 1a00 2800'),
  );
  expect(encodeProtobuf(core('SecretKeySelector'), { name: 'a', key: 'b', optional: false })).toEqual(
    hex('0a03 0a0161 120162 1800'),
  );
  expect(encodeProtobuf(POD, { metadata: { labels: {} }, spec: undefined })).toEqual(encodeProtobuf(POD, conform(POD, {})));
});

test('maps are written in the order of their UTF-8 keys, and large objects whole', () => {
  const data = { '😀': '', '\uffff': '', 9: '', 10: 'é'.repeat(100_000), ['__proto__']: 'p' };
  const bytes = encodeProtobuf(core('ConfigMap'), { data });
  const places = ['10', '9', '__proto__', '\uffff', '😀'].map((key) => bytes.indexOf(key));
  expect(places).toEqual(places.toSorted((left, right) => left - right));
  expect(decodeProtobuf(core('ConfigMap'), bytes).data).toEqual(data);
});

test('packed numbers are read, and unknown fields passed over', () => {
  expect(decodeProtobuf(core('PodSecurityContext'), hex('2202 0102 2003 f80701'))).toEqual({ supplementalGroups: [1, 2, 3] });
});

test('damaged bytes give an object or a DecodeError, and nothing else', () => {
  const metadata = { name: 'a', creationTimestamp: '2001-02-03T04:05:06Z', managedFields: [{ fieldsV1: { 'f:a': {} } }] };
  const whole = encodeProtobuf(POD, { metadata, spec: { overhead: { cpu: '1' }, containers: [{ name: 'b' }] } });
  const isHandled = (place, byte, length) => {
    const damaged = Buffer.from(whole.subarray(0, length));
    damaged[place] = byte;
    try {
      return typeof decodeProtobuf(POD, damaged).metadata === 'object';
    } catch (error) {
      return error instanceof DecodeError;
    }
  };
  fc.assert(fc.property(fc.nat(whole.length), fc.nat(255), fc.nat(2 * whole.length), isHandled), { seed: 1, numRuns: 1000 });
});

test('a schema nests as deeply as is allowed without exhausting the stack', () => {
  const nest = (wrap, depth) => Array.from({ length: depth }).reduce(wrap, {});
  for (const wrap of [(inner) => ({ not: inner }), (inner) => ({ items: inner })]) {
    const bytes = encodeProtobuf(PROPS, conform(PROPS, nest(wrap, 500)));
    expect(encodeProtobuf(PROPS, decodeProtobuf(PROPS, bytes)).equals(bytes)).toBe(true);
    expect(() => conform(PROPS, nest(wrap, 501))).toThrow(DecodeError);
    expect(() => decodeProtobuf(PROPS, encodeProtobuf(PROPS, nest(wrap, 501)))).toThrow(DecodeError);
  }
});

test('equal field sets are decoded once, and shared frozen', () => {
  const bytes = encodeProtobuf(POD, { metadata: { managedFields: [{ fieldsV1: { 'f:spec': { 'f:a': {} } } }] } });
  const [first, second] = [bytes, bytes].map((each) => decodeProtobuf(POD, each).metadata.managedFields[0].fieldsV1);
  expect(first).toBe(second);
  expect(Object.isFrozen(first['f:spec'])).toBe(true);
});

test('raw JSON keeps its bytes until it is changed', () => {
  const schema = builtinSchema('apps/v1', 'ControllerRevision');
  const raw = '{"a":"\\u003c","80":1}';
  const revision = decodeProtobuf(
    schema,
    Buffer.concat([Buffer.from([0x12, raw.length + 2, 0x0a, raw.length]), Buffer.from(raw)]),
  );
  expect(encodeProtobuf(schema, revision).includes(raw)).toBe(true);
  revision.data.a = '>';
  expect(encodeProtobuf(schema, revision).includes('{"80":1,"a":"\\u003e"}')).toBe(true);
});

test('an envelope names the type of its message', () => {
  const message = encodeProtobuf(POD, {});
  expect(unwrap(encodeEnveloped('v1', 'Pod', POD, {}))).toEqual({ apiVersion: 'v1', kind: 'Pod', message });
  const reference = encodeEnveloped('v1', 'A', core('LocalObjectReference'), { name: 'a' });
  expect(reference).toEqual(hex('6b387300 0a07 0a027631 120141 1203 0a0161 1a00 2200'));
  expect(() => unwrap(Buffer.from('{"a":1}'))).toThrow(DecodeError);
});
