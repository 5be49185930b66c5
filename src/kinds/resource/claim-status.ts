// Which devices a ResourceClaim was given, who uses them, and what their drivers report.

import { isEqual } from '../../base/json.ts';
import { IMMUTABLE } from '../../base/phrases/fields.ts';
import type { Features } from '../../model/release/features.ts';
import type {
  AllocatedDeviceStatus,
  AllocationResult,
  DeviceAllocationConfiguration,
  DeviceAllocationResult,
  DeviceClaim,
  DeviceRequestAllocationResult,
  NetworkDeviceData,
  ResourceClaim,
  ResourceClaimConsumerReference,
} from '../../model/schema/types/resource-v1.ts';
import { conditions } from '../../model/validation/conditions.ts';
import type { Field, Rule } from '../../model/validation/field.ts';
import { interfaceAddress } from '../../model/validation/ip.ts';
import { distinct, distinctBy } from '../../model/validation/lists.ts';
import { dnsLabel, driverName } from '../../model/validation/names.ts';
import { all, each, fields, maxBytes, maxItems, oneOf, required, satisfies, unique } from '../../model/validation/rules.ts';
import type { Part, Update } from '../../rest/kind.ts';
import { keepMetadata } from '../keep-metadata.ts';
import { nodeSelector } from '../pod-spec/node-selector.ts';
import { checkStatusRights } from './claim-rights.ts';
import { checkAdminAccess, requestReference, requestReferences } from './claim-spec.ts';
import { bindingConditions, configuration, driverData, poolName, upTo } from './common.ts';

const deviceIdentity = { driver: driverName, pool: poolName, device: dnsLabel };

const deviceId = ({ driver, pool, device, shareID }: AllocatedDeviceStatus | DeviceRequestAllocationResult): string =>
  JSON.stringify([driver, pool, device, shareID]);

const resultsOf = ({ status }: ResourceClaim): DeviceRequestAllocationResult[] => status.allocation?.devices.results ?? [];

const consumers = upTo<ResourceClaimConsumerReference>(
  256,
  each(fields<ResourceClaimConsumerReference>({ resource: required(), name: required(), uid: required() })),
  distinctBy('uid'),
);

const shareID: Rule<string> = satisfies(
  (id) => /^[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}$/.test(id),
  'must be a UUID in lower case',
);

const deviceStatus = fields<AllocatedDeviceStatus>({
  ...deviceIdentity,
  shareID,
  conditions: all(conditions, maxItems(8)),
  data: driverData,
  networkData: fields<NetworkDeviceData>({
    interfaceName: maxBytes(256),
    hardwareAddress: maxBytes(128),
    ips: upTo<string>(16, each(interfaceAddress), unique),
  }),
});

function allocationOf(claim: DeviceClaim): Rule<AllocationResult> {
  const request = requestReference(claim);
  const config = fields<DeviceAllocationConfiguration>(
    { source: required(oneOf('FromClaim', 'FromClass')), requests: requestReferences(request) },
    configuration,
  );
  const devices = fields<DeviceAllocationResult>({
    results: upTo(32, each(fields<DeviceRequestAllocationResult>({ request, ...deviceIdentity, shareID }, bindingConditions))),
    config: upTo(64, each(config)),
  });
  return fields<AllocationResult>({ devices, nodeSelector });
}

function checkConsumers(claim: Field<ResourceClaim>, old: ResourceClaim): void {
  const reservedFor = claim.at('status').at('reservedFor');
  if (!reservedFor.value) return;
  reservedFor.check(consumers);
  const before = new Set(old.status.reservedFor?.map(({ uid }) => uid));
  if (!claim.value.status.allocation) reservedFor.forbidden('may not be given until `allocation` is set');
  else if (old.metadata.deletionTimestamp && reservedFor.value.some(({ uid }) => !before.has(uid)))
    reservedFor.forbidden('may not gain entries while the claim is being deleted');
}

function validate(claim: Field<ResourceClaim>, old: ResourceClaim, write: Update<ResourceClaim>): void {
  const allocation = claim.at('status').at('allocation');
  if (!old.status.allocation) allocation.check(allocationOf(claim.value.spec.devices));
  else if (allocation.value && !isEqual(allocation.value, old.status.allocation)) allocation.invalid(IMMUTABLE);
  if (!resultsOf(old).some(({ adminAccess }) => adminAccess)) {
    const results = allocation.at('devices').at('results').items();
    checkAdminAccess(
      results.find(({ value }) => value.adminAccess),
      write,
    );
  }
  checkConsumers(claim, old);

  const allocated = new Set(resultsOf(claim.value).map(deviceId));
  const isAllocated: Rule<AllocatedDeviceStatus> = (device) => {
    if (!allocated.has(deviceId(device.value))) device.invalid('must be a device that is allocated to the claim');
  };
  claim.at('status').at('devices').check(each(deviceStatus, isAllocated), distinct<AllocatedDeviceStatus>(deviceId, 'deviceID'));
}

/** The fields of one gate go or stay together: an allocation that was stored with any of them keeps them all. */
function dropDisabledFields({ status }: ResourceClaim, old: ResourceClaim, features: Features): void {
  if (!features.has('DRADeviceBindingConditions') && !resultsOf(old).some(({ bindingConditions }) => bindingConditions)) {
    if (status.allocation && !old.status.allocation?.allocationTimestamp) status.allocation.allocationTimestamp = undefined;
    for (const result of status.allocation?.devices.results ?? [])
      result.bindingConditions = result.bindingFailureConditions = undefined;
  }
  if (
    !features.has('DRAConsumableCapacity') &&
    !resultsOf(old).some(({ shareID, consumedCapacity }) => shareID ?? consumedCapacity)
  ) {
    for (const result of status.allocation?.devices.results ?? []) result.shareID = result.consumedCapacity = undefined;
    for (const device of status.devices ?? []) device.shareID = undefined;
  }
}

/** What a driver reported about a device goes when the device is taken away. */
function dropDeallocated(claim: ResourceClaim, old: ResourceClaim): void {
  const gone = new Set(resultsOf(old).map(deviceId));
  for (const result of resultsOf(claim)) gone.delete(deviceId(result));
  const kept = claim.status.devices?.filter((device) => !gone.has(deviceId(device)));
  claim.status.devices = kept?.length ? kept : undefined;
}

export const claimStatus: Part<ResourceClaim> = {
  hasNoTable: true,
  prepare(claim, write) {
    keepMetadata(claim, write);
    dropDeallocated(claim, write.old);
    dropDisabledFields(claim, write.old, write.core.features);
  },
  validate(claim, old, write) {
    validate(claim, old, write);
    return checkStatusRights(claim, old, write);
  },
};
