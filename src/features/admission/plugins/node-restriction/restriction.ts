import { notFound } from '../../../../base/errors.ts';
import type { ApiObject, MaybePromise } from '../../../../model/object.ts';
import type { AdmissionRequest } from '../../../../rest/admission.ts';
import type { Core } from '../../../../rest/core.ts';

/** Says why a node may not make a request, in words that follow `node "name"`, or nothing when it may. */
export type Restriction = (request: AdmissionRequest, node: string, core: Core) => MaybePromise<string | undefined>;

/** Here the real server's 404 names the resource in the singular. */
export function lookUp<T extends ApiObject>(core: Core, singular: 'pod' | 'node', namespace: string, name: string): T {
  const entry = core.objects.view<T>(`${singular}s`).entry(namespace, name);
  if (!entry) throw notFound({ group: '', resource: singular }, name);
  return entry.read();
}
