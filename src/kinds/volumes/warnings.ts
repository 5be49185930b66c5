// Doubts about volumes and claims.
import type {
  PersistentVolumeClaimSpec,
  PersistentVolumeSource,
  Volume,
  VolumeProjection,
} from '../../model/schema/types/core-v1.ts';
import { isWhole } from '../pod-spec/resources.ts';
import type { Warn } from '../pod-spec/warnings.ts';

/** A path is compared with at most this many earlier ones, so that the work stays linear. */
const MAX_PATH_COMPARISONS = 128;
const MAX_OVERLAPS = 16;

const RETIRED_SOURCES = new Set([
  'photonPersistentDisk',
  'gitRepo',
  'scaleIO',
  'flocker',
  'storageos',
  'quobyte',
  'glusterfs',
  'cephfs',
  'rbd',
]);

export function retiredSourceWarnings(source: Volume | PersistentVolumeSource, path: string, warn: Warn): void {
  for (const name in source)
    if (RETIRED_SOURCES.has(name))
      warn(`${path}.${name}`, 'this type of volume is deprecated, and current nodes cannot mount it');
}

export function claimWarnings({ resources }: PersistentVolumeClaimSpec, path: string, warn: Warn): void {
  for (const side of ['requests', 'limits'] as const) {
    const amount = resources[side]?.storage;
    if (amount && !isWhole(amount))
      warn(`${path}.resources.${side}[storage]`, `"${amount}" is not a whole number of bytes; 'm' means thousandths`);
  }
}

const isInside = (inner: string, outer: string): boolean => inner[outer.length] === '/' && inner.startsWith(outer);

/** Two files of a volume cannot both be written when one's path is the other's, or a folder on the way to it. */
function overlapWarnings(paths: string[], path: string, warn: Warn): void {
  if (paths.length < 2) return;
  const earlier: string[] = [];
  let count = 0;
  for (const file of paths.map((text) => (text.endsWith('/') ? text.slice(0, -1) : text))) {
    for (const other of earlier) {
      if (file !== other && !isInside(file, other) && !isInside(other, file)) continue;
      warn(path, `overlapping paths: ${JSON.stringify(other)} with ${JSON.stringify(file)}`);
      if (++count === MAX_OVERLAPS) return;
    }
    if (earlier.length < MAX_PATH_COMPARISONS) earlier.push(file);
  }
}

const pathsOf = (source: { items?: { path: string }[] } | undefined): string[] => source?.items?.map(({ path }) => path) ?? [];

function projectedPaths({ secret, configMap, downwardAPI, serviceAccountToken }: VolumeProjection): string[] {
  return serviceAccountToken ? [serviceAccountToken.path] : pathsOf(secret ?? configMap ?? downwardAPI);
}

export function volumeWarnings(volume: Volume, path: string, warn: Warn): void {
  const { ephemeral, secret, configMap, downwardAPI, projected } = volume;
  retiredSourceWarnings(volume, path, warn);
  if (ephemeral?.volumeClaimTemplate)
    claimWarnings(ephemeral.volumeClaimTemplate.spec, `${path}.ephemeral.volumeClaimTemplate.spec`, warn);
  overlapWarnings(projected?.sources?.flatMap(projectedPaths) ?? pathsOf(secret ?? configMap ?? downwardAPI), path, warn);
  if (projected?.sources?.some((source) => Object.keys(source).length === 0))
    warn(`${path}.projected`, 'has a source that is empty');
}
