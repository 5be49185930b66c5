// Dates each field by looking for it in the binaries of earlier releases.
import { isOmittedWhenEmpty, readGoStructs } from './go-types.mjs';

const NEWEST = 34;
const OLDEST_BINARY = 29;
export const EARLIER_BINARIES = NEWEST - OLDEST_BINARY;

/** What the published API reference of 1.28 lacks. */
const ADDED_IN_OLDEST_BINARY = [
  'LifecycleHandler.sleep',
  'LoadBalancerIngress.ipMode',
  'PersistentVolumeClaimSpec.volumeAttributesClassName',
  'PersistentVolumeClaimStatus.currentVolumeAttributesClassName',
  'PersistentVolumeClaimStatus.modifyVolumeStatus',
  'PersistentVolumeSpec.volumeAttributesClassName',
  'PodAffinityTerm.matchLabelKeys',
  'PodAffinityTerm.mismatchLabelKeys',
  'ValidationRule.optionalOldSelf',
  'VolumeProjection.clusterTrustBundle',
];

/** Takes the binaries from the second newest release down. */
export function readHistory(binaries) {
  const releases = binaries.map(readGoStructs);
  return (owner, field) => {
    const [name] = field.tags.json;
    const history = {};
    for (const [age, structs] of releases.entries()) {
      // A whole type that is missing is dated by the field or resource that leads to it.
      if (!structs.has(owner)) return history;
      const earlier = structs
        .get(owner)()
        .find(({ tags }) => tags.json?.[0] === name);
      if (!earlier) return { ...history, since: NEWEST - age };
      if (isOmittedWhenEmpty(field) && !isOmittedWhenEmpty(earlier)) history.omitEmptySince ??= NEWEST - age;
    }
    return ADDED_IN_OLDEST_BINARY.includes(`${owner.split('.').at(-1)}.${name}`) ? { ...history, since: OLDEST_BINARY } : history;
  };
}
