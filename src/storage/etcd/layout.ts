// Which etcd holds what, as the flags say.

import type { Logger } from '../../base/log/logger.ts';
import type { Clock } from '../../base/runtime/clock.ts';
import type { Flags } from '../../config/flags.ts';
import type { Tunnel } from '../../http/client/dial.ts';
import { isOwnGroup } from '../encryption/resource-of-key.ts';
import type { EtcdStoreOptions } from './etcd-store.ts';
import { clientOptions, parseOverrides } from './options.ts';

export interface EtcdLayout {
  readonly main: EtcdStoreOptions;
  /** By qualified resource, such as `events` or `leases.coordination.k8s.io`. */
  readonly overrides: ReadonlyMap<string, EtcdStoreOptions>;
  /** The overrides of custom resources, their definitions and APIServices, which kube-apiserver does not apply. */
  readonly ignored: ReadonlyMap<string, EtcdStoreOptions>;
}

interface Context {
  readonly clock: Clock;
  readonly log: Logger;
  readonly tunnel?: Tunnel;
}

export const membersOf = ({ endpoints }: EtcdStoreOptions): string => endpoints.toSorted().join();

export function etcdLayout(flags: Flags, { clock, log, tunnel }: Context): EtcdLayout {
  const optionsOf = (flag: string, servers: readonly string[]): EtcdStoreOptions => ({
    ...clientOptions(flag, servers, flags, log),
    clock,
    tunnel,
    prefix: flags['etcd-prefix'],
    compactionIntervalMs: flags['etcd-compaction-interval'],
    leaseReuseSeconds: flags['lease-reuse-duration-seconds'],
  });
  const main = optionsOf('etcd-servers', flags['etcd-servers']);
  const [overrides, ignored] = [new Map<string, EtcdStoreOptions>(), new Map<string, EtcdStoreOptions>()];
  for (const [id, servers] of parseOverrides(flags['etcd-servers-overrides'])) {
    const options = optionsOf('etcd-servers-overrides', servers);
    if (membersOf(options) !== membersOf(main))
      (isOwnGroup(id.split('.').slice(1).join('.')) ? overrides : ignored).set(id, options);
  }
  return { main, overrides, ignored };
}

/** For a copy, which leaves compaction to the servers. */
export const copyingLayout = (flags: Flags, context: Context): EtcdLayout =>
  etcdLayout({ ...flags, 'etcd-compaction-interval': 0 }, context);
