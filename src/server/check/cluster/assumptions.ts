// What a cluster is taken to have, unless the files bring their own.
import { ApiError } from '../../../base/errors.ts';
import { ensureDefaultCidr } from '../../../kinds/allocation/default-cidr.ts';
import { usesAddressObjects } from '../../../kinds/allocation/pools.ts';
import { SYSTEM_PRIORITIES } from '../../../kinds/scheduling/index.ts';
import type { ApiObject } from '../../../model/object.ts';
import type { ResourceQuota } from '../../../model/schema/types/core-v1.ts';
import type { Core } from '../../../rest/core.ts';
import type { Resource } from '../../../rest/resource.ts';

export const PRIORITY_CLASSES = 'priorityclasses.scheduling.k8s.io';
const UNSEEN = { skipAdmission: true, manager: false } as const;

/** Gives the refusal, if there can be no such object. */
async function assume(core: Core, id: string, namespace: string, name: string, rest?: object): Promise<ApiError | undefined> {
  if (core.objects.view(id).entry(namespace, name)) return undefined;
  try {
    await core.objects.create(id, { metadata: { namespace, name }, ...rest }, UNSEEN);
    return undefined;
  } catch (cause) {
    if (cause instanceof ApiError) return cause;
    throw cause;
  }
}

export const assumeNamespace = (core: Core, name: string): Promise<ApiError | undefined> => assume(core, 'namespaces', '', name);

export async function assumeAccount(core: Core, namespace: string, name: string): Promise<void> {
  await assume(core, 'serviceaccounts', namespace, name);
}

/** What every server makes for itself, as far as objects of this resource need it. */
export async function assumeSystemObjects(core: Core, id: string): Promise<void> {
  if (id === 'services' && usesAddressObjects(core)) await ensureDefaultCidr(core);
  if (id === 'pods') for (const [name, value] of SYSTEM_PRIORITIES) await assume(core, PRIORITY_CLASSES, '', name, { value });
}

/** Stores a valid object, for the sake of the others. */
export async function keep({ objects }: Core, resource: Resource, object: ApiObject): Promise<void> {
  await objects.create(resource.id, object, { ...UNSEEN, version: resource });
  if (resource.id !== 'resourcequotas') return;
  // A quota binds by the status that its controller gives it.
  function startCounting(quota: ResourceQuota): void {
    const { hard = {} } = quota.spec;
    quota.status = { hard, used: Object.fromEntries(Object.keys(hard).map((name) => [name, '0'])) };
  }
  const { namespace = '', name = '' } = object.metadata;
  await objects.update(resource.id, namespace, name, startCounting, { ...UNSEEN, subresource: 'status' });
}
