// The `limitedResources` setting: what may be used only in a namespace that has a quota for it.
import { unclassified } from '../../../../base/errors.ts';
import { listOf, needed, record, type TypeOf, text, word } from '../../../../config/shape.ts';
import type { ApiObject } from '../../../../model/object.ts';
import type { ResourceQuota } from '../../../../model/schema/types/core-v1.ts';
import type { AdmissionRequest } from '../../../../rest/admission.ts';
import { refusal } from '../../requests.ts';
import { entriesFor } from './charge.ts';
import { isInScope, scopesOf } from './scopes.ts';
import { usageOf } from './usage.ts';

const limitedResource = record({
  apiGroup: text,
  resource: needed(text),
  matchContains: listOf(text),
  matchScopes: listOf(
    record({ scopeName: needed(text), operator: needed(word('In', 'NotIn', 'Exists', 'DoesNotExist')), values: listOf(text) }),
  ),
});

export const quotaConfiguration = record({
  apiVersion: needed(
    word('apiserver.config.k8s.io/v1', 'resourcequota.admission.k8s.io/v1beta1', 'resourcequota.admission.k8s.io/v1alpha1'),
  ),
  kind: needed(word('ResourceQuotaConfiguration', 'Configuration')),
  limitedResources: listOf(limitedResource),
});

type Limited = NonNullable<TypeOf<typeof limitedResource>>;

export function demandCoveringQuota(
  request: AdmissionRequest,
  limited: Limited,
  quotas: readonly ResourceQuota[],
  now: number,
): void {
  const { id, group, resource } = request.resource;
  const { apiGroup = '', matchContains = [], matchScopes = [] } = limited;
  if (apiGroup !== group || limited.resource !== resource) return;
  const object = request.object as ApiObject;

  const covered = new Set(quotas.flatMap((quota) => entriesFor(request, quota)));
  for (const [name, amount] of usageOf(id, object, now)) {
    if (amount.sign() > 0 && matchContains.some((part) => name.includes(part)) && !covered.has(name)) {
      throw refusal(request, `insufficient quota to consume: ${name}`);
    }
  }
  const coveredScopes = new Set(
    quotas
      .flatMap(scopesOf)
      .filter((scope) => isInScope(scope, id, object))
      .map(({ scopeName }) => scopeName),
  );
  const uncovered = matchScopes.filter((scope) => isInScope(scope, id, object) && !coveredScopes.has(scope.scopeName));
  if (uncovered.length > 0) throw unclassified(`insufficient quota to match these scopes: ${JSON.stringify(uncovered)}`);
}
