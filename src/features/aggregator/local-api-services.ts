// An APIService for each group version that this server serves itself: the built-in ones, and those of custom resources.
import { isEqual } from '../../base/json.ts';
import type { CustomResourceDefinition } from '../../model/schema/types/apiextensions-v1.ts';
import type { APIService, APIServiceSpec } from '../../model/schema/types/apiregistration-v1.ts';
import type { Core } from '../../rest/core.ts';
import { OWN_WRITE, SETTLED, startLoop } from '../../rest/reconciling/loop.ts';
import type { Stored } from '../../rest/view.ts';
import { DEFINITIONS, groupOf, outlineOf } from '../crd/definition.ts';
import { localPriority } from '../discovery/order.ts';
import { API_SERVICES, availableCondition, LOCAL, setAvailability } from './kinds/availability.ts';

/** `true` is kept in step at all times, and `onstart` when a server starts. Without it an APIService is its author's. */
const MANAGED = 'kube-aggregator.kubernetes.io/automanaged';
const INTERVAL_MS = 60_000;

interface Wanted {
  readonly managed: 'true' | 'onstart';
  readonly spec: APIServiceSpec;
}

function usualSpec(group: string, version: string, isCustom: boolean): APIServiceSpec {
  const { groupPriority, versionPriority } = localPriority(group, version, isCustom);
  return { group: group || undefined, version, groupPriorityMinimum: groupPriority, versionPriority };
}

/** Whether it is as the server makes it, and so tells discovery nothing new. */
export function isUsual({ metadata, spec }: APIService): boolean {
  const managed = metadata.labels?.[MANAGED];
  return managed !== undefined && isEqual(spec, usualSpec(spec.group ?? '', spec.version ?? '', managed === 'true'));
}

function wantedServices({ catalog }: Core): Map<string, Wanted> {
  const wanted = new Map<string, Wanted>();
  for (const { group, version, kind } of catalog.resources()) {
    const name = `${version}.${group}`;
    if (wanted.has(name) || name === 'v1.apiregistration.k8s.io') continue;
    wanted.set(name, { managed: kind.custom ? 'true' : 'onstart', spec: usualSpec(group, version, Boolean(kind.custom)) });
  }
  return wanted;
}

/** A kube-apiserver on the same store registers a version before its definition is established. */
function isDefined({ objects }: Core, { group, version }: APIServiceSpec): boolean {
  return objects
    .view<CustomResourceDefinition>(DEFINITIONS)
    .entries()
    .filter(({ name }) => groupOf(name) === group)
    .some((stored) => outlineOf(stored).crd?.spec.versions?.some(({ name, served }) => served && name === version));
}

function mend(core: Core, { object, name }: Stored<APIService>, wanted: Wanted | undefined, isStart: boolean): unknown {
  const { objects, clock } = core;
  const { labels, uid } = object.metadata;
  const isOurs = labels?.[MANAGED] === 'true' || (isStart && labels?.[MANAGED] === 'onstart');
  if (isOurs && !wanted && !object.metadata.deletionTimestamp && !isDefined(core, object.spec))
    return objects.delete(API_SERVICES, '', name, { preconditions: { uid } }, OWN_WRITE);
  if (isOurs && wanted && !isEqual(object.spec, wanted.spec))
    return objects.update<APIService>(API_SERVICES, '', name, (copy) => Object.assign(copy, { spec: wanted.spec }), OWN_WRITE);
  const condition = availableCondition(object);
  if (object.spec.service || (condition?.status === LOCAL.status && condition.reason === LOCAL.reason)) return undefined;
  const markLocal = (copy: APIService): unknown => !copy.spec.service && setAvailability(copy, LOCAL, clock.now());
  return objects.update(API_SERVICES, '', name, markLocal, { ...OWN_WRITE, subresource: 'status' });
}

export function keepLocalApiServices(core: Core): Promise<void> {
  const { objects, catalog } = core;
  if (!catalog.byId(API_SERVICES)) return Promise.resolve();
  const services = objects.view<APIService>(API_SERVICES);
  let isStart = true;

  const loop = startLoop(core, 'local APIServices', INTERVAL_MS, async () => {
    const wanted = wantedServices(core);
    const writes = services.entries().map((stored) => mend(core, stored, wanted.get(stored.name), isStart));
    for (const [name, { managed, spec }] of wanted) {
      if (services.entry('', name)) continue;
      writes.push(
        objects.create<APIService>(API_SERVICES, { metadata: { name, labels: { [MANAGED]: managed } }, spec }, OWN_WRITE),
      );
    }
    await Promise.all(writes);
    isStart = false;
    return SETTLED;
  });
  catalog.onChange((added, retired) => {
    if (retired.length > 0 || added.some(({ group, version }) => !services.entry('', `${version}.${group}`))) loop.wake();
  });
  services.onChange(loop.wake);
  return loop.started;
}
