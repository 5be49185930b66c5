// Amounts such as `250m`, `1.5Gi` and `12e6`, held exactly as digits × 10^exponent.
import { NOT_A_QUANTITY } from '../../base/phrases/verbs.ts';
import { DecodeError, excerpt } from './decode-error.ts';

/** The family of suffixes that a quantity was written with, and is printed with. */
export type QuantityFormat = 'decimal' | 'binary' | 'exponent';

const SYNTAX = /^([+-]?)(\d*)(?:\.(\d*))?(?:([KMGTPE]i)|[eE]([+-]?\d{1,18})|([numkMGTPE]?))$/;
const DECIMAL_SUFFIXES = ['n', 'u', 'm', '', 'k', 'M', 'G', 'T', 'P', 'E'];
const BINARY_SUFFIXES = ['', 'Ki', 'Mi', 'Gi', 'Ti', 'Pi', 'Ei'];
const NANO = -9;
const MAX_BINARY = 2n ** 63n - 1n;
const MAX_LENGTH = 1000;
/** No number is ever padded with more zeros than this, so `1e999999999` costs as little as `1`. */
const MAX_SHIFT = 2 * MAX_LENGTH;

const powerOfTen = (exponent: number): bigint => 10n ** BigInt(Math.min(exponent, MAX_SHIFT));
const HUGE = powerOfTen(MAX_SHIFT);
const isHuge = (digits: bigint): boolean => (digits < 0n ? -digits : digits) > HUGE;
const signOf = (digits: bigint): number => (digits > 0n ? 1 : digits < 0n ? -1 : 0);

export class Quantity {
  static readonly ZERO: Quantity = new Quantity(0n, 0, 'decimal');

  readonly format: QuantityFormat;
  private readonly digits: bigint;
  private readonly exponent: number;
  private text: string | undefined;

  private constructor(digits: bigint, exponent: number, format: QuantityFormat, text?: string) {
    this.digits = digits;
    this.exponent = digits === 0n ? 0 : exponent;
    this.format = format;
    this.text = text;
  }

  static of(integer: number | bigint, format: QuantityFormat = 'decimal'): Quantity {
    return new Quantity(BigInt(integer), 0, format);
  }

  static parse(text: string): Quantity {
    const quantity = Quantity.tryParse(text);
    if (quantity) return quantity;
    throw new DecodeError(
      `${excerpt(text)} is not a quantity: ${NOT_A_QUANTITY} of a number and a suffix, as in 2, 250m, 1.5Gi or 12e6`,
    );
  }

  /** What is finer than a billionth rounds up, and a binary amount stops at 2^63 - 1. */
  static tryParse(text: string): Quantity | undefined {
    const parts = text !== '' && text.length <= MAX_LENGTH && SYNTAX.exec(text);
    if (!parts) return undefined;
    const [, sign, padded = '', fraction = '', binarySuffix, written, decimalSuffix = ''] = parts;
    const figures = (padded.replace(/^0+/, '') || '0') + fraction;
    const digits = BigInt(sign === '-' ? `-${figures}` : figures);
    if (binarySuffix) return Quantity.binary(digits, fraction.length, BINARY_SUFFIXES.indexOf(binarySuffix), text);

    const scale = written ? Number(BigInt.asIntN(32, BigInt(written))) : DECIMAL_SUFFIXES.indexOf(decimalSuffix) * 3 + NANO;
    const exponent = scale - fraction.length;
    // Kubernetes keeps any spelling whose figures need no shifting, even `+1` and `1.500`.
    const isKept = figures.length <= 18 && exponent % 3 === 0 && !figures.endsWith('000') && !figures.startsWith('0');
    return new Quantity(digits, exponent, written ? 'exponent' : 'decimal', isKept ? text : undefined).roundUp(NANO);
  }

  private static binary(digits: bigint, decimals: number, power: number, text: string): Quantity {
    const isKept = decimals === 0 && digits % 8n !== 0n && `${digits}`.replace('-', '').length + power * 3 <= 14;
    const amount = new Quantity(digits << BigInt(power * 10), -decimals, 'binary', isKept ? text : undefined).roundUp(NANO);
    const limit = Quantity.of(digits < 0n ? -MAX_BINARY : MAX_BINARY, 'binary');
    return amount.compare(limit) === limit.sign() ? limit : amount;
  }

  /** -1, 0 or 1. */
  sign(): number {
    return signOf(this.digits);
  }

  /** -1, 0 or 1, as this is less than, equal to or greater than the other. */
  compare(other: Quantity): number {
    return this.subtract(other).sign();
  }

  /** The sum has this one's format, unless this one is zero. */
  add(other: Quantity): Quantity {
    if (this.digits === 0n) return new Quantity(other.digits, other.exponent, other.format);
    if (other.digits === 0n) return new Quantity(this.digits, this.exponent, this.format);
    const [coarse, fine] = this.exponent > other.exponent ? [this, other] : [other, this];
    const gap = coarse.exponent - fine.exponent;
    // A term that is too small to matter is left out, or a long sum would gain digits without end.
    if (gap > MAX_SHIFT || (gap > 0 && isHuge(coarse.digits))) return new Quantity(coarse.digits, coarse.exponent, this.format);
    return new Quantity(coarse.digits * powerOfTen(gap) + fine.digits, fine.exponent, this.format);
  }

  subtract(other: Quantity): Quantity {
    return this.add(other.negate());
  }

  negate(): Quantity {
    return this.multiply(-1);
  }

  multiply(integer: number | bigint): Quantity {
    return new Quantity(this.digits * BigInt(integer), this.exponent, this.format);
  }

  /** The amount in whole units, rounded away from zero. */
  value(): bigint {
    return this.count(0);
  }

  /** The amount in thousandths, rounded away from zero. */
  milliValue(): bigint {
    return this.count(-3);
  }

  isInteger(): boolean {
    return this.exponent >= 0 || this.digits % powerOfTen(-this.exponent) === 0n;
  }

  /** The nearest floating-point number. */
  toNumber(): number {
    return Number(`${this.digits}e${this.exponent}`);
  }

  roundUpToMilli(): Quantity {
    return this.roundUp(-3);
  }

  /** The text that the API returns: a whole number with the largest suffix of its format that loses nothing. */
  toString(): string {
    this.text ??= this.digits === 0n ? '0' : (this.binaryText() ?? this.decimalText());
    return this.text;
  }

  /** How many of 10^exponent this holds, rounded away from zero. */
  private count(exponent: number): bigint {
    if (this.exponent >= exponent) return this.digits * powerOfTen(this.exponent - exponent);
    const unit = powerOfTen(exponent - this.exponent);
    return this.digits / unit + BigInt(signOf(this.digits % unit));
  }

  private roundUp(exponent: number): Quantity {
    return this.exponent >= exponent ? this : new Quantity(this.count(exponent), exponent, this.format);
  }

  private binaryText(): string | undefined {
    if (this.format !== 'binary' || !this.isInteger() || this.exponent > MAX_LENGTH) return undefined;
    let amount = this.value();
    if (amount > -1024n && amount < 1024n) return undefined;
    let power = 0;
    for (; amount % 1024n === 0n && power < BINARY_SUFFIXES.length - 1; power++) amount /= 1024n;
    return `${amount}${BINARY_SUFFIXES[power]}`;
  }

  private decimalText(): string {
    const figures = this.digits.toString();
    let length = figures.length;
    while (figures[length - 1] === '0') length--;
    const exact = this.exponent + figures.length - length;
    const exponent = Math.floor(exact / 3) * 3;
    const amount = figures.slice(0, length) + '0'.repeat(exact - exponent);
    if (this.format === 'exponent') return exponent === 0 ? amount : `${amount}e${exponent}`;
    // Past `E` there is no suffix, and Kubernetes prints none.
    return amount + (DECIMAL_SUFFIXES[(exponent - NANO) / 3] ?? '');
  }
}

/** A cluster uses few distinct amounts, over and over. */
function remembered<T>(convert: (text: string) => T): (text: string) => T {
  const results = new Map<string, T>();
  return (text) => {
    let result = results.get(text);
    if (result === undefined) {
      result = convert(text);
      if (results.size >= 1000) results.clear();
      results.set(text, result);
    }
    return result;
  };
}

/** As `Quantity.parse`, for the amounts that every pod has. */
export const usualQuantity = remembered(Quantity.parse);

/** The text that the API returns for this one. Throws if it is no quantity. */
export const canonicalQuantity = remembered((text) => Quantity.parse(text).toString());

/** Rounds up to a thousandth, as defaulting does with lists of resources. */
export const roundUpToMilli = remembered((text) => Quantity.parse(text).roundUpToMilli().toString());
