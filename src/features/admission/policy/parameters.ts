// Finds the objects that a binding gives its policy as `params`.
import type { JsonObject } from '../../../base/json.ts';
import type { ApiObject } from '../../../model/object.ts';
import type { ParamKind, ParamRef } from '../../../model/schema/types/admissionregistration-v1.ts';
import { selects } from '../../../model/selectors.ts';
import type { AdmissionRequest } from '../../../rest/admission.ts';
import type { Core } from '../../../rest/core.ts';
import type { Resource } from '../../../rest/resource.ts';
import { apiDirectory } from '../../discovery/directory.ts';

/** The policy or binding cannot be applied as it is written. */
export class PolicyError extends Error {}

export const unservedKind = ({ apiVersion, kind }: ParamKind): PolicyError =>
  new PolicyError(`its paramKind, ${kind} of ${apiVersion}, is not served`);

export function resourceOfKind(core: Core, { apiVersion = '', kind }: ParamKind): Resource | undefined {
  const served = core.use(apiDirectory).current().versions.get(apiVersion);
  return served?.resources.find((resource) => resource.kind.kind === kind && resource.isStored);
}

function namespaceFor({ kind }: Resource, reference: ParamRef, request: AdmissionRequest): string {
  if (!kind.isNamespaced && reference.namespace)
    throw new PolicyError(`paramRef.namespace must be empty, as a ${kind.kind} has no namespace`);
  if (!kind.isNamespaced) return '';
  const namespace = reference.namespace || request.namespace;
  if (!namespace) throw new PolicyError('paramRef.namespace is needed for a request that has no namespace');
  return namespace;
}

export async function findParameters(
  core: Core,
  resource: Resource,
  reference: ParamRef,
  request: AdmissionRequest,
): Promise<JsonObject[]> {
  const { name, selector } = reference;
  const namespace = namespaceFor(resource, reference, request);
  const view = core.objects.view<ApiObject>(resource.id);
  await view.load(namespace);
  const entries = name
    ? [view.entry(namespace, name)]
    : view.entries(namespace).filter(({ labels }) => selects(selector, labels));
  const found = entries.flatMap((entry) => (entry ? [entry.object] : []));
  if (found.length === 0 && reference.parameterNotFoundAction === 'Deny') {
    throw new PolicyError('no params found for policy binding, whose parameterNotFoundAction is Deny');
  }
  const viewed = core.catalog.byId(resource.id) ?? resource;
  const converted =
    viewed === resource ? found : await Promise.all(found.map((object) => viewed.convert(object, resource, request.caller)));
  return converted.map((object) => ({ ...object, apiVersion: resource.apiVersion, kind: resource.kind.kind }));
}
