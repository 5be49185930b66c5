import { compareText } from '../../../base/json.ts';
import { BOOL, INT, namedType, STRING } from '../types.ts';
import { Ordered, toInt } from '../values/value.ts';
import { comparisons } from './comparisons.ts';
import { cannotRead } from './conversions.ts';
import { func, method, type Overload, SCANS, since } from './overload.ts';

const SEMVER = namedType<Version>('kubernetes.Semver');
const SHAPE = /^(\d+)\.(\d+)\.(\d+)(?:-([\da-z.-]+))?(?:\+([\da-z.-]+))?$/i;

const isNumeric = (part: string): boolean => /^\d+$/.test(part);
const isValidPart = (part: string): boolean =>
  isNumeric(part) ? /^(0|[1-9]\d{0,19})$/.test(part) && BigInt(part) < 2n ** 64n : part !== '';

/** Numbers come before words. */
function compareParts(left: string, right: string): number {
  if (isNumeric(left) !== isNumeric(right)) return isNumeric(left) ? -1 : 1;
  return (isNumeric(left) && left.length - right.length) || compareText(left, right);
}

function compareSequences(left: readonly string[], right: readonly string[]): number {
  const orders = left.slice(0, right.length).map((part, index) => compareParts(part, right[index] ?? ''));
  return orders.find((order) => order !== 0) ?? left.length - right.length;
}

class Version extends Ordered {
  readonly typeName: string = SEMVER.name;

  constructor(
    readonly numbers: readonly string[],
    readonly preRelease: readonly string[],
  ) {
    super();
  }

  compareTo(other: this): number {
    const byBeingFinal = Number(this.preRelease.length === 0) - Number(other.preRelease.length === 0);
    return compareSequences(this.numbers, other.numbers) || byBeingFinal || compareSequences(this.preRelease, other.preRelease);
  }
}

/** Drops a leading `v` and leading zeros, and adds a missing minor or patch number. */
function normalize(text: string): string {
  const [major = '', minor = '0', ...rest] = text.replace(/^v/, '').split('.');
  return [major, minor, rest.length > 0 ? rest.join('.') : '0'].map((part) => part.replace(/^0+(?=\d)/, '')).join('.');
}

export function parseVersion(text: string, isLenient = false): Version | undefined {
  const match = SHAPE.exec(isLenient ? normalize(text) : text);
  if (!match || match[5]?.split('.').includes('')) return undefined;
  const version = new Version(match.slice(1, 4), match[4]?.split('.') ?? []);
  return [...version.numbers, ...version.preRelease].every(isValidPart) ? version : undefined;
}

const toVersion = (text: string, isLenient = false): Version =>
  parseVersion(text, isLenient) ?? cannotRead(text, 'a semantic version');

export const semver: Overload[] = since(33, [
  func('semver', [STRING], SEMVER, (text) => toVersion(text), SCANS),
  func('semver', [STRING, BOOL], SEMVER, toVersion, SCANS),
  func('isSemver', [STRING], BOOL, (text) => parseVersion(text) !== undefined, SCANS),
  func('isSemver', [STRING, BOOL], BOOL, (text, isLenient) => parseVersion(text, isLenient) !== undefined, SCANS),
  ...['major', 'minor', 'patch'].map((name, index) =>
    method(name, [SEMVER], INT, ({ numbers }) => toInt(BigInt(numbers[index] ?? 0))),
  ),
  ...comparisons(SEMVER),
]);
