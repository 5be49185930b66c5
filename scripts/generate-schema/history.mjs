// Dates each field by looking for it in the binaries of earlier releases.
import { tool } from '../../checks/harness/servers.mjs';
import { isOmittedWhenEmpty, readGoStructs } from './go-types.mjs';

export const NEWEST_BINARY = 34;
const OLDEST_BINARY = 29;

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

export function readHistory() {
  const releases = Array.from({ length: NEWEST_BINARY - OLDEST_BINARY }, (_, age) =>
    readGoStructs(tool('kube-apiserver', `1.${NEWEST_BINARY - 1 - age}`)),
  );
  return (owner, field) => {
    const [name] = field.tags.json;
    const history = {};
    for (const [age, structs] of releases.entries()) {
      // A whole type that is missing is dated by the field or resource that leads to it.
      if (!structs.has(owner)) return history;
      const earlier = structs
        .get(owner)()
        .find(({ tags }) => tags.json?.[0] === name);
      if (!earlier) return { ...history, since: NEWEST_BINARY - age };
      if (isOmittedWhenEmpty(field) && !isOmittedWhenEmpty(earlier)) history.omitEmptySince ??= NEWEST_BINARY - age;
    }
    return ADDED_IN_OLDEST_BINARY.includes(`${owner.split('.').at(-1)}.${name}`) ? { ...history, since: OLDEST_BINARY } : history;
  };
}
