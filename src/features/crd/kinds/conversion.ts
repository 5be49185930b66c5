// The rules for `spec.conversion`. Problems are reported under the field names of the API before v1, as clients expect.
import { isEqual } from '../../../base/json.ts';
import type {
  CustomResourceConversion,
  CustomResourceDefinition,
  WebhookClientConfig,
} from '../../../model/schema/types/apiextensions-v1.ts';
import type { Field } from '../../../model/validation/field.ts';
import { oneOf, required } from '../../../model/validation/rules.ts';
import { reviewVersions, webhookClientConfig } from '../../../model/validation/webhook.ts';
import { hasCondition, isUsableBundle, REVIEW_VERSIONS } from './conditions.ts';

/** A definition may be created with a placeholder for its CA bundle, but a working one may not be broken. */
function checkBundle(config: Field<WebhookClientConfig | undefined>, old: CustomResourceDefinition | undefined): void {
  const wasWorking = old && hasCondition(old, 'Established') && isUsableBundle(old.spec.conversion?.webhook?.clientConfig);
  if (wasWorking && !isUsableBundle(config.value)) config.child('caBundle', '').invalid('must be certificates in PEM');
}

export function checkConversion(conversion: Field<CustomResourceConversion>, old: CustomResourceDefinition | undefined): void {
  const { strategy, webhook } = conversion.value;
  const config = conversion.child('webhookClientConfig', webhook?.clientConfig);
  const versions = conversion.child('conversionReviewVersions', webhook?.conversionReviewVersions);
  conversion.at('strategy').check(required(oneOf('None', 'Webhook')));
  if (strategy === 'Webhook') {
    if (config.value) config.check(webhookClientConfig);
    else config.required();
    checkBundle(config, old);
    // One that names only versions unknown here was stored by another release, and may go on doing so.
    const stored = old?.spec.conversion?.webhook?.conversionReviewVersions;
    const wasUnknown = stored?.every((version) => !REVIEW_VERSIONS.includes(version));
    if (!wasUnknown || !isEqual(versions.value, stored)) versions.check(reviewVersions);
  } else {
    for (const field of [config, versions]) if (field.value) field.forbidden('is only for the strategy Webhook');
  }
}
