// Asks an outside service whether the images of a pod may run, with an ImageReview.

import { messageOf } from '../../../base/errors.ts';
import { readKubeconfig } from '../../../config/kubeconfig.ts';
import { boolean, mapOf, needed, record, text, wholeNumber } from '../../../config/shape.ts';
import { ReviewClient } from '../../../http/client/review-client.ts';
import type { Pod } from '../../../model/schema/types/core-v1.ts';
import type { AdmissionPlugin, AdmissionRequest } from '../../../rest/admission.ts';
import type { Core } from '../../../rest/core.ts';
import { refusal } from '../requests.ts';
import { lenientPluginSettings, missingSettings } from '../settings.ts';

const NAME = 'ImagePolicyWebhook';
const AUDIT_PREFIX = 'imagepolicywebhook.image-policy.k8s.io/';
const TIMEOUT_MS = 30_000;

/** In each number, 0 means the default and -1 means none. */
const lifetimeSeconds = wholeNumber(-1, 1800);
const configuration = record({
  imagePolicy: record({
    kubeConfigFile: needed(text),
    allowTTL: lifetimeSeconds,
    denyTTL: lifetimeSeconds,
    retryBackoff: wholeNumber(-1, 300_000),
    defaultAllow: boolean,
  }),
});

const reviewStatus = needed(record({ allowed: boolean, reason: text, auditAnnotations: mapOf(text) }, 'ignored'));

function reviewOf({ object, subresource, namespace }: AdmissionRequest): object {
  const { metadata, spec } = object as Pod;
  const containers = subresource
    ? (spec.ephemeralContainers ?? [])
    : [...(spec.containers ?? []), ...(spec.initContainers ?? [])];
  const annotations = Object.entries(metadata.annotations ?? {}).filter(([key]) => key.includes('.image-policy.k8s.io/'));
  return {
    kind: 'ImageReview',
    apiVersion: 'imagepolicy.k8s.io/v1alpha1',
    metadata: {},
    spec: {
      containers: containers.map(({ image }) => ({ image })),
      annotations: annotations.length > 0 ? Object.fromEntries(annotations) : undefined,
      namespace,
    },
    status: { allowed: false },
  };
}

export async function imagePolicyWebhook(core: Core): Promise<AdmissionPlugin> {
  const settings = (await lenientPluginSettings(core, NAME, configuration))?.imagePolicy;
  if (!settings) throw missingSettings(NAME, 'imagePolicy.kubeConfigFile');
  const client = new ReviewClient(readKubeconfig('admission-control-config-file', settings.kubeConfigFile), core.clock, {
    timeoutMs: TIMEOUT_MS,
    firstPauseMs: settings.retryBackoff ? Math.max(0, settings.retryBackoff) : undefined,
    lifetimeMs: ({ allowed }) => 1000 * (allowed === true ? settings.allowTTL || 300 : settings.denyTTL || 30),
  });
  core.onStop(() => client.close());

  async function objection(request: AdmissionRequest): Promise<string | undefined> {
    try {
      const { allowed, reason, auditAnnotations = [] } = reviewStatus(await client.review(reviewOf(request)), 'status');
      for (const [key, value] of auditAnnotations) request.caller.annotate(AUDIT_PREFIX + key, value);
      return allowed ? undefined : `image policy webhook backend denied one or more images${reason ? `: ${reason}` : ''}`;
    } catch (error) {
      core.log.error('The image policy webhook could not be asked', { err: messageOf(error) });
      if (!settings?.defaultAllow) return `the image policy webhook could not be asked: ${messageOf(error)}`;
      request.caller.annotate(`${AUDIT_PREFIX}failed-open`, 'true');
      return undefined;
    }
  }

  return {
    resources: ['pods'],
    validate(request) {
      if (!request.object || !['', 'ephemeralcontainers'].includes(request.subresource)) return;
      return objection(request).then((why) => {
        if (why) throw refusal(request, why);
      });
    },
  };
}
