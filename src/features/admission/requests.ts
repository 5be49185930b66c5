// Small steps that many plugins take.

import { type ApiError, forbidden, notFound } from '../../base/errors.ts';
import type { ApiObject, MaybePromise } from '../../model/object.ts';
import type { Container, PodSpec } from '../../model/schema/types/core-v1.ts';
import type { AdmissionRequest } from '../../rest/admission.ts';
import type { Core } from '../../rest/core.ts';

type ContainerList = 'initContainers' | 'containers' | 'ephemeralContainers';

/** The object of a create, unless that is posted to a subresource. */
export function created<T extends ApiObject>({ operation, subresource, object }: AdmissionRequest): T | undefined {
  return operation === 'CREATE' && !subresource ? (object as T) : undefined;
}

/** The object of a create or update, unless that goes to a subresource. */
export function written<T extends ApiObject>({ subresource, object }: AdmissionRequest): T | undefined {
  return subresource ? undefined : (object as T | undefined);
}

/** The 403 with which a plugin refuses. */
export function refusal({ resource, name, object }: AdmissionRequest, why: string): ApiError {
  return forbidden(resource, name || object?.metadata.name || object?.metadata.generateName || 'Unknown', why);
}

/** Passes an object from the cache to `use`. One that is missing may be a moment old on a shared store, so that is waited for. */
export function withObject<T extends ApiObject>(
  core: Core,
  { caller }: AdmissionRequest,
  [id, namespace, name]: [id: string, namespace: string, name: string],
  use: (object: T | undefined) => MaybePromise<void>,
): MaybePromise<void> {
  const view = core.objects.view<T>(id);
  const found = view.get(namespace, name);
  const catchingUp = found ? undefined : core.objects.catchUp(caller);
  return catchingUp ? catchingUp.then(() => use(view.get(namespace, name))) : use(found);
}

/** The containers in these lists of a pod's spec, each with its JSON pointer. */
export function* containersIn(spec: PodSpec, ...lists: ContainerList[]): Generator<[at: string, container: Container]> {
  for (const list of lists) {
    for (const [index, container] of (spec[list] ?? []).entries()) yield [`/spec/${list}/${index}`, container];
  }
}

/** Passes the annotations of the request's namespace to `use`. */
export function withNamespaceAnnotations(
  core: Core,
  request: AdmissionRequest,
  use: (annotations: Readonly<Record<string, string>>) => void,
): MaybePromise<void> {
  return withObject(core, request, ['namespaces', '', request.namespace], (found) => {
    if (!found) throw notFound({ group: '', resource: 'namespaces' }, request.namespace);
    use(found.metadata.annotations ?? {});
  });
}
