// What unquoted YAML text means to Kubernetes: YAML 1.1, where `yes` is true and `0644` is octal, less dates and base 60.

export type Scalar = null | boolean | number | bigint | string;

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

function readInteger(text: string): number | bigint | undefined {
  const [, sign, digits] = INTEGER.exec(text) ?? [];
  if (digits === undefined) return undefined;
  const magnitude = BigInt(digits.replace(/^0(?=\d)/, '0o'));
  const value = sign === '-' ? -magnitude : magnitude;
  if (Number.isSafeInteger(Number(value))) return Number(value);
  return BigInt.asIntN(64, value) === value ? value : Number(value);
}

export function resolvePlainScalar(text: string): Scalar {
  const word = WORDS.get(text);
  if (word !== undefined) return word;
  if (!NUMBER_START.test(text)) return text;
  if (SMALL_DECIMAL.test(text)) return Number(text);
  const ungrouped = text.startsWith('.') ? text : text.replaceAll('_', '');
  const integer = readInteger(ungrouped);
  if (integer !== undefined) return integer;
  return FLOAT.test(ungrouped) && Number.isFinite(Number(ungrouped)) ? Number(ungrouped) : text;
}
