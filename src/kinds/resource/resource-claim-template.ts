import { wasSentEmpty } from '../../model/codec/sent-empty.ts';
import type { ObjectMeta } from '../../model/schema/types/meta-v1.ts';
import type { ResourceClaimTemplate } from '../../model/schema/types/resource-v1.ts';
import { annotations, labels } from '../../model/validation/labels.ts';
import { dnsSubdomain } from '../../model/validation/names.ts';
import { fields, immutable } from '../../model/validation/rules.ts';
import { ageColumn, nameColumn } from '../../rest/columns.ts';
import { defineKind } from '../../rest/kind.ts';
import { checkAdminAccess, checkClaimSpec, defaultClaimSpec, firstAdminRequest } from './claim-spec.ts';
import { claimTemplateBeta, deviceVersions } from './first-beta.ts';

const claimMetadata = fields<ObjectMeta>({ labels, annotations }, (metadata) => {
  for (const [name, value] of Object.entries(metadata.value)) {
    const isSet = value !== undefined && value !== null;
    if (isSet && name !== 'labels' && name !== 'annotations')
      metadata.child(name === 'uid' ? 'uID' : name).forbidden('a template has only labels and annotations');
  }
  for (const name of ['ownerReferences', 'finalizers'] as const)
    if (wasSentEmpty(metadata.value, name)) metadata.child(name).forbidden('a template has only labels and annotations');
});

export const resourceClaimTemplate = defineKind<ResourceClaimTemplate>({
  apiVersion: 'resource.k8s.io/v1',
  kind: 'ResourceClaimTemplate',
  resource: 'resourceclaimtemplates',
  isNamespaced: true,
  versions: deviceVersions(claimTemplateBeta),
  name: dnsSubdomain,
  needsQualifiedFinalizers: true,

  defaults: ({ spec }) => defaultClaimSpec(spec.spec),

  validate(template, write) {
    const claim = template.at('spec');
    claimMetadata(claim.at('metadata'));
    if (!write.old) checkAdminAccess(firstAdminRequest(template, claim.value.spec), write);
    return checkClaimSpec(claim.at('spec'), write.old !== undefined);
  },
  validateUpdate: (template, old) => immutable(template, old, 'spec'),

  deletion: { answersWithObject: true },
  columns: [nameColumn, ageColumn],
});
