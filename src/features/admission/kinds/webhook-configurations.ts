// MutatingWebhookConfiguration and ValidatingWebhookConfiguration, which differ only in `reinvocationPolicy`.
import { holdsSentEmpty, wasSentEmpty } from '../../../model/codec/sent-empty.ts';
import type {
  MutatingWebhookConfiguration as Configuration,
  MutatingWebhook,
} from '../../../model/schema/types/admissionregistration-v1.ts';
import type { Field } from '../../../model/validation/field.ts';
import { labelSelector } from '../../../model/validation/labels.ts';
import { dnsSubdomain } from '../../../model/validation/names.ts';
import { between, each, evenIfAbsent, fields, oneOf, required, satisfies, uniqueBy } from '../../../model/validation/rules.ts';
import { reviewVersions, webhookClientConfig } from '../../../model/validation/webhook.ts';
import { ageColumn, column, nameColumn } from '../../../rest/columns.ts';
import { defineKind, type Kind, type Write } from '../../../rest/kind.ts';
import { API_VERSION, defaultMatching, failurePolicy, matchConditions, matchPolicy, requestRule } from './matching.ts';
import { configurationName } from './names.ts';

const webhookRules = fields<MutatingWebhook>({
  name: required(
    dnsSubdomain,
    satisfies((name) => name.split('.').length >= 3, 'must have three or more parts, such as check.example.com'),
  ),
  clientConfig: webhookClientConfig,
  rules: each(requestRule),
  failurePolicy,
  matchPolicy,
  namespaceSelector: labelSelector,
  objectSelector: labelSelector,
  timeoutSeconds: between(1, 30),
  admissionReviewVersions: reviewVersions,
  reinvocationPolicy: oneOf('IfNeeded', 'Never'),
  matchConditions,
});

const hasNoSideEffects = ({ sideEffects }: MutatingWebhook): boolean => sideEffects === 'None' || sideEffects === 'NoneOnDryRun';
const hasUniqueNames = (webhooks: readonly MutatingWebhook[]): boolean =>
  new Set(webhooks.map(({ name }) => name)).size === webhooks.length;

/** A configuration from before 1.22 may keep its side effects and its repeated names. */
function validate(configuration: Field<Configuration>, { old }: Write<Configuration>): Promise<void> | undefined {
  const webhooks = configuration.at('webhooks');
  const stored = old?.webhooks ?? [];
  const classes = oneOf('None', 'NoneOnDryRun', ...(stored.every(hasNoSideEffects) ? [] : ['Some', 'Unknown']));
  const sideEffects = evenIfAbsent<string>((field) =>
    field.value == null ? field.required('give None or NoneOnDryRun') : field.check(classes),
  );
  webhooks.check(each(webhookRules, fields<MutatingWebhook>({ sideEffects })));
  if (hasUniqueNames(stored)) webhooks.check(uniqueBy('name'));
  if (!webhooks.value?.some((webhook) => webhook.matchConditions)) return undefined;
  return import('./expressions.ts').then(({ checkWebhookExpressions }) => checkWebhookExpressions(webhooks, stored));
}

function webhookConfiguration(kind: string, isMutating: boolean): Kind {
  return defineKind<Configuration>({
    apiVersion: API_VERSION,
    kind,
    resource: `${kind.toLowerCase()}s`,
    gated: { [`${kind.replace('Configuration', '')}.matchConditions`]: 'AdmissionWebhookMatchConditions' },
    categories: ['api-extensions'],
    isNamespaced: false,
    name: configurationName,
    needsResourceVersion: true,
    defaults({ webhooks = [] }) {
      for (const webhook of webhooks) {
        defaultMatching(webhook, [webhook.rules]);
        webhook.failurePolicy ??= 'Fail';
        webhook.timeoutSeconds ??= 10;
        if (isMutating) webhook.reinvocationPolicy ??= 'Never';
        if (webhook.clientConfig.service) webhook.clientConfig.service.port ??= 443;
      }
    },
    validate,
    generation: (object) => [object.webhooks, wasSentEmpty(object, 'webhooks') || holdsSentEmpty(object.webhooks)],
    columns: [
      nameColumn,
      column('Webhooks', 'How many webhooks it has.', ({ webhooks }) => webhooks?.length ?? 0, { type: 'integer' }),
      ageColumn,
    ],
  });
}

export const mutatingWebhookConfiguration = webhookConfiguration('MutatingWebhookConfiguration', true);
export const validatingWebhookConfiguration = webhookConfiguration('ValidatingWebhookConfiguration', false);
