// A DaemonSet's agents all begin a watch with initial events at once, each for its own few of many ConfigMaps, and all
// read promptly. With a heap of 512 MiB the server must live. It may answer 429, but every agent that retries must be
// synced within a minute, with exactly its own objects.
// The reference: holds, in 7 s and 1.3 GiB.
import { range } from '../../bench/load.mjs';
import { CONFIG_MAPS } from '../drill.mjs';
import { herd, seed, strain } from '../strain.mjs';

export const heapMiB = 512;

const OBJECTS = 20_000;
const AGENTS = 1000;
const INITIAL_EVENTS = 'sendInitialEvents=true&allowWatchBookmarks=true&resourceVersionMatch=NotOlderThan';

function agent(shard) {
  return {
    query: `${INITIAL_EVENTS}&labelSelector=${encodeURIComponent(`shard in (all,s${shard})`)}`,
    names: range(OBJECTS / AGENTS).map((turn) => `map-${turn * AGENTS + shard}`),
    isLast: ({ type, object }) => type === 'BOOKMARK' && object.metadata.annotations?.['k8s.io/initial-events-end'] === 'true',
  };
}

export default async function watchHerd(drill) {
  await seed(drill, CONFIG_MAPS, OBJECTS, (index) => ({
    metadata: { name: `map-${index}`, labels: { shard: `s${index % AGENTS}` } },
    data: { a: 'b' },
  }));
  return strain(drill, () => herd(drill, AGENTS, '/api/v1/configmaps', agent));
}
