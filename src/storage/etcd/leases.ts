import type { Int64 } from '../../model/schema/schema.ts';
import type { EtcdClient } from './client.ts';
import {
  CallError,
  grantedLease,
  grantRequest,
  LEASE_GRANT,
  LEASE_TIME_TO_LIVE,
  timeToLive,
  timeToLiveRequest,
} from './protocol.ts';

/** etcd deletes a lease's keys in one step, which must stay short. */
const MAX_KEYS_PER_LEASE = 1000;
/** A key outlives its time by at most this share of it. */
const MAX_OVERSTAY = 0.05;

interface SharedLease {
  readonly id: Promise<Int64>;
  readonly usableUntil: number;
  keys: number;
}

/** A lease for each key would double the writes of Events, so keys that are written close together share one. */
export class Leases {
  readonly #client: EtcdClient;
  readonly #reuseSeconds: number;
  readonly #byTtl = new Map<number, SharedLease>();

  constructor(client: EtcdClient, reuseSeconds: number) {
    this.#client = client;
    this.#reuseSeconds = reuseSeconds;
  }

  take(ttlSeconds: number): Promise<Int64> {
    const ttl = Math.ceil(ttlSeconds);
    let lease = this.#byTtl.get(ttl);
    if (!lease || performance.now() >= lease.usableUntil || lease.keys >= MAX_KEYS_PER_LEASE) lease = this.#grant(ttl);
    lease.keys++;
    return lease.id;
  }

  /** For when etcd no longer knows one of them. */
  forget(): void {
    this.#byTtl.clear();
  }

  async secondsLeft(lease: Int64): Promise<number> {
    try {
      return timeToLive(await this.#client.read(LEASE_TIME_TO_LIVE, timeToLiveRequest(lease)));
    } catch (error) {
      // kine cannot tell, but the id of its lease is the whole lifetime.
      if (error instanceof CallError && error.isUnsupported) return Number(lease);
      throw error;
    }
  }

  #grant(ttl: number): SharedLease {
    const reuseSeconds = Math.max(0, Math.floor(Math.min(this.#reuseSeconds, ttl * MAX_OVERSTAY)));
    // A grant is safe to repeat: a spare lease holds no keys, and expires.
    const id = this.#client.read(LEASE_GRANT, grantRequest(ttl + reuseSeconds)).then(grantedLease);
    const lease = { id, usableUntil: performance.now() + reuseSeconds * 1000, keys: 0 };
    this.#byTtl.set(ttl, lease);
    id.catch(() => this.#byTtl.delete(ttl));
    return lease;
  }
}
