// IP addresses and CIDR ranges. Unlike the API's older fields, these refuse leading zeros and IPv4-mapped addresses.
import { type Cidr, contains, formatCidr, formatIp, type Ip, networkOf, parseCidr, parseIp } from '../../../base/ip.ts';
import { BOOL, INT, namedType, STRING } from '../types.ts';
import { Boxed, type Value } from '../values/value.ts';
import { cannotRead } from './conversions.ts';
import { func, method, type Overload, SCANS, scan, since } from './overload.ts';

const IP = namedType<Address>('net.IP');
const CIDR = namedType<Range>('net.CIDR');
const CONTAINS_IP_COST = 4;
const CONTAINS_CIDR_COST = 7;

class Address extends Boxed {
  readonly typeName: string = IP.name;

  constructor(readonly ip: Ip) {
    super();
  }

  equals(other: Value): boolean {
    return other instanceof Address && other.ip.family === this.ip.family && other.ip.value === this.ip.value;
  }
}

class Range extends Boxed {
  readonly typeName: string = CIDR.name;

  constructor(readonly cidr: Cidr) {
    super();
  }

  equals(other: Value): boolean {
    return other instanceof Range && formatCidr(other.cidr) === formatCidr(this.cidr);
  }
}

function strictIp(text: string): Ip | undefined {
  const ip = parseIp(text);
  if (ip?.family === 'IPv4') return formatIp(ip) === text ? ip : undefined;
  const tail = text.slice(text.lastIndexOf(':') + 1);
  return !ip || /[\da-f]{5}/i.test(text) || (tail.includes('.') && !strictIp(tail)) ? undefined : ip;
}

function strictCidr(text: string): Cidr | undefined {
  const [address = '', length = ''] = text.split('/', 2);
  return strictIp(address) && !/^0./.test(length) ? parseCidr(text) : undefined;
}

const toIp = (text: string): Ip => strictIp(text) ?? cannotRead(text, 'an IP address');
const toCidr = (text: string): Cidr => strictCidr(text) ?? cannotRead(text, 'a CIDR range');
const covers = (outer: Cidr, inner: Cidr): boolean => outer.prefixLength <= inner.prefixLength && contains(outer, inner);

function within(...texts: string[]): (ip: Ip) => boolean {
  const ranges = texts.map(toCidr);
  return (ip) => ranges.some((range) => contains(range, ip));
}

const isUnspecified = ({ value }: Ip): boolean => value === 0n;
const isLoopback = within('127.0.0.0/8', '::1/128');
const isLinkLocalUnicast = within('169.254.0.0/16', 'fe80::/10');
const isForMany = within('224.0.0.0/4', '255.255.255.255/32', 'ff00::/8');

const CLASSES: Record<string, (ip: Ip) => boolean> = {
  isUnspecified,
  isLoopback,
  isLinkLocalUnicast,
  isLinkLocalMulticast: ({ family, value }) =>
    family === 'IPv4' ? value >> 8n === 0xe00000n : ((value >> 112n) & 0xff0fn) === 0xff02n,
  isGlobalUnicast: (ip) => ![isUnspecified, isLoopback, isLinkLocalUnicast, isForMany].some((test) => test(ip)),
};

export const addresses: Overload[] = since(30, [
  func('ip', [STRING], IP, (text) => new Address(toIp(text)), SCANS),
  func('isIP', [STRING], BOOL, (text) => strictIp(text) !== undefined, SCANS),
  func('ip.isCanonical', [STRING], BOOL, (text) => formatIp(toIp(text)) === text, { cost: (size) => scan(2 * size) }),
  func('string', [IP], STRING, ({ ip }) => formatIp(ip)),
  method('family', [IP], INT, ({ ip }) => (ip.family === 'IPv4' ? 4 : 6)),
  ...Object.entries(CLASSES).map(([name, test]) => method(name, [IP], BOOL, ({ ip }) => test(ip))),

  func('cidr', [STRING], CIDR, (text) => new Range(toCidr(text)), SCANS),
  func('isCIDR', [STRING], BOOL, (text) => strictCidr(text) !== undefined, SCANS),
  func('string', [CIDR], STRING, ({ cidr }) => formatCidr(cidr)),
  method('ip', [CIDR], IP, ({ cidr }) => new Address(cidr)),
  method('masked', [CIDR], CIDR, ({ cidr }) => new Range(networkOf(cidr))),
  method('prefixLength', [CIDR], INT, ({ cidr }) => cidr.prefixLength),
  method('containsIP', [CIDR, IP], BOOL, ({ cidr }, { ip }) => contains(cidr, ip), { cost: () => CONTAINS_IP_COST }),
  method('containsIP', [CIDR, STRING], BOOL, ({ cidr }, text) => contains(cidr, toIp(text)), {
    cost: (_range, size) => CONTAINS_IP_COST + scan(size),
  }),
  method('containsCIDR', [CIDR, CIDR], BOOL, ({ cidr }, inner) => covers(cidr, inner.cidr), { cost: () => CONTAINS_CIDR_COST }),
  method('containsCIDR', [CIDR, STRING], BOOL, ({ cidr }, text) => covers(cidr, toCidr(text)), {
    cost: (_range, size) => CONTAINS_CIDR_COST + scan(size),
  }),
]);
