import { expect, test } from 'vitest';
import { conform, DecodeError, decodeJson } from '../../../src/model/codec/decode.ts';
import { builtinSchema, namedSchema } from '../../../src/model/schema/builtin.ts';

const core = (name) => namedSchema(`io.k8s.api.core.v1.${name}`);

function decode(type, text) {
  const problems = [];
  return { value: decodeJson(core(type), Buffer.from(text), (problem) => problems.push(problem)), problems };
}

test('the result is what the real server would print, in its order', () => {
  const spec = { enableServiceLinks: false, hostNetwork: false, volumes: [], affinity: {}, containers: [{ args: ['a', null] }] };
  expect(JSON.stringify(conform(core('Pod'), { spec, kind: 'Pod', metadata: { labels: { b: '', a: null }, name: null } }))).toBe(
    '{"kind":"Pod","metadata":{"labels":{"a":"","b":""}},"spec":{"containers":[{"name":"","args":["a",""],"resources":{}}],' +
      '"affinity":{},"enableServiceLinks":false},"status":{}}',
  );
  expect(conform(core('PodSpec'), { containers: [] })).toEqual({ containers: null });
  expect(conform(core('Pod'), { metadata: { managedFields: [] } }).metadata).toEqual({ managedFields: [] });
});

test('unknown fields are dropped and reported, a hundred at most', () => {
  const { value, problems } = decode('PodSpec', '{"containers":[{"Name":"a"}],"__proto__":{"a":1,"a":2}}');
  expect(value).toEqual({ containers: [{ name: '', resources: {} }] });
  expect(problems).toEqual(['unknown field "containers[0].Name"', 'unknown field "__proto__"']);
  expect(decode('Pod', `{${Array.from({ length: 150 }, (_, index) => `"x${index}":1`)}}`).problems).toHaveLength(100);
});

test('a repeated field is decoded on top of its earlier value', () => {
  const { value, problems } = decode(
    'ConfigMap',
    `{"metadata":{"name":"a","finalizers":["x","y"]},"data":{"a":"1"},"immutable":true,
      "metadata":{"name":null,"finalizers":["z"]},"data":{"b":"2"},"immutable":null}`,
  );
  expect(value).toEqual({ metadata: { name: 'a', finalizers: ['z'] }, data: { a: '1', b: '2' } });
  expect(problems).toEqual(['metadata', 'data', 'immutable'].map((name) => `duplicate field "${name}"`));
});

test.each([
  ['ServicePort', 'port', ['2147483648', '1.0', '1e2', '"1"', 'true']],
  ['ServicePort', 'targetPort', ['1.5', '{}']],
  ['Toleration', 'tolerationSeconds', ['9223372036854775808', '-9223372036854775809']],
  ['Taint', 'timeAdded', ['""', '"2001-02-30T04:05:06Z"', '"2001-02-03 04:05:06Z"', '"9999-12-31T23:59:59-01:00"', '1']],
  ['EventSeries', 'lastObservedTime', ['"2001-02-03T04:05:06Z"', '"2001-02-03T04:05:06.123Z"']],
  ['EmptyDirVolumeSource', 'sizeLimit', ['"1K"', 'true']],
  ['RangeAllocation', 'data', ['"aGk"', '"-_-_"', '"aG k="', '[256]']],
  ['ConfigMap', 'data', ['[]', '{"a":1}']],
])('%s.%s refuses %j, and says where', (type, field, literals) => {
  for (const literal of literals) {
    expect(() => decode(type, `{"${field}":${literal}}`)).toThrow(DecodeError);
    expect(() => decode(type, `{"${field}":${literal}}`)).toThrow(new RegExp(`^${field}`));
  }
});

test.each([
  ['Toleration', 'tolerationSeconds', '9007199254740993', 9007199254740993n],
  ['Taint', 'timeAdded', '"2001-02-03T04:05:06.987+02:30"', '2001-02-03T01:35:06Z'],
  ['PodCondition', 'lastProbeTime', '"0001-01-01T00:00:00Z"', null],
  ['EventSeries', 'lastObservedTime', '"1969-02-03T04:05:06.120000-05:00"', '1969-02-03T09:05:06.120000Z'],
  ['EmptyDirVolumeSource', 'sizeLimit', '0.25', '250m'],
  ['EmptyDirVolumeSource', 'sizeLimit', '1e3', '1e3'],
  ['RangeAllocation', 'data', '"aG\\nl="', 'aGk='],
  ['RangeAllocation', 'data', '[104,105]', 'aGk='],
])('%s.%s reads %s', (type, field, literal, expected) => {
  expect(decode(type, `{"${field}":${literal}}`).value[field]).toBe(expected);
});

test('an earlier release lacks later fields, and prints a null creationTimestamp', () => {
  const service = { spec: { trafficDistribution: 'PreferClose' } };
  expect(conform(builtinSchema('v1', 'Service', 29), service)).toMatchObject({ metadata: { creationTimestamp: null } });
  expect(conform(builtinSchema('v1', 'Service', 29), service).spec).toEqual({});
  expect(conform(builtinSchema('v1', 'Service', 30), service).spec).toEqual(service.spec);
});
