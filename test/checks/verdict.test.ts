import { expect, test } from 'vitest';
import { judge } from '../../checks/verdict.ts';

const END = 'parity: 1/2 cases match (50.0%)';
const differing = ['1/2 ../cases/a.mjs', '  x one case', '      status: reference 200, product 500', END];
const unstarted = ['0/2 ../cases/a.mjs: the product did not become ready', 'its log', END];
const listed = { 'cases/a.mjs': { why: 'a reason', cases: ['one case'] } };
const whole = { 'cases/a.mjs': { why: 'a reason' } };

test('a run passes when it differs exactly where the list says', () => {
  expect(judge(['2/2 a.mjs', END], {})).toEqual([]);
  expect(judge(differing, listed)).toEqual([]);
  expect(judge(unstarted, whole)).toEqual([]);
});

test.each([
  ['a case that is not listed', differing, {}, /new difference in .*one case/],
  ['a case that is listed for another file', differing, { 'other/a.mjs': listed['cases/a.mjs'] }, /new difference/],
  ['a listed case that matches', ['2/2 ../cases/a.mjs', END], listed, /no longer differs/],
  ['a file that does not run', unstarted, listed, /did not run/],
  ['a listed file that runs', differing, whole, /runs now/],
  ['a difference without a name', ['1/2 a.mjs', END], {}, /1 cases differ, but 0/],
  ['a run that stops early', ['2/2 a.mjs'], {}, /did not finish/],
])('a run fails on %s', (_what, lines, known, complaint) => {
  expect(judge(lines, known).join('\n')).toMatch(complaint);
});
