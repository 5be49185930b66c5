// The right to write a claim's status is not enough for all of it: the scheduler's part and each driver's have their own.
import { NODE_NAME, type User } from '../../base/caller.ts';
import { hasReason } from '../../base/errors.ts';
import { isEqual } from '../../base/json.ts';
import type { AllocatedDeviceStatus, ResourceClaim } from '../../model/schema/types/resource-v1.ts';
import type { Field } from '../../model/validation/field.ts';
import type { Operation } from '../../rest/kind.ts';

const CLAIMS = { group: 'resource.k8s.io', version: 'v1', resource: 'resourceclaims' };

function byDriver({ status }: ResourceClaim): Map<string, AllocatedDeviceStatus[]> {
  const devices = new Map<string, AllocatedDeviceStatus[]>();
  for (const device of status.devices ?? [])
    devices
      .set(device.driver, devices.get(device.driver) ?? [])
      .get(device.driver)
      ?.push(device);
  return devices;
}

/** Whether the user is a service account on the one node that has the claim's devices. */
function isOnItsNode({ name, extra }: User, { status }: ResourceClaim): boolean {
  const [node, ...more] = extra?.[NODE_NAME] ?? [];
  const term = { matchFields: [{ key: 'metadata.name', operator: 'In', values: [node] }] };
  const isAccount = name.startsWith('system:serviceaccount:') && node !== undefined && more.length === 0;
  return isAccount && isEqual(status.allocation?.nodeSelector?.nodeSelectorTerms, [term]);
}

export async function checkStatusRights(claim: Field<ResourceClaim>, old: ResourceClaim, operation: Operation): Promise<void> {
  const { core, caller, namespace } = operation;
  const verb = caller.info?.verb;
  if (!verb || !core.features.has('DRAResourceClaimGranularStatusAuthorization')) return;
  async function may(access: { verb: string; subresource: string; namespace: string; name: string }): Promise<boolean> {
    try {
      await core.demand(caller, { ...CLAIMS, ...access });
      return true;
    } catch (error) {
      if (!hasReason(error, 'Forbidden')) throw error;
      return false;
    }
  }

  const status = claim.at('status');
  const changed = (['allocation', 'reservedFor'] as const).filter((name) => !isEqual(status.value[name], old.status[name]));
  if (changed.length > 0 && !(await may({ verb, subresource: 'binding', namespace: '', name: '' })))
    for (const name of changed) status.at(name).forbidden(`changing it needs the right to ${verb} resourceclaims/binding`);

  // Whoever takes a device away takes its driver's report with it.
  const allocated = new Set(
    status.value.allocation?.devices.results?.map(({ driver, pool, device }) => `${driver} ${pool} ${device}`),
  );
  const remaining = old.status.devices?.filter(({ driver, pool, device }) => allocated.has(`${driver} ${pool} ${device}`));
  const [now, before] = [byDriver(claim.value), byDriver({ ...old, status: { devices: remaining } })];
  const modes = isOnItsNode(caller.user, claim.value) ? ['associated-node', 'arbitrary-node'] : ['arbitrary-node'];
  for (const driver of new Set([...now.keys(), ...before.keys()])) {
    if (isEqual(now.get(driver), before.get(driver))) continue;
    const answers = await Promise.all(
      modes.map((mode) => may({ verb: `${mode}:${verb}`, subresource: 'driver', namespace, name: driver })),
    );
    if (answers.includes(true)) continue;
    return void status
      .at('devices')
      .forbidden(`changing those of ${driver} needs the verb ${modes[0]}:${verb} on resourceclaims/driver`);
  }
}
