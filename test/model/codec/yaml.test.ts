import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { parseYaml, parseYamlDocuments, stringifyYaml } from '../../../src/model/codec/yaml.ts';

const refusal = (phrase) => expect.objectContaining({ code: 400, message: expect.stringContaining(phrase) });

describe('reading', () => {
  test.each([
    ['yes', true],
    ['Off', false],
    ['yEs', 'yEs'],
    ['"no"', 'no'],
    ['!!str on', 'on'],
    ['~', null],
    ['0644', 420],
    ['0o17', 15],
    ['-0x1F', -31],
    ['0b101', 5],
    ['1_000', 1000],
    ['089', 89],
    ['1e3', 1000],
    ['9007199254740993', 9007199254740993n],
    ['12:30', '12:30'],
    ['2001-02-03', '2001-02-03'],
    ['1.2.3', '1.2.3'],
    ['!!binary aGk=', 'hi'],
    ['1e18', 1000000000000000000n],
    ['[2001:db8::]', ['2001:db8::']],
    ['{b:1, c:}', { 'b:1': null, 'c:': null }],
    ['[b: 1, -]', [{ b: 1 }, '-']],
    ['"x"#note', 'x'],
    ['x\u0085  z', 'x z'],
    ['|\n  no final break', 'no final break'],
    ['|+\n  x\n\n  ', 'x\n\n'],
    ['>\n  x\n  z\n\n   w\n', 'x z\n\n w\n'],
    ['{1e6: x, 0.00001: x, .inf: x}', { '1e+06': 'x', '1e-05': 'x', '.inf': 'x' }],
  ])('%s is read as Kubernetes reads it', (text, value) => {
    expect(parseYaml(`a: ${text}`)).toEqual({ a: value });
  });

  test('keys become text, and __proto__ is an ordinary one', () => {
    const value = parseYaml('on: a\n0x10: b\n1.50: c\n__proto__: {d: e}');
    expect(Object.keys(value).sort()).toEqual(['1.5', '16', '__proto__', 'true']);
  });

  test('aliases are copies, and the first of several merged mappings wins', () => {
    const value = parseYaml('a: &a {x: 1}\nb: *a\nc: {<<: [*a, {x: 2, z: 2}], own: 3}');
    expect(value).toEqual({ a: { x: 1 }, b: { x: 1 }, c: { x: 1, z: 2, own: 3 } });
    expect(value.b).not.toBe(value.a);
  });

  test.each(['a: 1\nb: {}\na: 2', '{"a": 1,\n"b": {},\n"a": 2}'])('a repeated key is reported, and the last wins: %j', (text) => {
    const reports = [];
    expect(parseYaml(Buffer.from(text), (problem) => reports.push(problem))).toEqual({ a: 2, b: {} });
    expect(reports).toEqual(['line 3: key "a" already set in map']);
  });

  test('CRLF, byte-order marks and UTF-16 make no difference', () => {
    const text = '\ufeff# note\r\n---\r\na: |\r\n  x\r\n  y\r\n';
    for (const input of [text, Buffer.from(text), Buffer.from(text, 'utf16le')])
      expect(parseYaml(input)).toEqual({ a: 'x\ny\n' });
  });

  test('brackets and quotes may close at any indentation', () => {
    expect(parseYaml('a:\n  b: [\n    1,\n  ]\n  c: "x\ny"\n')).toEqual({ a: { b: [1], c: 'x y' } });
  });

  test('only the first document is read, unless all are asked for', () => {
    expect(parseYaml('a: 1\n---\n{{{')).toEqual({ a: 1 });
    expect(parseYaml('# nothing')).toBeNull();
    expect(parseYamlDocuments('---\na: 1\n---\n---\nb: 2')).toEqual([{ a: 1 }, { b: 2 }]);
  });

  test('what follows a complete value is ignored in a request, and refused in a file', () => {
    for (const text of ['  a: 1\nb: 2\n', '{a: 1}\nb', 'a: 1\n...\nb: 2']) {
      expect(parseYaml(text)).toEqual({ a: 1 });
      expect(() => parseYamlDocuments(text)).toThrow(refusal('line 2: kubectl would ignore the rest'));
    }
  });

  test('a file is cut as kubectl cuts it, and its last line gets a line break', () => {
    expect(parseYamlDocuments('a: 1\n...\n--- # next\nb: |\n  x')).toEqual([{ a: 1 }, { b: 'x\n' }]);
    expect(() => parseYamlDocuments('a: 1\n--- b: 2')).toThrow(refusal('line 2: kubectl allows only a comment'));
    expect(() => parseYamlDocuments('a: 1\n---\nb: 2\nc: [')).toThrow(refusal('line 5'));
  });

  const levels = Array.from(
    { length: 9 },
    (_, level) => `l${level}: &l${level} [${Array(9).fill(level ? `*l${level - 1}` : 'x')}]`,
  );
  test.each([
    ['a: [', 'line 1'],
    ['a: *nowhere', '*nowhere'],
    ['a: &a [*a]', '*a'],
    ['a: .inf', 'quote it'],
    ['[a]: b', 'a key must be'],
    ['a: !!int x', '!!int'],
    [levels.join('\n'), 'aliases expand'],
    [`a: ${'['.repeat(100_000)}`, 'nests more than 1000'],
    ['- '.repeat(100_000), 'nests more than 1000'],
    ['a: [0.0.0.0/0, ::/0]', 'quote text'],
    ['a: [http://example.com/?q=1]', 'quote text'],
    ['a: 1\n\t\nb: 2', 'a tab cannot indent'],
    ['a:\n-\tx', 'a tab cannot indent'],
    ['a: |\n  \tx', 'a tab cannot indent'],
    ['a: &x.y 1', 'the name after &'],
    ['a: 1 # \u0007', 'control characters'],
    ['18446744073709551615: v', 'too large'],
    ['%YAML 1.2\n---\na: 1', '%YAML 1.1'],
    ['a: !!binary a', 'base64'],
    [`${'{<<: '.repeat(900)}{${Array.from({ length: 500 }, (_, key) => `k${key}`)}}${'}'.repeat(900)}`, 'merges more than'],
    ['{"a":1}\n\t', 'a tab cannot indent'],
    ['a: b: c', 'line 1: mapping values are not allowed'],
    ['a: 1\nb\nc: 2', "line 2: could not find expected ':'"],
    [`${'k'.repeat(1025)}: 1`, 'mapping values are not allowed'],
    [Buffer.from('a: é', 'latin1'), 'Windows-1252'],
    ['{"a":"b\\/c"}', 'unknown escape'],
    ['{"a":"\\ud83d\\udea2"}', 'not a character'],
    ['{"a":"\u007f"}', 'control characters'],
    ['{"a"\n:1}', 'did not find expected'],
  ])('bad input %# is refused with its cause', (text, phrase) => {
    expect(() => parseYaml(text)).toThrow(refusal(phrase));
  });

  test('the deepest nesting that is allowed fits the call stack', () => {
    const json = `${'{"a":'.repeat(1000)}1${'}'.repeat(1000)}`;
    expect(JSON.stringify(parseYaml(`${'{a: '.repeat(1000)}1${'}'.repeat(1000)}`))).toBe(json);
  });
});

describe('writing', () => {
  test('keys are sorted, lists are not indented, and text is quoted only when it must be', () => {
    const value = {
      b10: ['yes', '0644', '- a', 'plain text', 'two\nlines\n'],
      b2: { on: 1n, gone: undefined },
      a: [{ x: {}, y: [] }],
    };
    const lines = ['a:', '- x: {}', '  "y": []', 'b2:', '  "on": 1', 'b10:', '- "yes"', '- "0644"', "- '- a'", '- plain text'];
    expect(stringifyYaml(value)).toBe(`${lines.join('\n')}\n- |\n  two\n  lines\n`);
  });

  test('long text is folded past column 80', () => {
    expect(stringifyYaml({ a: `${'a '.repeat(41)}b` })).toBe(`a: ${'a '.repeat(39)}a\n  a b\n`);
  });

  test('whatever is written reads back the same', () => {
    const unit = fc.constantFrom(...' \n\t:#-"\'\\a1.é😀\u0085\u2028', 'no', '<<', '---', ' word ', 'x'.repeat(70));
    const text = fc.string({ unit });
    const { value } = fc.letrec((tie) => ({
      value: fc.oneof({ maxDepth: 3 }, text, fc.integer(), fc.boolean(), fc.constant(null), fc.array(tie('value')), tie('map')),
      map: fc.dictionary(text, tie('value'), { noNullPrototype: true }),
    }));
    const roundTrip = fc.property(value, (a) => void expect(parseYaml(stringifyYaml({ a }))).toEqual({ a }));
    fc.assert(roundTrip, { seed: 1, numRuns: 500 });
  });
});
