// What a valid object asks of a cluster, and a check leaves undone.

import type { AnyBinding } from '../../../features/admission/policy/bound.ts';
import { BINDINGS, MUTATING_BINDINGS, MUTATING_POLICIES, POLICIES } from '../../../features/admission/policy/resources.ts';
import { DEFINITIONS } from '../../../features/crd/definition.ts';
import type { ApiObject } from '../../../model/object.ts';
import type { MutatingWebhookConfiguration } from '../../../model/schema/types/admissionregistration-v1.ts';
import type { CustomResourceDefinition } from '../../../model/schema/types/apiextensions-v1.ts';
import type { APIService } from '../../../model/schema/types/apiregistration-v1.ts';
import type { Core } from '../../../rest/core.ts';
import { counted, type Remark, skipped } from '../finding.ts';
import { WEBHOOK_CONFIGURATIONS, webhookTally } from './webhooks.ts';

export const BINDINGS_OF = new Map([
  [POLICIES, BINDINGS],
  [MUTATING_POLICIES, MUTATING_BINDINGS],
]);

export function omissionsOf(core: Core, id: string, object: ApiObject): Remark[] {
  const { name = '' } = object.metadata;
  if (WEBHOOK_CONFIGURATIONS.includes(id)) {
    return ((object as MutatingWebhookConfiguration).webhooks ?? []).map((webhook, at) => {
      const count = core.use(webhookTally).countFor(id, name, webhook.name);
      return skipped(
        `the webhook ${webhook.name} was not called; it matches ${counted(count, 'object')} here`,
        `webhooks[${at}]`,
      );
    });
  }
  if (id === DEFINITIONS && (object as CustomResourceDefinition).spec.conversion?.strategy === 'Webhook')
    return [skipped('the conversion webhook was not called', 'spec.conversion')];
  if (id === 'apiservices.apiregistration.k8s.io' && (object as APIService).spec.service)
    return [skipped('the server of this API was not called', 'spec.service')];
  const bindings = BINDINGS_OF.get(id);
  if (
    bindings &&
    !core.objects
      .view<AnyBinding>(bindings)
      .list()
      .some(({ spec }) => spec.policyName === name)
  )
    return [skipped('no binding names this policy, so it was not applied', 'metadata.name')];
  const [policies] = [...BINDINGS_OF].find(([, other]) => other === id) ?? [];
  if (policies && !core.objects.view(policies).entry('', (object as AnyBinding).spec.policyName ?? ''))
    return [skipped('no valid policy of this name was given, so it was not applied', 'spec.policyName')];
  return [];
}
