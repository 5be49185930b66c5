// Patterns that would hold the event loop for many seconds are cut off.
import { expect, test } from 'vitest';
import { Budget, CompileError, compile, DYN, EvaluationError } from '../../../src/model/cel/index.ts';
import { causes, useServer } from '../../support/server.ts';
import { install, list, object, string } from './definitions.ts';

const api = useServer();
const WIDE = '(a|b)*a(a|b){900}$';
/** Never repeats itself, so that no cache of states helps. */
const letters = (count, from = 0) =>
  Array.from({ length: count }, (_, at) => (Math.sin((from + at) ** 2) > 0 ? 'a' : 'b')).join('');

test('a text that takes too long to match is refused by its path, and the pattern still works', async () => {
  const widgets = await install(api, { spec: object({ text: string({ pattern: WIDE }) }) });
  expect(causes(await widgets.create({ text: letters(1_000_000) }))).toEqual(['spec.text: FieldValueTooLong']);
  expect(causes(await widgets.create({ text: 'b'.repeat(5000) }))).toEqual(['spec.text: FieldValueInvalid']);
  expect((await widgets.create({ text: 'a'.repeat(901) })).status).toBe(201);
});

test('so are many texts that together take too long', async () => {
  const widgets = await install(api, { spec: list(string({ pattern: WIDE })) });
  const reply = await widgets.create(Array.from({ length: 900 }, (_, index) => letters(1000, index * 1000)));
  expect(causes(reply)).toEqual([expect.stringMatching(/^spec\[\d+\]: FieldValueTooLong$/)]);
});

test('a long text for a plain pattern is taken', async () => {
  const widgets = await install(api, { spec: object({ text: string({ pattern: '^[a-z]([-a-z]*[a-z])?$' }) }) });
  expect((await widgets.create({ text: letters(500_000) })).status).toBe(201);
});

test.each([`matches(self, '${WIDE}')`, "self.findAll('[ab]*c|[ab]').size() > 0"])('%s is stopped', (source) => {
  const outcome = compile(source, { variables: { self: DYN } }).evaluate({ self: letters(500_000) }, new Budget());
  expect(outcome).toBeInstanceOf(EvaluationError);
  expect(outcome.message).toContain('ran for more than');
});

test('a pattern that takes too long to compile is refused', () => {
  const source = `'a'.matches(r'(?i)${'[ -\\x{1e000}]'.repeat(5000)}')`;
  expect(() => compile(source, { variables: {} })).toThrow(CompileError);
  expect(() => compile(source, { variables: {} })).toThrow('compiling the pattern ran for more than');
});
