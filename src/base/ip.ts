// IP addresses and ranges, read as the API's older fields read them: leading zeros are decimal, and an IPv4-mapped
// address is IPv4. To be strict, compare the formatted result with the text.

export type IpFamily = 'IPv4' | 'IPv6';

export interface Ip {
  readonly family: IpFamily;
  readonly value: bigint;
}

/** The address is as it was written, and may have bits set past the prefix. */
export interface Cidr extends Ip {
  readonly prefixLength: number;
}

const IPV4 = /^(\d+)\.(\d+)\.(\d+)\.(\d+)$/;
const HEX_GROUP = /^[0-9a-f]+$/i;
const MAPPED_PREFIX = 0xffffn;
const MAPPED_PREFIX_LENGTH = 96;

const bitsOf = (family: IpFamily): number => (family === 'IPv4' ? 32 : 128);

function parseIpv4(text: string): number | undefined {
  const octets = IPV4.exec(text)?.slice(1).map(Number);
  return octets?.every((octet) => octet <= 255) ? octets.reduce((value, octet) => value * 256 + octet) : undefined;
}

/** The 16-bit groups on one side of `::`, with NaN for a bad one. */
function parseGroups(text: string, mayEndInIpv4: boolean): number[] {
  const parts = text === '' ? [] : text.split(':', 9);
  return parts.flatMap((part, position) => {
    const embedded = mayEndInIpv4 && position === parts.length - 1 ? parseIpv4(part) : undefined;
    if (embedded !== undefined) return [embedded >>> 16, embedded & 0xffff];
    return [HEX_GROUP.test(part) ? Number.parseInt(part, 16) : Number.NaN];
  });
}

function parseIpv6(text: string): bigint | undefined {
  const [before = '', after, extra] = text.split('::', 3);
  const head = parseGroups(before, after === undefined);
  const tail = parseGroups(after ?? '', true);
  const missing = 8 - head.length - tail.length;
  if (extra !== undefined || (after === undefined ? missing !== 0 : missing < 1)) return undefined;
  const groups = [...head, ...new Array<number>(missing).fill(0), ...tail];
  if (!groups.every((group) => group <= 0xffff)) return undefined;
  return groups.reduce((value, group) => (value << 16n) | BigInt(group), 0n);
}

export function parseIp(text: string): Ip | undefined {
  const short = parseIpv4(text);
  if (short !== undefined) return { family: 'IPv4', value: BigInt(short) };
  const value = parseIpv6(text);
  if (value === undefined) return undefined;
  return value >> 32n === MAPPED_PREFIX ? { family: 'IPv4', value: BigInt.asUintN(32, value) } : { family: 'IPv6', value };
}

export function parseCidr(text: string): Cidr | undefined {
  const [, address = '', digits] = /^([^/]*)\/(\d+)$/.exec(text) ?? [];
  const ip = parseIp(address);
  const prefixLength = Number(digits);
  const isWrittenAsIpv6 = address.includes(':');
  if (!ip || prefixLength > (isWrittenAsIpv6 ? 128 : 32)) return undefined;
  if (ip.family === 'IPv6' || !isWrittenAsIpv6) return { ...ip, prefixLength };
  if (prefixLength >= MAPPED_PREFIX_LENGTH) return { ...ip, prefixLength: prefixLength - MAPPED_PREFIX_LENGTH };
  return { family: 'IPv6', value: (MAPPED_PREFIX << 32n) | ip.value, prefixLength };
}

/** The canonical text, which for IPv6 is that of RFC 5952. */
export function formatIp({ family, value }: Ip): string {
  if (family === 'IPv4') return [24, 16, 8, 0].map((shift) => (Number(value) >>> shift) & 255).join('.');
  const groups = value.toString(16).padStart(32, '0').match(/.{4}/g) ?? [];
  return new URL(`http://[${groups.join(':')}]`).hostname.slice(1, -1);
}

export const formatCidr = (cidr: Cidr): string => `${formatIp(cidr)}/${cidr.prefixLength}`;

/** How many addresses a range has. */
export const sizeOf = ({ family, prefixLength }: Cidr): bigint => 1n << BigInt(bitsOf(family) - prefixLength);

/** The same range, named by its first address. */
export const networkOf = (cidr: Cidr): Cidr => ({ ...cidr, value: cidr.value - (cidr.value % sizeOf(cidr)) });

export function contains(cidr: Cidr, ip: Ip): boolean {
  return cidr.family === ip.family && cidr.value / sizeOf(cidr) === ip.value / sizeOf(cidr);
}

export const familyOf = (text: string): IpFamily | undefined => parseIp(text)?.family;
