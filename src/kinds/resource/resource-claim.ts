import type { ResourceClaim } from '../../model/schema/types/resource-v1.ts';
import { dnsSubdomain } from '../../model/validation/names.ts';
import { immutable } from '../../model/validation/rules.ts';
import { ageColumn, column, nameColumn } from '../../rest/columns.ts';
import { defineKind } from '../../rest/kind.ts';
import { checkAdminAccess, checkClaimSpec, defaultClaimSpec, defaultTolerations, firstAdminRequest } from './claim-spec.ts';
import { claimStatus } from './claim-status.ts';
import { claimBeta, deviceVersions } from './first-beta.ts';

function formatState({ metadata, status }: ResourceClaim): string {
  const states = [metadata.deletionTimestamp && 'deleted', status.allocation && 'allocated', status.reservedFor && 'reserved'];
  return states.filter(Boolean).join(',') || 'pending';
}

export const resourceClaim = defineKind<ResourceClaim>({
  apiVersion: 'resource.k8s.io/v1',
  kind: 'ResourceClaim',
  resource: 'resourceclaims',
  isNamespaced: true,
  gated: {
    'DeviceRequestAllocationResult.skipNodeOperations': 'DRAOptionalNodeOperations',
    'DeviceRequest.firstAvailable': 'DRAPrioritizedList',
    'ExactDeviceRequest.adminAccess': 'DRAAdminAccess',
    'DeviceRequestAllocationResult.adminAccess': 'DRAAdminAccess',
    'ResourceClaimStatus.devices': 'DRAResourceClaimDeviceStatus',

    'ExactDeviceRequest.capacity': 'DRAConsumableCapacity',
    'DeviceSubRequest.capacity': 'DRAConsumableCapacity',
  },
  versions: deviceVersions(claimBeta),
  name: dnsSubdomain,
  needsQualifiedFinalizers: true,

  defaults({ spec, status }) {
    defaultClaimSpec(spec);
    status.allocation?.devices.results?.forEach(defaultTolerations);
  },

  validate(claim, write) {
    if (!write.old) checkAdminAccess(firstAdminRequest(claim, claim.value.spec), write);
    return checkClaimSpec(claim.at('spec'), write.old !== undefined);
  },
  validateUpdate: (claim, old) => immutable(claim, old, 'spec'),

  status: claimStatus,
  deletion: { answersWithObject: true },
  columns: [nameColumn, column('State', 'Whether it has its devices, and whether they are in use.', formatState), ageColumn],
});
