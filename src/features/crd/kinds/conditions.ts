// The conditions of a CustomResourceDefinition, and what they are derived from.
import { X509Certificate } from 'node:crypto';
import { isRequestUrl } from '../../../base/url.ts';
import type {
  CustomResourceDefinition,
  CustomResourceDefinitionCondition,
  WebhookClientConfig,
} from '../../../model/schema/types/apiextensions-v1.ts';

export const CLEANUP_FINALIZER = 'customresourcecleanup.apiextensions.k8s.io';
export const APPROVAL_ANNOTATION = 'api-approved.kubernetes.io';
export const NON_STRUCTURAL = 'NonStructuralSchema';
/** The versions of ConversionReview that the server can send. */
export const REVIEW_VERSIONS: readonly string[] = ['v1', 'v1beta1'];

export type Condition = Omit<CustomResourceDefinitionCondition, 'lastTransitionTime'>;

export function condition(type: string, holds: boolean, reason: string, message: string): Condition {
  return { type, status: holds ? 'True' : 'False', reason, message };
}

export function hasCondition({ status }: CustomResourceDefinition, type: string): boolean {
  return status.conditions?.some((entry) => entry.type === type && entry.status === 'True') ?? false;
}

export function setCondition(
  { status }: CustomResourceDefinition,
  { type, status: value, ...why }: Condition,
  now: string,
): void {
  status.conditions ??= [];
  const existing = status.conditions.find((entry) => entry.type === type);
  const lastTransitionTime = (existing?.status === value && existing.lastTransitionTime) || now;
  const next = { type, status: value, lastTransitionTime, ...why };
  if (existing) Object.assign(existing, next);
  else status.conditions.push(next);
}

type Approval = 'ApprovedAnnotation' | 'UnapprovedAnnotation' | 'MissingAnnotation' | 'InvalidAnnotation';

/** Undefined outside the groups that belong to the Kubernetes project. */
export function approvalOf({ metadata, spec }: CustomResourceDefinition): Approval | undefined {
  if (!/(^|\.)(k8s|kubernetes)\.io$/.test(spec.group)) return undefined;
  const text = metadata.annotations?.[APPROVAL_ANNOTATION];
  if (!text) return 'MissingAnnotation';
  if (text.startsWith('unapproved')) return 'UnapprovedAnnotation';
  return isRequestUrl(text) && /^[^/]+:\/\/[^/?]/.test(text) ? 'ApprovedAnnotation' : 'InvalidAnnotation';
}

export function isUsableBundle(config: WebhookClientConfig | undefined): boolean {
  try {
    return !config?.caBundle || Boolean(new X509Certificate(Buffer.from(config.caBundle, 'base64').toString()));
  } catch {
    return false;
  }
}
