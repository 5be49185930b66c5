// What unquoted YAML text means to Kubernetes: YAML 1.1, where `yes` is true and `0644` is octal, less dates and base 60.

export type Scalar = null | boolean | number | bigint | string | Fraction;

function spellings(words: string, value: Scalar): [string, Scalar][] {
  return words.split(' ').map((word) => [word, value]);
}

const WORDS = new Map<string, Scalar>([
  ['', null],
  ...spellings('~ null Null NULL', null),
  ...spellings('y Y yes Yes YES true True TRUE on On ON', true),
  ...spellings('n N no No NO false False FALSE off Off OFF', false),
  ...spellings('.nan .NaN .NAN', Number.NaN),
  ...spellings('.inf .Inf .INF +.inf +.Inf +.INF', Number.POSITIVE_INFINITY),
  ...spellings('-.inf -.Inf -.INF', Number.NEGATIVE_INFINITY),
]);

const NUMBER_START = /^[-+.\d]/;
const SMALL_DECIMAL = /^(0|[1-9]\d{0,14})$/;
const INTEGER = /^([-+]?)(0x[\da-f]{1,32}|0o?[0-7]{1,32}|0b[01]{1,80}|0|[1-9]\d{0,19})$/i;
const FLOAT = /^[-+]?(\.\d+|\d+(\.\d*)?)(e[-+]?\d+)?$/i;

/** An integer has 64 bits, and one with no sign may use them all. */
function readInteger(text: string): number | bigint | undefined {
  const [, sign, digits] = INTEGER.exec(text.replace(/^0b([-+])/, '$10b')) ?? [];
  if (digits === undefined) return undefined;
  const magnitude = BigInt(digits.replace(/^0(?=\d)/, '0o'));
  const value = sign === '-' ? -magnitude : magnitude;
  if (Number.isSafeInteger(Number(value))) return Number(value);
  return (sign ? BigInt.asIntN(64, value) : BigInt.asUintN(64, value)) === value ? value : undefined;
}

/** A number that is written as a fraction, or is too large for an integer, even if its value is whole. */
export class Fraction {
  readonly value: number;

  constructor(value: number) {
    this.value = value;
  }
}

export function resolvePlainScalar(text: string): Scalar {
  const word = WORDS.get(text);
  if (word !== undefined) return typeof word === 'number' ? new Fraction(word) : word;
  if (!NUMBER_START.test(text)) return text;
  if (SMALL_DECIMAL.test(text)) return Number(text);
  const ungrouped = text.startsWith('.') ? text.replace(/(?<=\d)_(?=\d)/g, '') : text.replaceAll('_', '');
  const integer = readInteger(ungrouped);
  if (integer !== undefined) return integer;
  return FLOAT.test(ungrouped) && Number.isFinite(Number(ungrouped)) ? new Fraction(Number(ungrouped)) : text;
}

/** YAML is turned into JSON text before it is decoded, so a whole fraction such as `1.0` or `1e18` becomes an integer. */
export function toJson(scalar: Scalar): Exclude<Scalar, Fraction> {
  const value = scalar instanceof Fraction ? scalar.value : scalar;
  if (typeof value === 'number' && Number.isSafeInteger(value)) return value + 0;
  if (typeof value === 'bigint') return BigInt.asIntN(64, value) === value ? value : Number(value);
  return typeof value === 'number' && Number.isInteger(value) && Math.abs(value) < 2 ** 63 ? BigInt(String(value)) : value;
}

/** A key that is a fraction is named by the shortest text that gives the same 32-bit float, as Go prints it. */
export function nameOfFraction({ value }: Fraction): string {
  const narrow = Math.fround(value);
  if (!Number.isFinite(narrow)) return Number.isNaN(narrow) ? '.nan' : narrow > 0 ? '.inf' : '-.inf';
  let digits = 0;
  while (Math.fround(Number(narrow.toExponential(digits))) !== narrow) digits++;
  const text = narrow.toExponential(digits);
  const exponent = Number(text.slice(text.indexOf('e') + 1));
  if (exponent < -4 || exponent >= 6) return text.replace(/e([-+])(\d)$/, 'e$10$2');
  return Object.is(narrow, -0) ? '-0' : String(Number(text));
}
