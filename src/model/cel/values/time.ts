// Durations and timestamps, exact to the nanosecond.
import { parseTime } from '../../codec/time.ts';
import { fail } from '../errors.ts';
import { Ordered } from './value.ts';

export const MILLISECOND = 1_000_000n;
export const SECOND = 1000n * MILLISECOND;
export const MINUTE = 60n * SECOND;
export const HOUR = 60n * MINUTE;

export const FIRST_INSTANT = -62_135_596_800n * SECOND;
const END_OF_TIME = 253_402_300_800n * SECOND;
const UNITS = new Map(
  Object.entries({ ns: 1n, us: 1000n, µs: 1000n, μs: 1000n, ms: MILLISECOND, s: SECOND, m: MINUTE, h: HOUR }),
);
const FRACTION_AND_ZONE = /(?:[.,](\d+))?(Z|[+-]\d\d:\d\d)$/;

function floorDivide(dividend: bigint, divisor: bigint): bigint {
  return dividend / divisor - (dividend % divisor < 0n ? 1n : 0n);
}

/** `.5` for half a second; nothing for none. */
function fractionText(nanoseconds: bigint): string {
  return `.${String(nanoseconds).padStart(9, '0')}`.replace(/\.?0*$/, '');
}

abstract class Nanoseconds extends Ordered {
  constructor(readonly nanoseconds: bigint) {
    super();
  }

  compareTo(other: this): number {
    return Number(this.nanoseconds - other.nanoseconds);
  }
}

export class Duration extends Nanoseconds {
  readonly typeName = 'google.protobuf.Duration';

  constructor(nanoseconds: bigint) {
    super(nanoseconds);
    if (BigInt.asIntN(64, nanoseconds) !== nanoseconds) fail('the duration is out of range');
  }

  override toString(): string {
    const length = this.nanoseconds < 0n ? -this.nanoseconds : this.nanoseconds;
    // It is rounded to a double, which JavaScript would print with an exponent below a microsecond.
    const seconds = length < 1000n ? `0${fractionText(length)}` : Number(length / SECOND) + Number(length % SECOND) / 1e9;
    return `${this.nanoseconds < 0n ? '-' : ''}${seconds}s`;
  }
}

export class Timestamp extends Nanoseconds {
  readonly typeName = 'google.protobuf.Timestamp';

  /** `zone` is the offset that it was written with, which only its text shows. */
  constructor(
    nanoseconds: bigint,
    readonly zone = 'Z',
  ) {
    super(nanoseconds);
  }

  /** One that an expression makes must lie in the years 1 to 9999. One that an object holds need not. */
  checked(): this {
    return this.nanoseconds < FIRST_INSTANT || this.nanoseconds >= END_OF_TIME ? fail('the timestamp is out of range') : this;
  }

  get seconds(): bigint {
    return floorDivide(this.nanoseconds, SECOND);
  }

  get milliseconds(): number {
    return Number(floorDivide(this.nanoseconds, MILLISECOND));
  }

  override toString(): string {
    const local = new Date(this.milliseconds + (offsetMs(this.zone) ?? 0)).toISOString().slice(0, 19);
    return `${local}${fractionText(this.nanoseconds - this.seconds * SECOND)}${this.zone}`;
  }
}

/** The size of an offset such as `-05:00`. */
export function offsetMs(zone: string): number | undefined {
  const [, sign, hours, minutes, seconds = 0] = /^([+-]?)(\d{1,2}):(\d\d?)(?::(\d\d))?$/.exec(zone) ?? [];
  if (hours === undefined) return undefined;
  return (sign === '-' ? -1000 : 1000) * (Number(hours) * 3600 + Number(minutes) * 60 + Number(seconds));
}

/** Go's notation, such as `1h30m` or `-1.5s`. */
export function parseDuration(text: string): Duration | undefined {
  const unsigned = text.replace(/^[+-]/, '');
  if (unsigned === '0') return new Duration(0n);
  const term = /0*(\d{0,19})(?:\.(\d*))?([^\d.]+)/y;
  let total = 0n;
  do {
    const [all = '', whole = '', fraction = '', unitName = ''] = term.exec(unsigned) ?? [];
    const unit = UNITS.get(unitName);
    if (!unit || !/\d/.test(all)) return undefined;
    const digits = fraction.slice(0, 18);
    total += BigInt(whole) * unit + (BigInt(digits) * unit) / 10n ** BigInt(digits.length);
  } while (term.lastIndex < unsigned.length);
  const signed = text.startsWith('-') ? -total : total;
  return BigInt.asIntN(64, signed) === signed ? new Duration(signed) : undefined;
}

export function parseTimestamp(text: string): Timestamp | undefined {
  const milliseconds = parseTime(text.replace(/[.,]\d+(?=[Z+-])/, ''));
  if (milliseconds === undefined) return undefined;
  const [, fraction = '', zone = 'Z'] = FRACTION_AND_ZONE.exec(text) ?? [];
  const nanoseconds = BigInt(milliseconds) * MILLISECOND + BigInt(fraction.slice(0, 9).padEnd(9, '0'));
  return new Timestamp(nanoseconds, offsetMs(zone) ? zone : 'Z');
}
