// What a webhook answers.
import { ApiError, type StatusDetails } from '../../../base/errors.ts';
import type { Json } from '../../../base/json.ts';
import { conform, DecodeError } from '../../../model/codec/decode.ts';
import { builtinSchema } from '../../../model/schema/builtin.ts';
import type { AdmissionResponse, AdmissionReview } from '../../../model/schema/types/admission-v1.ts';
import { WebhookError } from '../../webhooks/client.ts';

const REVIEW_V1 = 'admission.k8s.io/v1';

function unusable(why: string): never {
  throw new WebhookError(`received invalid webhook response: ${why}`);
}

function decodeReview(reply: Json): AdmissionReview {
  try {
    return conform(builtinSchema(REVIEW_V1, 'AdmissionReview'), reply);
  } catch (error) {
    if (error instanceof DecodeError) unusable(error.message);
    throw error;
  }
}

/** Throws a `WebhookError` unless `reply` answers the review that was `sent`. */
export function readResponse(reply: Json, sent: { apiVersion: string; uid: string }, mayPatch: boolean): AdmissionResponse {
  const { apiVersion, kind, response } = decodeReview(reply);
  if (!response) unusable('it has no response');
  if (sent.apiVersion !== REVIEW_V1) return { ...response, patchType: 'JSONPatch' };
  if (response.uid !== sent.uid) unusable(`its response.uid must be that of the request, ${sent.uid}`);
  if (apiVersion !== REVIEW_V1 || kind !== 'AdmissionReview') unusable(`it must be an AdmissionReview of ${REVIEW_V1}`);
  if (!mayPatch && (response.patch || response.patchType !== undefined)) unusable('a validating webhook may not return a patch');
  if (response.patchType === '' || Boolean(response.patch) !== Boolean(response.patchType))
    unusable('patch and patchType go together');
  return response;
}

export function denial(webhook: string, { status }: AdmissionResponse): ApiError {
  const { code = 0, reason = '', message, details } = status ?? {};
  const why = message || reason ? `: ${message || reason}` : ' without explanation';
  // A status has three digits.
  const isUsable = code >= 400 && code <= 999;
  return new ApiError(
    isUsable ? code : 400,
    reason,
    `admission webhook "${webhook}" denied the request${why}`,
    details as StatusDetails,
  );
}
