// What a CustomResourceDefinition must satisfy.
import { kindName } from '../../../model/custom-schema/embedded.ts';
import type {
  CustomResourceConversion,
  CustomResourceDefinition,
  CustomResourceDefinitionNames,
  CustomResourceDefinitionSpec,
  CustomResourceDefinitionStatus,
} from '../../../model/schema/types/apiextensions-v1.ts';
import type { Field, Rule } from '../../../model/validation/field.ts';
import { dns1035Label, dnsSubdomain } from '../../../model/validation/names.ts';
import { all, each, fields, oneOf, required, satisfies, unlessBlank } from '../../../model/validation/rules.ts';
import type { Write } from '../../../rest/kind.ts';
import { APPROVAL_ANNOTATION, approvalOf } from './conditions.ts';
import { checkConversion } from './conversion.ts';
import { schemaWarnings } from './schema.ts';
import { checkVersions } from './versions.ts';

type Definition = Field<CustomResourceDefinition>;

const wellFormedNames = fields<CustomResourceDefinitionNames>(
  {
    plural: unlessBlank(dns1035Label),
    singular: dns1035Label,
    kind: unlessBlank(kindName),
    listKind: kindName,
    shortNames: each(dns1035Label),
    categories: each(dns1035Label),
  },
  (names) => {
    if (names.value.kind === names.value.listKind) names.at('listKind').invalid('must differ from kind');
  },
);

const spec = fields<CustomResourceDefinitionSpec>({
  group: required(
    dnsSubdomain,
    satisfies((group) => group.includes('.'), 'should be a domain with at least one dot'),
  ),
  scope: required(oneOf('Cluster', 'Namespaced')),
  names: all(
    fields<CustomResourceDefinitionNames>({ plural: required(), singular: required(), kind: required(), listKind: required() }),
    wellFormedNames,
  ),
});

export const validateStatus: Rule<CustomResourceDefinitionStatus> = fields({ acceptedNames: wellFormedNames });

function checkStoredVersions(definition: Definition): void {
  const versions = definition.value.spec.versions ?? [];
  const stored = definition.at('status').at('storedVersions');
  const [names, storedNames] = [new Set(versions.map(({ name }) => name)), new Set(stored.value)];
  if (!stored.value || versions.some(({ name, storage }) => !storedNames.delete(name) && storage)) {
    stored.invalid('must have the one storage version');
  }
  for (const version of stored.items().filter(({ value }) => !names.has(value))) {
    version.invalid('must appear in spec.versions: migrate its objects, then remove it from status.storedVersions');
  }
}

/** A definition that was let in without approval may stay as it is. */
function checkApproval(definition: Definition, old: CustomResourceDefinition | undefined): void {
  const approval = approvalOf(definition.value);
  if (old && approvalOf(old) === approval) return;
  const annotations = definition.at('metadata').at('annotations');
  const annotation = annotations.index(APPROVAL_ANNOTATION, annotations.value?.[APPROVAL_ANNOTATION]);
  const explanation =
    'a group of the Kubernetes project needs the URL of its approval here, or a reason that starts with "unapproved"';
  if (approval === 'MissingAnnotation') annotation.required(explanation);
  if (approval === 'InvalidAnnotation') annotation.invalid(explanation);
}

function warningsOf(definition: Definition): Set<string> {
  const roots = (definition.value.spec.versions ?? []).flatMap(({ schema }) => schema?.openAPIV3Schema ?? []);
  return new Set(roots.flatMap((root) => [...schemaWarnings(definition.with(root))]));
}

function warnOfSchemas(definition: Definition, { old, caller }: Write<CustomResourceDefinition>): void {
  const warnings = warningsOf(definition);
  const known = old && warnings.size > 0 ? warningsOf(definition.with(old)) : undefined;
  for (const warning of warnings) if (!known?.has(warning)) caller.warn(warning);
}

export async function validateDefinition(definition: Definition, write: Write<CustomResourceDefinition>): Promise<void> {
  const { old } = write;
  const { metadata, spec: given } = definition.value;
  if (!old && metadata.name && metadata.name !== `${given.names.plural}.${given.group}`) {
    definition.at('metadata').at('name').invalid('must be spec.names.plural+"."+spec.group');
  }
  spec(definition.at('spec'));
  if (given.preserveUnknownFields && !old?.spec.preserveUnknownFields) {
    definition.at('spec').at('preserveUnknownFields').invalid('set x-kubernetes-preserve-unknown-fields in the schema instead');
  }
  checkConversion(definition.at('spec').at('conversion') as Field<CustomResourceConversion>, old);
  await checkVersions(definition.at('spec'), old?.spec, write.caller);
  validateStatus(definition.at('status'));
  checkStoredVersions(definition);
  checkApproval(definition, old);
  if (definition.scope.problems.length === 0) warnOfSchemas(definition, write);
}
