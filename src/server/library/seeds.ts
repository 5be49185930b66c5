// The hundreds of objects that every new cluster gets are the same each time, and writing them is most of a start. So a
// process keeps those of its first server, and a later one with the same settings begins with them.

import type { Core } from '../../rest/core.ts';
import { ROOT } from '../../storage/cache/cache.ts';
import type { Contents } from './stores.ts';

const MOST_SEEDS = 8;
/** Not the namespaces, whose uids tell one cluster from another, nor anything that names the server. */
const SHARED = ['clusterroles', 'clusterrolebindings', 'roles', 'rolebindings', 'flowschemas', 'prioritylevelconfigurations']
  .concat('priorityclasses', 'apiregistration.k8s.io/apiservices')
  .map((resource) => `${ROOT}${resource}/`);

const seeds = new Map<string, Contents>();

export const seedFor = (settings: string): Contents | undefined => seeds.get(settings);

/** To be called before any client or manifest has written to the server. */
export async function keepSeed(settings: string, { cache }: Core): Promise<void> {
  const { revision, values } = await cache.store.range(ROOT);
  const [oldest = ''] = seeds.keys();
  if (seeds.size >= MOST_SEEDS) seeds.delete(oldest);
  seeds.set(settings, { revision, values: values.filter(({ key }) => SHARED.some((prefix) => key.startsWith(prefix))) });
}
