// Cluster IPs since 1.33: ServiceCIDR objects give the ranges, and an address is taken by creating its IPAddress.

import { hasReason } from '../../base/errors.ts';
import { type Cidr, formatCidr, formatIp, type IpFamily, parseCidr } from '../../base/ip.ts';
import { alreadyAllocated, NO_SUCH_NETWORK } from '../../base/phrases/allocation.ts';
import type { ObjectMeta } from '../../model/schema/types/meta-v1.ts';
import type { IPAddress, ServiceCIDR } from '../../model/schema/types/networking-v1.ts';
import type { Core } from '../../rest/core.ts';
import { addressSpan, FULL, outOfRange, type Pool, searchOrder, Unavailable } from './pool.ts';

export const IP_ADDRESSES = 'ipaddresses.networking.k8s.io';
export const SERVICE_CIDRS = 'servicecidrs.networking.k8s.io';

const FAMILY_LABEL = 'ipaddress.kubernetes.io/ip-family';
const MANAGER_LABEL = 'ipaddress.kubernetes.io/managed-by';
const MANAGER = 'ipallocator.k8s.io';
/** More than any cluster uses, and few enough to count exactly. */
const SEARCHED_ADDRESSES = 2 ** 48;

function isUsable({ metadata, status }: ServiceCIDR): boolean {
  const readiness = status.conditions?.find(({ type }) => type === 'Ready');
  return !metadata.deletionTimestamp && (!readiness || readiness.status === 'True');
}

export class AddressPool implements Pool<string> {
  readonly #core: Core;
  readonly #family: IpFamily;
  readonly #ranges: () => Cidr[];

  constructor(core: Core, family: IpFamily) {
    const cidrs = core.objects.view<ServiceCIDR>(SERVICE_CIDRS);
    this.#core = core;
    this.#family = family;
    this.#ranges = cidrs.derive(() =>
      cidrs
        .list()
        .filter(isUsable)
        .flatMap(({ spec }) => spec.cidrs?.flatMap((text) => parseCidr(text) ?? []) ?? [])
        .filter((range) => range.family === family),
    );
  }

  /** A Service has one address of a family, so there is never a part to undo. */
  async take([wanted]: readonly (string | undefined)[], owner: ObjectMeta): Promise<string[]> {
    if (wanted === undefined) return [await this.#takeFree(owner)];
    this.#checkInRange(wanted);
    if (!(await this.#create(wanted, owner))) throw new Unavailable(alreadyAllocated('IP'), 0);
    return [wanted];
  }

  rehearse([wanted]: readonly (string | undefined)[]): string[] {
    const [range] = this.#ranges();
    if (!range) throw new Unavailable(FULL, 0);
    if (wanted !== undefined) this.#checkInRange(wanted, true);
    return [wanted ?? formatIp(range)];
  }

  async release(addresses: readonly string[]): Promise<void> {
    for (const address of addresses) {
      await this.#core.objects.delete(IP_ADDRESSES, '', address, {}, { skipAdmission: true }).catch((error) => {
        if (!hasReason(error, 'NotFound')) throw error;
      });
    }
  }

  held(): string[] {
    return this.#core.objects
      .view<IPAddress>(IP_ADDRESSES)
      .entries()
      .filter(({ labels }) => labels?.[MANAGER_LABEL] === MANAGER && labels[FAMILY_LABEL] === this.#family)
      .map(({ name }) => name);
  }

  #checkInRange(address: string, isDryRun = false): void {
    const isInRange = this.#ranges().some((range) => addressSpan(range, SEARCHED_ADDRESSES).offsetOf(address) !== undefined);
    if (isInRange) return;
    const [range] = this.#ranges();
    // The real server names a range only in a dry run, which is how programs ask for it.
    throw new Unavailable(
      range && isDryRun ? outOfRange('IP', address, formatCidr(range)) : `${NO_SUCH_NETWORK}: no ready ServiceCIDR offers it`,
      0,
    );
  }

  async #takeFree(owner: ObjectMeta): Promise<string> {
    const taken = this.#core.objects.view<IPAddress>(IP_ADDRESSES);
    for (const range of this.#ranges()) {
      const span = addressSpan(range, SEARCHED_ADDRESSES);
      for (const offset of searchOrder(span)) {
        const address = span.itemAt(offset);
        if (!taken.entry('', address) && (await this.#create(address, owner))) return address;
      }
    }
    throw new Unavailable(FULL, 0);
  }

  /** Resolves to false when someone else has it. */
  async #create(address: string, { namespace, name }: ObjectMeta): Promise<boolean> {
    const object = {
      metadata: { name: address, labels: { [FAMILY_LABEL]: this.#family, [MANAGER_LABEL]: MANAGER } },
      spec: { parentRef: { resource: 'services', namespace, name } },
    };
    try {
      await this.#core.objects.create<IPAddress>(IP_ADDRESSES, object, { skipAdmission: true });
      return true;
    } catch (error) {
      if (hasReason(error, 'AlreadyExists')) return false;
      throw error;
    }
  }
}
