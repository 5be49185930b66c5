// What one request costs each quota, and whether the quota can bear it.

import { getMember } from '../../../../base/json.ts';
import { OVER_QUOTA, QUOTA_UNKNOWN } from '../../../../base/phrases/access.ts';
import { Quantity } from '../../../../model/codec/quantity.ts';
import type { ApiObject } from '../../../../model/object.ts';
import type { Pod, ResourceQuota } from '../../../../model/schema/types/core-v1.ts';
import type { AdmissionRequest } from '../../../../rest/admission.ts';
import { refusal } from '../../requests.ts';
import { isInScope, scopesOf } from './scopes.ts';
import { isMeasured, type Usage, unstatedIn, usageOf } from './usage.ts';

const inScopes = (quota: ResourceQuota, id: string, object: ApiObject): boolean =>
  scopesOf(quota).every((scope) => isInScope(scope, id, object));

/** The entries of a quota that the request's object counts towards. A quota binds by its status, which its controller writes. */
export function entriesFor({ resource: { id }, object }: AdmissionRequest, quota: ResourceQuota): string[] {
  const names = Object.keys(quota.status.hard ?? {}).filter((name) => isMeasured(id, name));
  return names.length > 0 && object && inScopes(quota, id, object) ? names.sort() : [];
}

function checkMeasurable(request: AdmissionRequest, { metadata, status }: ResourceQuota, names: readonly string[]): void {
  const unstated = names.flatMap((name) => {
    const containers = request.resource.id === 'pods' ? unstatedIn(request.object as Pod, name) : [];
    return containers.length > 0 ? `${name} for: ${containers.join()}` : [];
  });
  if (unstated.length > 0) throw refusal(request, `failed quota: ${metadata.name}: must specify ${unstated.join('; ')}`);
  if (names.some((name) => getMember(status.used, name) === undefined)) {
    throw refusal(request, `${QUOTA_UNKNOWN}: ${metadata.name}, resources: ${names.join()}`);
  }
}

/** What an update frees is given back by the controller, not here. */
function growth(
  { resource: { id }, object, old }: AdmissionRequest,
  quota: ResourceQuota,
  names: readonly string[],
  now: number,
): Usage {
  const after = usageOf(id, object as ApiObject, now);
  const before = old && inScopes(quota, id, old) ? usageOf(id, old, now) : undefined;
  const differences = names.map(
    (name) => [name, (after.get(name) ?? Quantity.ZERO).subtract(before?.get(name) ?? Quantity.ZERO)] as const,
  );
  return new Map(differences.filter(([, amount]) => amount.sign() > 0));
}

/** The quota with the request's cost added, or the same object when that is nothing. Throws when it does not fit. */
export function charge(request: AdmissionRequest, quota: ResourceQuota, now: number): ResourceQuota {
  const names = entriesFor(request, quota);
  if (names.length === 0) return quota;
  checkMeasurable(request, quota, names);
  const { hard = {}, used = {} } = quota.status;
  const costs = [...growth(request, quota, names, now)].map(([name, cost]) => ({
    name,
    cost,
    total: Quantity.parse(used[name] ?? '0').add(cost),
  }));
  if (costs.length === 0) return quota;

  const excess = costs.filter(({ name, total }) => total.compare(Quantity.parse(hard[name] ?? '0')) > 0);
  // A status reports what has happened already, so it is counted but never refused.
  if (excess.length > 0 && request.subresource !== 'status') {
    const listed = (amountOf: (entry: (typeof costs)[number]) => unknown): string =>
      excess.map((entry) => `${entry.name}=${amountOf(entry)}`).join();
    const figures = `requested: ${listed(({ cost }) => cost)}, used: ${listed(({ name }) => used[name])}, limited: ${listed(({ name }) => hard[name])}`;
    throw refusal(request, `${OVER_QUOTA}: ${quota.metadata.name}, ${figures}`);
  }
  return {
    ...quota,
    status: { hard, used: { ...used, ...Object.fromEntries(costs.map(({ name, total }) => [name, total.toString()])) } },
  };
}
