// Rules and warnings for fields that hold IP addresses, ranges and ports.

import { type Cidr, contains, formatCidr, formatIp, type Ip, networkOf, parseCidr, parseIp } from '../../base/ip.ts';
import { NOT_A_RANGE, NOT_AN_ADDRESS } from '../../base/phrases/names.ts';
import type { Field, Rule } from './field.ts';
import { portName } from './names.ts';
import { between, oneOf, satisfies } from './rules.ts';
import { isStoredText } from './stored-text.ts';

const NOT_AN_IP = `${NOT_AN_ADDRESS}, such as 10.9.8.7 or 2001:db8::7`;
const NOT_A_CIDR = `${NOT_A_RANGE}, such as 10.9.8.0/24 or 2001:db8::/64`;

/** Unspecified, loopback, link-local, and link-local multicast. */
const LOCAL_RANGES = ['0.0.0.0/32', '127.0.0.0/8', '169.254.0.0/16', '224.0.0.0/24', '::/127', 'fe80::/10'];
let localRanges: Cidr[] | undefined;

export const portNumber: Rule<number | bigint> = between(1, 65535);
export const protocol: Rule<string> = oneOf('SCTP', 'TCP', 'UDP');

export const portNumberOrName: Rule<number | string> = (field) =>
  typeof field.value === 'string' ? portName(field.with(field.value)) : portNumber(field.with(field.value));

const isStrict = (field: Field<string>): boolean => field.scope.features.has('StrictIPCIDRValidation') && !isStoredText(field);

/** Spellings that programs read in different ways. Upper case and longer forms of IPv6 are harmless. */
function ambiguityOf(text: string, { family }: Ip): string | undefined {
  if (family === 'IPv4' && text.includes(':')) return 'must not be an IPv4-mapped IPv6 address: write it as IPv4';
  return /(?:^|[./])0\d+(?:[./]|$)/.test(text) ? 'must not have leading 0s, which some programs read as octal' : undefined;
}

/** For the older fields, which take ambiguous spellings with a warning until their gate is on. */
export const ipAddress: Rule<string> = (field) => {
  const ip = parseIp(field.value);
  const flaw = ip ? ambiguityOf(field.value, ip) : NOT_AN_IP;
  if (flaw && (!ip || isStrict(field))) field.invalid(flaw);
};

export const cidr: Rule<string> = (field) => {
  const range = parseCidr(field.value);
  if (!range) return field.invalid(NOT_A_CIDR);
  const hasHostBits = networkOf(range).value !== range.value;
  const flaw = ambiguityOf(field.value, range) ?? (hasHostBits && 'must not have bits set beyond the prefix length');
  if (flaw && isStrict(field)) field.invalid(flaw);
};

export const oneRangePerFamily: Rule<readonly string[]> = satisfies((ranges) => {
  const families = ranges.map((range) => parseCidr(range)?.family);
  return ranges.length < 2 || (ranges.length === 2 && families.includes('IPv4') && families.includes('IPv6'));
}, 'may hold one IPv4 range and one IPv6 range');

export const canonicalIp: Rule<string> = (field) => {
  const ip = parseIp(field.value);
  if (!ip) field.invalid(NOT_AN_IP);
  else if (formatIp(ip) !== field.value) field.invalid(`must be in canonical form ("${formatIp(ip)}")`);
};

function canonicalRange(canonical: (range: Cidr) => Cidr): Rule<string> {
  return (field) => {
    const range = parseCidr(field.value);
    const wanted = range && formatCidr(canonical(range));
    if (wanted !== field.value) field.invalid(wanted ? `must be in canonical form ("${wanted}")` : NOT_A_CIDR);
  };
}

export const canonicalCidr: Rule<string> = canonicalRange(networkOf);

/** An address with the prefix length of its network, such as `10.9.8.7/24`. */
export const interfaceAddress: Rule<string> = canonicalRange((range) => range);

/** For a host name, which an IPv4 address would otherwise pass for. */
export const notAnIp: Rule<string> = satisfies((text) => !parseIp(text), 'must be a DNS name, not an IP address');

/** An address that another machine can reach. */
export const routableIp: Rule<string> = (field) => {
  const ip = parseIp(field.value);
  const known = field.scope.problems.length;
  ipAddress(field);
  if (!ip || field.scope.problems.length > known) return;
  localRanges ??= LOCAL_RANGES.flatMap((text) => parseCidr(text) ?? []);
  const isLinkLocalMulticast = ((ip.value >> 112n) & 0xff0fn) === 0xff02n;
  if (isLinkLocalMulticast || localRanges.some((range) => contains(range, ip)))
    field.invalid('may not be an unspecified, loopback or link-local address');
};

function spellingWarning(path: string, text: string, canonical: string): string {
  return `${path}: write ${JSON.stringify(text)} as "${canonical}", since programs disagree about other spellings`;
}

export function ipWarnings(path: string, text: string | undefined): string[] {
  const ip = parseIp(text ?? '');
  return text && ip && formatIp(ip) !== text ? [spellingWarning(path, text, formatIp(ip))] : [];
}

export function cidrWarnings(path: string, text: string | undefined): string[] {
  const range = parseCidr(text ?? '');
  if (!text || !range) return [];
  const network = networkOf(range);
  const spelling = formatCidr(range) === text ? [] : [spellingWarning(path, text, formatCidr(network))];
  if (network.value === range.value) return spelling;
  const ambiguity = `${path}: ${JSON.stringify(text)} has bits set past its prefix; write "${formatCidr(network)}" if the whole range is meant`;
  return range.family === 'IPv4' ? [ambiguity, ...spelling] : [ambiguity];
}
