// The flags that say which addresses and ports Services may have.
import { ConfigurationError } from '../../base/errors.ts';
import { type Cidr, formatIp, networkOf, parseCidr, sizeOf } from '../../base/ip.ts';
import type { Flags } from '../../config/flags.ts';

interface PortRange {
  readonly first: number;
  readonly last: number;
}

const FEWEST_ADDRESSES = 8n;

/** One range, or one of each family. The first decides the default family. */
export function serviceRanges(flags: Flags): [Cidr, ...Cidr[]] {
  const given = flags['service-cluster-ip-range'];
  const refuse = (why: string): ConfigurationError =>
    new ConfigurationError(`--service-cluster-ip-range ${why}, not ${JSON.stringify(given)}`);
  const parse = (text: string): Cidr => {
    const range = parseCidr(text.trim());
    if (!range) throw refuse('must be a CIDR such as 10.96.0.0/12');
    if (sizeOf(range) < FEWEST_ADDRESSES) throw refuse(`must have at least ${FEWEST_ADDRESSES} addresses`);
    return networkOf(range);
  };
  const [first = '', ...others] = given.split(',');
  const ranges: [Cidr, ...Cidr[]] = [parse(first), ...others.map(parse)];
  if (new Set(ranges.map(({ family }) => family)).size < ranges.length) throw refuse('may have one IPv4 and one IPv6 range');
  return ranges;
}

/** The cluster IP of the `kubernetes` Service. */
export function firstServiceIp(flags: Flags): string {
  const [{ family, value }] = serviceRanges(flags);
  return formatIp({ family, value: value + 1n });
}

/** Written as `first-last`, as `first+more`, or as one port. */
export function nodePortRange(flags: Flags): PortRange {
  const given = flags['service-node-port-range'];
  const [, start, sign, end = start] = /^(\d+)(?:([-+])(\d+))?$/.exec(given.trim()) ?? [];
  const first = Number(start);
  const last = Number(end) + (sign === '+' ? first : 0);
  if (first >= 1 && first <= last && last <= 65_535) return { first, last };
  throw new ConfigurationError(`--service-node-port-range must be ports such as 30000-32767, not ${JSON.stringify(given)}`);
}
