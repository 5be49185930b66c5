// Label and field selectors: their text, their object form, and matching.

import { badRequest } from '../base/errors.ts';
import { compareText, getMember } from '../base/json.ts';
import type { LabelSelector } from './schema/types/meta-v1.ts';
import { isLabelValue, isQualifiedName } from './validation/names.ts';

export type Labels = Readonly<Record<string, string>>;

export interface Requirement {
  readonly key: string;
  readonly operator: 'In' | 'NotIn' | 'Exists' | 'DoesNotExist' | 'Gt' | 'Lt';
  readonly values: ReadonlySet<string>;
}

export interface FieldRequirement {
  readonly field: string;
  readonly value: string;
  readonly isEqual: boolean;
}

const TOKEN = /==|!=|[=!(),<>]|[^=!(),<> \t\r\n]+/g;
const SYMBOL = /^[=!(),<>]/;
const INTEGER = /^[+-]?\d{1,19}$/;
const NO_VALUES: ReadonlySet<string> = new Set();
const OPERATORS = new Map<string | undefined, Requirement['operator']>([
  ['=', 'In'],
  ['==', 'In'],
  ['in', 'In'],
  ['!=', 'NotIn'],
  ['notin', 'NotIn'],
  ['>', 'Gt'],
  ['<', 'Lt'],
]);

/** Throws a 400 for malformed text. */
export function parseLabelSelector(text: string): Requirement[] {
  const tokens = text.match(TOKEN) ?? [];
  let at = 0;

  function fail(expected: string, found = tokens[at]): never {
    throw badRequest(`unable to parse requirement: found '${found ?? ''}', expected: ${expected}`);
  }
  function accept(symbol: string): boolean {
    const isThere = tokens[at] === symbol;
    if (isThere) at++;
    return isThere;
  }
  /** The next token when it is a word, or else the empty word. */
  function word(): string {
    const token = tokens[at];
    if (token === undefined || SYMBOL.test(token)) return '';
    at++;
    return token;
  }
  function value(): string {
    const found = word();
    return isLabelValue(found) ? found : fail('a label value of at most 63 letters, digits, "-", "_" and "."', found);
  }
  function valueList(): string[] {
    if (!accept('(')) fail("'('");
    const values = [value()];
    while (accept(',')) values.push(value());
    return accept(')') ? values : fail("',' or ')'");
  }
  function requirement(): Requirement {
    const isNegated = accept('!');
    const key = word();
    if (!isQualifiedName(key)) fail('a label key such as app or example.com/tier', key || tokens[at]);
    if (isNegated || at === tokens.length || tokens[at] === ',') {
      return { key, operator: isNegated ? 'DoesNotExist' : 'Exists', values: NO_VALUES };
    }
    const operator = OPERATORS.get(tokens[at]) ?? fail('in, notin, =, ==, !=, > or <');
    const values = tokens[at++]?.endsWith('in') ? valueList() : [value()];
    if ((operator === 'Gt' || operator === 'Lt') && !INTEGER.test(values.join())) fail('an integer', values.join());
    return { key, operator, values: new Set(values) };
  }

  if (tokens.length === 0) return [];
  const requirements = [requirement()];
  while (accept(',')) requirements.push(requirement());
  return at === tokens.length ? requirements : fail("',' or the end");
}

function meets({ key, operator, values }: Requirement, labels: Labels | undefined): boolean {
  const value = getMember(labels, key);
  if (value === undefined) return operator === 'NotIn' || operator === 'DoesNotExist';
  if (operator === 'In' || operator === 'NotIn') return values.has(value) === (operator === 'In');
  if (operator === 'Gt' || operator === 'Lt') {
    const [bound = ''] = values;
    if (!INTEGER.test(value) || !INTEGER.test(bound)) return false;
    return operator === 'Gt' ? BigInt(value) > BigInt(bound) : BigInt(value) < BigInt(bound);
  }
  return operator === 'Exists';
}

export function matchesLabels(requirements: readonly Requirement[], labels: Labels | undefined): boolean {
  for (const requirement of requirements) if (!meets(requirement, labels)) return false;
  return true;
}

export function requirementsOf({ matchLabels = {}, matchExpressions = [] }: LabelSelector): Requirement[] {
  return [
    ...Object.entries(matchLabels).map(([key, value]): Requirement => ({ key, operator: 'In', values: new Set([value]) })),
    ...matchExpressions.map(({ key, operator, values }) => ({ key, operator, values: new Set(values) }) as Requirement),
  ];
}

/** An absent selector selects nothing, and an empty one everything. */
export function selects(selector: LabelSelector | undefined | null, labels: Labels | undefined): boolean {
  return selector != null && matchesLabels(requirementsOf(selector), labels);
}

/** The text form, ordered by key. */
export function formatSelector({ matchLabels = {}, matchExpressions = [] }: LabelSelector): string {
  const terms = Object.entries(matchLabels).map(([key, value]) => ({ key, text: `${key}=${value}` }));
  for (const { key, operator, values = [] } of matchExpressions) {
    if (operator === 'Exists' || operator === 'DoesNotExist') terms.push({ key, text: operator === 'Exists' ? key : `!${key}` });
    else terms.push({ key, text: `${key} ${operator.toLowerCase()} (${values.toSorted(compareText).join()})` });
  }
  return terms
    .sort((left, right) => compareText(left.key, right.key))
    .map(({ text }) => text)
    .join();
}

function splitAtBareCommas(text: string): string[] {
  const terms: string[] = [];
  let start = 0;
  for (let at = 0; at < text.length; at++) {
    if (text[at] === '\\') at++;
    else if (text[at] === ',') {
      terms.push(text.slice(start, at));
      start = at + 1;
    }
  }
  return [...terms, text.slice(start)];
}

function parseFieldTerm(term: string): FieldRequirement {
  const operator = /!=|==|=/.exec(term);
  if (!operator) throw badRequest(`invalid selector: '${term}' is not of the form field=value or field!=value`);
  const value = term.slice(operator.index + operator[0].length).replace(/\\.?|=/gs, (special) => {
    if (/^\\[\\,=]$/.test(special)) return special.slice(1);
    throw badRequest(`invalid field selector: in '${term}', write "\\", "," and "=" with a backslash before them`);
  });
  return { field: term.slice(0, operator.index), value, isEqual: operator[0] !== '!=' };
}

/** Throws a 400 for malformed text. */
export function parseFieldSelector(text: string): FieldRequirement[] {
  return splitAtBareCommas(text).filter(Boolean).map(parseFieldTerm);
}
