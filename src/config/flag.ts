// What a flag is: its type, default, help, and how its text is read. The syntax is that of Go's pflag.
import { isIP } from 'node:net';
import { parseDuration } from '../base/go-duration.ts';

export interface Flag<T> {
  /** The word that stands for the value in help; empty for a switch. */
  readonly type: string;
  readonly default: T;
  readonly help: string;
  /** Reads one occurrence. `earlier` is what previous occurrences gave. Throws an Error that says what is valid. */
  parse(text: string, earlier: T | undefined): T;
  /** Says what is wrong with a value, whether it came from text or from the library's options. */
  problem?(value: T): string | undefined;
  /** Set when any value but the default has no effect: why that is harmless. */
  readonly note?: string;
  /** Set when any value but the default stops the server from starting: why. */
  readonly refusal?: string;
}

type Pairs = Readonly<Record<string, string>>;

const TRUE = ['1', 't', 'T', 'true', 'TRUE', 'True'];
const FALSE = ['0', 'f', 'F', 'false', 'FALSE', 'False'];

export function parseBoolean(text: string): boolean {
  if (!TRUE.includes(text) && !FALSE.includes(text)) throw new Error('must be true or false');
  return TRUE.includes(text);
}

/** Splits at commas. As in CSV, an item in double quotes may hold commas. */
function splitList(text: string): string[] {
  if (text === '') return [];
  const items = [...`${text},`.matchAll(/(?:"((?:[^"]|"")*)"|([^",]*)),/gy)];
  if (items.map(([whole]) => whole).join('') !== `${text},`) throw new Error('a double quote must enclose a whole item');
  return items.map(([, quoted, bare]) => quoted?.replaceAll('""', '"') ?? bare ?? '');
}

function splitPair(text: string): [string, string] {
  const [key = '', ...value] = text.split('=');
  return [key.trim(), value.join('=').trim()];
}

function number(type: string, syntax: RegExp, wanted: string, fallback: number, help: string): Flag<number> {
  function parse(text: string): number {
    if (!syntax.test(text)) throw new Error(`must be ${wanted}`);
    return Number(text);
  }
  return { type, default: fallback, help, parse };
}

export const toggle = (fallback: boolean, help: string): Flag<boolean> => ({
  type: '',
  default: fallback,
  help,
  parse: parseBoolean,
});

export const text = (fallback: string, help: string): Flag<string> => ({
  type: 'string',
  default: fallback,
  help,
  parse: (given) => given,
});

export const path = (help: string): Flag<string> => ({ ...text('', help), type: 'path' });

export function choice(fallback: string, choices: readonly string[], help: string): Flag<string> {
  const problem = (value: string): string | undefined =>
    choices.includes(value) ? undefined : `must be one of ${choices.join(', ')}`;
  return { ...text(fallback, `${help} One of: ${choices.join(', ')}.`), problem };
}

export function address(fallback: string, help: string): Flag<string> {
  return {
    ...text(fallback, help),
    type: 'ip',
    problem: (value) => (isIP(value) ? undefined : 'must be an IPv4 or IPv6 address'),
  };
}

export function integer(fallback: number, help: string, most = Number.MAX_SAFE_INTEGER): Flag<number> {
  const wanted =
    most === Number.MAX_SAFE_INTEGER ? 'must be a whole number, 0 or more' : `must be a whole number from 0 to ${most}`;
  const problem = (value: number): string | undefined =>
    Number.isInteger(value) && value >= 0 && value <= most ? undefined : wanted;
  return { ...number('int', /^[+-]?\d+$/, 'a whole number', fallback, help), problem };
}

export function decimal(fallback: number, help: string, most = Number.POSITIVE_INFINITY): Flag<number> {
  const problem = (value: number): string | undefined => (value >= 0 && value <= most ? undefined : `must be from 0 to ${most}`);
  return { ...number('float', /^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$/i, 'a number', fallback, help), problem };
}

/** The value is in milliseconds. */
export function duration(fallback: string, help: string): Flag<number> {
  function parse(given: string): number {
    const milliseconds = parseDuration(given);
    if (milliseconds === undefined) throw new Error('must be a duration with a unit, such as 90s or 1h30m');
    return milliseconds;
  }
  return {
    type: 'duration',
    default: parse(fallback),
    help,
    parse,
    problem: (value) => (value >= 0 ? undefined : 'must not be negative'),
  };
}

/** Comma-separated, and may be repeated. */
export function list(fallback: readonly string[], help: string): Flag<readonly string[]> {
  return { type: 'strings', default: fallback, help, parse: (given, earlier = []) => [...earlier, ...splitList(given)] };
}

/** One item for each occurrence; commas are kept. */
export function repeated(help: string): Flag<readonly string[]> {
  return {
    type: 'stringArray',
    default: [],
    help: `${help} May be repeated.`,
    parse: (given, earlier = []) => [...earlier, given],
  };
}

/** `a=1,b=2`, and may be repeated. `split` finds the pairs of one occurrence. */
export function pairs(help: string, split = (given: string): string[] => given.split(',')): Flag<Pairs> {
  function parse(given: string, earlier: Pairs | undefined): Pairs {
    return { ...earlier, ...Object.fromEntries(split(given).filter(Boolean).map(splitPair)) };
  }
  return { type: 'key=value', default: {}, help, parse };
}

export const withoutEffect = <T>(flag: Flag<T>, note: string): Flag<T> => ({ ...flag, note });
export const refused = <T>(flag: Flag<T>, refusal: string): Flag<T> => ({ ...flag, refusal });
