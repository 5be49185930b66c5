// What a server notes in the store about how the cluster is served, for the next server and for the commands.

export const CLUSTER_KEY = '/registry/pinnace/cluster';

export interface ClusterRecord {
  /** The minor number of the release that a Pinnace last served. */
  readonly release: number;
  /** The newest release that had served the cluster by then. Traces of a newer one show that the record is out of date. */
  readonly newest: number;
  /** The resources that --etcd-servers-overrides keeps in another etcd. */
  readonly overrides: readonly string[];
}

/** Undefined for no value, and for one that is not such a record. */
export function parseClusterRecord(value: Buffer | undefined): ClusterRecord | undefined {
  try {
    const { release, newest, overrides } = JSON.parse(String(value)) as ClusterRecord;
    return Number.isInteger(release) && Number.isInteger(newest) && Array.isArray(overrides)
      ? { release, newest, overrides }
      : undefined;
  } catch {
    return undefined;
  }
}
