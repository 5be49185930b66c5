// Regular expressions.
import type { Meter } from '../meter.ts';
import { compilePattern } from '../regex.ts';
import { BOOL, INT, listOf, STRING } from '../types.ts';
import { ValueList } from '../values/collections.ts';
import type { Int } from '../values/value.ts';
import { func, method, type Overload, scan, type Traits } from './overload.ts';

/** As in Go, an empty match straight after another match does not count. */
function findAll(text: string, pattern: string, limit: Int, meter: Meter): string[] {
  // Each search may read to the end of the text.
  const searches = limit === 1 ? 1 : text.length;
  return compilePattern(pattern, meter).search(text.length * searches, meter, (program) => {
    const matcher = program.matcher(text);
    const found: string[] = [];
    for (let end = -1; found.length !== limit && matcher.find(); end = matcher.end()) {
      meter.step();
      if (matcher.end() !== end) found.push(matcher.group() ?? '');
    }
    return found;
  });
}

const matches = (text: string, pattern: string, meter: Meter): boolean => compilePattern(pattern, meter).test(text, meter);

const checkLiterals: Traits['checkLiterals'] = ([, pattern], _typeOf, meter) => {
  if (pattern?.kind === 'literal' && typeof pattern.value === 'string') compilePattern(pattern.value, meter);
};
const MATCHES: Traits = { cost: (text, pattern) => scan(text + 1) * Math.ceil(pattern / 4), checkLiterals };
const FINDS: Traits = { ...MATCHES, maxSize: ({ size }) => size };

export const patterns: Overload[] = [
  method('matches', [STRING, STRING], BOOL, matches, MATCHES),
  func('matches', [STRING, STRING], BOOL, matches, { checkLiterals }),
  method('find', [STRING, STRING], STRING, (text, pattern, meter) => findAll(text, pattern, 1, meter)[0] ?? '', FINDS),
  method(
    'findAll',
    [STRING, STRING],
    listOf(STRING),
    (text, pattern, meter) => new ValueList(findAll(text, pattern, -1, meter)),
    FINDS,
  ),
  method('findAll', [STRING, STRING, INT], listOf(STRING), (...args) => new ValueList(findAll(...args)), FINDS),
];
