// Works out each ResourceQuota's status. Admission adds what a new object costs, and this gives back what is freed.

import { isEqual } from '../../base/json.ts';
import { every } from '../../base/runtime/clock.ts';
import { nextTurn, shouldYield } from '../../base/runtime/scheduler.ts';
import { Quantity } from '../../model/codec/quantity.ts';
import type { ApiObject } from '../../model/object.ts';
import type { ResourceQuota } from '../../model/schema/types/core-v1.ts';
import type { Core } from '../../rest/core.ts';
import type { Stored } from '../../rest/objects.ts';
import { Queue } from '../../rest/reconciling/queue.ts';
import { isInScope, scopesOf } from '../admission/plugins/resource-quota/scopes.ts';
import { isMeasured, isMetered, type Usage, usageOf } from '../admission/plugins/resource-quota/usage.ts';
import { follow, forEachResource, ignoreMissing, keyOf, lookUp, storedResources, writerFor } from './access.ts';

const QUOTAS = 'resourcequotas';
/** This gives back what was charged for a create that then failed. */
const RECOUNT_INTERVAL_MS = 5 * 60_000;

async function measure(core: Core, quota: ResourceQuota, id: string, names: readonly string[], used: Usage): Promise<void> {
  const entries = core.objects.view<ApiObject>(id).entries(quota.metadata.namespace);
  const scopes = scopesOf(quota);
  const add = (name: string, amount: Quantity): unknown => used.set(name, (used.get(name) ?? Quantity.ZERO).add(amount));
  const isOnlyCounted = !isMetered(id);
  for (const name of names) add(name, Quantity.of(isOnlyCounted && scopes.length === 0 ? entries.length : 0));
  if (isOnlyCounted) return;
  for (const stored of entries) {
    if (shouldYield()) await nextTurn();
    const object = stored.read();
    if (!scopes.every((scope) => isInScope(scope, id, object))) continue;
    for (const [name, amount] of usageOf(id, object, core.clock.now())) if (names.includes(name)) add(name, amount);
  }
}

/** An entry that names no resource has no usage, and so keeps out nothing. */
async function usedBy(core: Core, quota: ResourceQuota): Promise<Record<string, string>> {
  const used: Usage = new Map();
  const limited = Object.keys(quota.spec.hard ?? {});
  for (const { id, kind } of storedResources(core)) {
    const names = kind.isNamespaced && !kind.storage?.expires ? limited.filter((name) => isMeasured(id, name)) : [];
    if (names.length > 0) await measure(core, quota, id, names, used);
  }
  return Object.fromEntries([...used].map(([name, amount]) => [name, amount.toString()]));
}

export function keepQuotaUsage(core: Core): void {
  const { objects, clock, catalog } = core;
  const quotas = objects.view<ResourceQuota>(QUOTAS);
  const writer = { ...writerFor(core, 'resourcequota-controller'), subresource: 'status' };

  const queue: Queue = new Queue(core, 'quota usage', async (key) => {
    await objects.catchUp();
    const { stored } = lookUp<ResourceQuota>(core, key);
    if (!stored) return;
    const status = { hard: stored.object.spec.hard, used: await usedBy(core, stored.object) };
    // Admission may have added a charge during the count, which must not be written over.
    function change(quota: ResourceQuota): boolean {
      const isAsCounted = quota.metadata.resourceVersion === String(stored?.revision);
      if (!isAsCounted) queue.add(key);
      quota.status = status;
      return isAsCounted;
    }
    await objects.update(QUOTAS, stored.namespace, stored.name, change, writer).catch(ignoreMissing);
  });

  function recount(namespace = ''): void {
    for (const quota of quotas.entries(namespace)) queue.add(keyOf(QUOTAS, quota));
  }

  function changesUsage(id: string, current: Stored<ApiObject>, previous: Stored<ApiObject>): boolean {
    if (!isMetered(id) || quotas.entries(current.namespace).length === 0) return false;
    const [now, before] = [current.read(), previous.read()];
    const amounts = (object: ApiObject): string => [...usageOf(id, object, clock.now())].join();
    const selections = (object: ApiObject): boolean[] =>
      quotas.list(current.namespace).flatMap((quota) => scopesOf(quota).map((scope) => isInScope(scope, id, object)));
    return amounts(now) !== amounts(before) || !isEqual(selections(now), selections(before));
  }

  follow<ResourceQuota>(core, QUOTAS, (current, previous) => {
    const [now, before] = [current?.tryRead(), previous?.tryRead()];
    if (current && now && (!before || !isEqual(now.spec.hard, now.status.hard) || (before.status.used && !now.status.used)))
      queue.add(keyOf(QUOTAS, current));
  });
  forEachResource(core, ({ id, kind }) => {
    if (!kind.isNamespaced || kind.storage?.expires) return undefined;
    return objects.view<ApiObject>(id).onChange((current, previous) => {
      if (quotas.size > 0 && previous && (!current || changesUsage(id, current, previous))) recount(previous.namespace);
    });
  });
  catalog.onChange(() => recount());
  core.onStop(every(clock, RECOUNT_INTERVAL_MS, recount));
}
