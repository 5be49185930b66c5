// Which release a server behaves as. It never changes a cluster's release unless --emulated-version says so.

import { ConfigurationError, messageOf } from '../base/errors.ts';
import { featureNotes, featuresOf, namedRelease } from '../config/features.ts';
import type { Features } from '../model/release/features.ts';
import { DEFAULT_RELEASE, NEWEST_RELEASE, RELEASES } from '../model/release/history.ts';
import type { Core } from '../rest/core.ts';
import { type Cache, ROOT } from '../storage/cache/cache.ts';
import { CLUSTER_KEY, type ClusterRecord, parseClusterRecord } from '../storage/cluster-record.ts';
import type { Traces } from './release-traces.ts';

type Joining = Pick<Core, 'flags' | 'log' | 'cache'>;

function cannotTell(why: string): ConfigurationError {
  return new ConfigurationError(
    `the store holds a cluster whose release cannot be told: ${why}. Name it with --emulated-version, from 1.${RELEASES[0]} to ` +
      `1.${NEWEST_RELEASE}: "kubectl version" shows it as the server's. Nothing was written`,
  );
}

function chooseRelease({ flags, log }: Joining, known: ClusterRecord | undefined, traces: Traces | undefined): number {
  // A kube-apiserver may have upgraded the cluster since Pinnace last served it.
  const isRecordCurrent = known && (traces?.newest ?? 0) <= known.newest;
  const found = isRecordCurrent ? known.release : traces?.release;
  const release = namedRelease(flags);
  if (release) {
    if (found !== undefined && found !== release) {
      const risk =
        release > found
          ? 'No server of the old release may go on running on this store'
          : 'Later fields are hidden, and each object that is written loses them';
      log.warn(`--emulated-version changes the cluster's release from 1.${found} to 1.${release}. ${risk}`);
    }
    return release;
  }
  if (!known && !traces) return DEFAULT_RELEASE;
  if (found === undefined) throw cannotTell(traces?.doubt ?? '');
  if (!RELEASES.includes(found)) throw cannotTell(`it was last served as 1.${found}, which this Pinnace does not know`);
  log.info(`Serving 1.${found}, the release of the stored cluster. --emulated-version changes it`, {
    source: isRecordCurrent ? 'record' : 'default roles and APIServices',
  });
  return found;
}

/** Writes nothing until `record` is called. `overrides` are the resources that another etcd holds. */
export async function joinCluster(
  core: Joining,
  cacheOf: (id: string) => Cache,
  overrides: readonly string[],
): Promise<{ features: Features; record(): Promise<void> }> {
  const { flags, log, cache } = core;
  const stored = cache.record(CLUSTER_KEY);
  const known = parseClusterRecord(stored?.bytes);
  const holdsCluster = cacheOf('namespaces').collection(`${ROOT}namespaces/`).size > 0;
  // Only a kube-apiserver outdates the record, and only on etcd.
  const mayBeOutdated =
    !known || (cache.store.isShared && known.newest < NEWEST_RELEASE && flags['emulated-version'].length === 0);
  const traces = holdsCluster && mayBeOutdated ? (await import('./release-traces.ts')).readTraces(flags, cacheOf) : undefined;
  const release = chooseRelease(core, known, traces);
  const features = featuresOf(flags, release);
  for (const note of featureNotes(features)) log.info(note);

  const dropped = cache.store.isShared ? (known?.overrides.filter((id) => !overrides.includes(id)) ?? []) : [];
  if (dropped.length > 0) {
    log.warn('These resources were kept in another etcd, and without --etcd-servers-overrides their objects seem gone', {
      dropped,
    });
  }
  const newest = Math.max(release, known?.newest ?? 0, traces?.newest ?? 0);
  const value = Buffer.from(JSON.stringify({ release, newest, overrides: overrides.toSorted() } satisfies ClusterRecord));
  async function record(): Promise<void> {
    if (stored?.bytes.equals(value)) return;
    // After a conflict, another server that is starting has written it. On a full disk, reads should still be served.
    await cache
      .commit([{ key: CLUSTER_KEY, value, expectedRevision: stored?.revision ?? 0 }])
      .catch((error) => log.warn("The cluster's release cannot be recorded", { err: messageOf(error) }));
  }
  return { features, record };
}
