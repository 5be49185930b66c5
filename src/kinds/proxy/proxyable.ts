// The addresses to which the proxy of a pod, a Service or a node may lead. Whoever writes their status chooses them.
import { BlockList, isIP } from 'node:net';
import { badRequest } from '../../base/errors.ts';

/** What would reach this server's own machine or link, such as a cloud's metadata service. */
const NETWORKS = [
  '0.0.0.0/32',
  '127.0.0.0/8',
  '169.254.0.0/16',
  '224.0.0.0/4',
  '255.255.255.255/32',
  '::/127',
  'fe80::/10',
  'ff00::/8',
];

const REFUSED = new BlockList();
for (const [start = '', bits] of NETWORKS.map((network) => network.split('/')))
  REFUSED.addSubnet(start, Number(bits), start.includes(':') ? 'ipv6' : 'ipv4');

/** Takes only the canonical spellings. The resolver would read `0177.0.0.1` as loopback, and the API as 177.0.0.1. */
export function checkProxyable(address: string): string {
  const family = isIP(address);
  if (family === 0 || REFUSED.check(address, family === 6 ? 'ipv6' : 'ipv4')) throw badRequest('address not allowed');
  return address;
}
