// A request as webhooks and policies see it: in the version that their rules name.

import { userInfoOf } from '../../access/authn/users.ts';
import type { Json, JsonObject } from '../../base/json.ts';
import { type ApiObject, splitApiVersion, type TypeName } from '../../model/object.ts';
import type { AdmissionRequest } from '../../rest/admission.ts';
import type { Resource } from '../../rest/resource.ts';
import { bodyTypeOf, decodeValue } from '../../rest/write/job.ts';

export interface Review {
  readonly type: TypeName;
  /** An AdmissionReview's `request`, without its uid and objects. */
  readonly request: JsonObject;
  readonly object: JsonObject | null;
  readonly oldObject: JsonObject | null;
}

const kindOf = ({ apiVersion, kind }: TypeName): JsonObject => ({ ...splitApiVersion(apiVersion), kind });
const resourceOf = ({ group, version, resource }: Resource): JsonObject => ({ group, version, resource });

/** A Scale is the same in every version of its resource. */
export function needsConversion({ type, resource }: AdmissionRequest, version: Resource): boolean {
  return version !== resource && type.kind === resource.kind.kind && type.apiVersion === resource.apiVersion;
}

export async function reviewOf(request: AdmissionRequest, version: Resource): Promise<Review> {
  const { resource, subresource, name, namespace, caller } = request;
  const isConverted = needsConversion(request, version);
  const type = isConverted ? { apiVersion: version.apiVersion, kind: version.kind.kind } : request.type;
  async function present(object: ApiObject | undefined): Promise<JsonObject | null> {
    if (!object) return null;
    return {
      ...(isConverted ? await resource.convert(object, version, caller) : object),
      kind: type.kind,
      apiVersion: type.apiVersion,
    };
  }
  return {
    type,
    object: await present(request.object),
    oldObject: await present(request.old),
    request: {
      kind: kindOf(type),
      resource: resourceOf(version),
      subResource: subresource || undefined,
      requestKind: kindOf(request.type),
      requestResource: resourceOf(resource),
      requestSubResource: subresource || undefined,
      name: (!request.isOfCollection && name) || undefined,
      namespace: namespace || undefined,
      operation: request.operation,
      userInfo: userInfoOf(caller.user),
      dryRun: request.isDryRun,
      options: request.options() ?? null,
    },
  };
}

/** The request's next object, from a changed copy of the one that was shown in `version`. Throws `DecodeError`. */
export async function decodeChanged(
  request: AdmissionRequest,
  version: Resource,
  json: Json,
  report?: (problem: string) => void,
): Promise<ApiObject> {
  if (!needsConversion(request, version)) return request.decode(json, report);
  // A custom object keeps the fields that only that version lacks.
  const decoded = decodeValue(bodyTypeOf(version), json, report, 'unknown fields');
  const converted = await version.convert(decoded, request.resource, request.caller);
  return version.kind.custom ? request.decode(converted as unknown as Json) : converted;
}
