// The pools of one server. Which sort keeps its cluster IPs depends on the release, as it does for its peers.

import { ConfigurationError } from '../../base/errors.ts';
import { type Cidr, formatCidr, formatIp, type IpFamily, parseIp, sizeOf } from '../../base/ip.ts';
import type { Service, ServiceSpec } from '../../model/schema/types/core-v1.ts';
import type { Core } from '../../rest/core.ts';
import { mayHaveNodePorts, nodePortsOf } from '../core/service/traits.ts';
import { AddressPool, IP_ADDRESSES, SERVICE_CIDRS } from './address-pool.ts';
import { BitmapPool } from './bitmap-pool.ts';
import { addressSpan, type Pool, portSpan } from './pool.ts';
import { nodePortRange, serviceRanges } from './ranges.ts';

/** A pool, and what a Service holds of it. */
export interface Supply<Item> {
  readonly pool: Pool<Item>;
  heldBy(spec: ServiceSpec): Item[];
}

interface Pools {
  /** The default family is first. */
  readonly addresses: ReadonlyMap<string, Supply<string>>;
  readonly nodePorts: Supply<number>;
  readonly all: readonly Supply<unknown>[];
}

/** What the real server shows for a node port in a dry run, whatever the range. */
const FIRST_REHEARSED_PORT = 32_769;
const MOST_IN_BITMAP = { IPv4: 2 ** 20, IPv6: 2 ** 16 };

export function usesAddressObjects({ features, catalog }: Core): boolean {
  return features.has('MultiCIDRServiceAllocator') && [IP_ADDRESSES, SERVICE_CIDRS].every((id) => catalog.byId(id));
}

function portsHeldBy(spec: ServiceSpec): number[] {
  const ports = mayHaveNodePorts(spec) ? nodePortsOf(spec) : [];
  return [...new Set(spec.healthCheckNodePort ? [...ports, spec.healthCheckNodePort] : ports)];
}

function addressesHeldBy({ clusterIPs = [] }: ServiceSpec, family: IpFamily): string[] {
  return clusterIPs.map(parseIp).flatMap((ip) => (ip?.family === family ? [formatIp(ip)] : []));
}

function inUse<Item>(core: Core, heldBy: (spec: ServiceSpec) => Item[]): Item[] {
  return core.objects
    .view<Service>('services')
    .entries()
    .flatMap((entry) => heldBy(entry.read().spec));
}

function addressBitmap(core: Core, range: Cidr, isPrimary: boolean): BitmapPool<string> {
  return new BitmapPool(core, {
    key: `/registry/ranges/${isPrimary ? '' : 'secondary'}serviceips`,
    range: formatCidr(range),
    span: addressSpan(range, MOST_IN_BITMAP[range.family]),
    noun: 'IP',
    placeholder: () => formatIp(range),
    inUse: () => inUse(core, (spec) => addressesHeldBy(spec, range.family)),
  });
}

/** 1.33 also marks its addresses in the bitmap, which is all that a 1.32 peer reads. */
function mirrored(objects: Pool<string>, bitmap: BitmapPool<string>): Pool<string> {
  return {
    async take(wanted, owner) {
      const taken = await objects.take(wanted, owner);
      await bitmap.take(taken.filter((address) => bitmap.covers(address))).catch(async (error) => {
        await objects.release(taken);
        throw error;
      });
      return taken;
    },
    rehearse: (wanted) => objects.rehearse(wanted),
    release: (addresses) => bitmap.release(addresses).then(() => objects.release(addresses)),
    held: () => [...new Set([...objects.held(), ...bitmap.held()])],
  };
}

function addressPool(core: Core, range: Cidr, isPrimary: boolean): Pool<string> {
  if (usesAddressObjects(core)) {
    const objects = new AddressPool(core, range.family);
    return core.features.has('DisableAllocatorDualWrite') ? objects : mirrored(objects, addressBitmap(core, range, isPrimary));
  }
  if (sizeOf(range) > MOST_IN_BITMAP.IPv4)
    throw new ConfigurationError('--service-cluster-ip-range may have at most 20 host bits (/12 or /108) without ServiceCIDRs');
  return addressBitmap(core, range, isPrimary);
}

function portPool(core: Core): Pool<number> {
  const { first, last } = nodePortRange(core.flags);
  return new BitmapPool(core, {
    key: '/registry/ranges/servicenodeports',
    range: `${first}-${last}`,
    span: portSpan(first, last),
    noun: 'port',
    placeholder: (previous) => (previous === undefined ? FIRST_REHEARSED_PORT : previous + 1),
    inUse: () => inUse(core, portsHeldBy),
  });
}

export function pools(core: Core): Pools {
  const addresses = new Map<string, Supply<string>>();
  for (const [position, range] of serviceRanges(core.flags).entries())
    addresses.set(range.family, {
      pool: addressPool(core, range, position === 0),
      heldBy: (spec) => addressesHeldBy(spec, range.family),
    });
  const nodePorts = { pool: portPool(core), heldBy: portsHeldBy };
  return { addresses, nodePorts, all: [...addresses.values(), nodePorts] };
}
