import fc from 'fast-check';
import { expect, test } from 'vitest';
import { DecodeError } from '../../../src/model/codec/decode.ts';
import { parseExactly } from '../../../src/model/codec/json/exact.ts';
import { printExactly } from '../../../src/model/codec/json/print.ts';
import { parseJson, stringifyJson } from '../../../src/model/codec/json.ts';

test('64-bit integers keep every digit, and longer ones become floating-point', () => {
  const text = '[9007199254740993,-9223372036854775808,9007199254740991]';
  expect(parseJson(text)).toEqual([9007199254740993n, -9223372036854775808n, 9007199254740991]);
  expect(stringifyJson(parseJson(text))).toBe(text);
  expect(parseJson('9223372036854775808')).toBe(2 ** 63);
});

test('a duplicate key is reported once with its path, and the last wins', () => {
  const problems = [];
  const value = parseJson('{"a":[{"b":{"x":1},"b":{"y":2},"\\u0062":{"z":3}}]}', (problem) => problems.push(problem));
  expect(value).toEqual({ a: [{ b: { z: 3 } }] });
  expect(problems).toEqual(['duplicate field "a[0].b"']);
});

test.each(['', '{', '{"a":1,}', '[1,]', '01', '1e999', '{} {}', '"a\nb"', '"\\x"', "{'a':1}", '\ufeff{}'])(
  '%j is refused',
  (text) => {
    expect(() => parseJson(text)).toThrow(DecodeError);
  },
);

test('10,000 levels are read and written, and one more is refused', () => {
  const nested = (depth, leaf) => `${'['.repeat(depth)}${leaf}${']'.repeat(depth)}`;
  for (const leaf of ['1', '9007199254740993']) {
    expect(stringifyJson(parseJson(nested(10_000, leaf), () => {}))).toBe(nested(10_000, leaf));
  }
  expect(() => parseJson(nested(10_001, '1'))).toThrow(/max depth/);
  expect(() => parseJson(`[1e2,${nested(10_000, '1')}]`)).toThrow(/max depth/);
});

test('each broken byte, and half of a surrogate pair, becomes a replacement character', () => {
  expect(parseJson(Buffer.from('"x\xe2\x82y\xff\xe2\x82\xac"', 'latin1'))).toBe('x\ufffd\ufffdy\ufffd€');
  expect(parseJson('"\\ud800\\ud83d\\ude00"')).toBe('\ufffd😀');
});

test('__proto__ is an ordinary key', () => {
  expect(Object.keys(parseJson('{"__proto__":{"a":1e2}}'))).toEqual(['__proto__']);
});

test('the exact parser and printer agree with the native ones', () => {
  const numbers = (_key, value) => (typeof value === 'bigint' ? Number(value) : value);
  const agrees = (value, indent) => {
    const text = JSON.stringify(value, null, indent ? 2 : 0);
    expect(printExactly(value, indent)).toBe(text);
    expect(JSON.stringify(parseExactly(text, undefined, undefined), numbers)).toBe(JSON.stringify(value));
  };
  fc.assert(fc.property(fc.jsonValue({ stringUnit: 'grapheme' }), fc.boolean(), agrees), { seed: 1, numRuns: 200 });
});
