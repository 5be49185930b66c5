// The rules for `spec.versions`. A part that every version has alike is reported once, under the path that the old
// single-version API gave it, such as `spec.validation`.

import type { Caller } from '../../../base/caller.ts';
import { getMember, isEqual } from '../../../base/json.ts';
import { valuesOf } from '../../../model/custom-schema/node.ts';
import type {
  CustomResourceColumnDefinition,
  CustomResourceDefinitionSpec,
  CustomResourceDefinitionVersion,
  CustomResourceSubresourceScale,
  CustomResourceSubresources,
  JSONSchemaProps,
  SelectableField,
} from '../../../model/schema/types/apiextensions-v1.ts';
import { Field, type Rule } from '../../../model/validation/field.ts';
import { dns1035Label } from '../../../model/validation/names.ts';
import { each, fields, required, satisfies, unlessBlank } from '../../../model/validation/rules.ts';
import { namesIn } from '../paths.ts';
import type { Flaw, Tolerates } from './flaws.ts';
import { checkSchema, usesKeyword } from './schema.ts';

type Version = CustomResourceDefinitionVersion;
type Spec = Field<CustomResourceDefinitionSpec>;

const MAX_SELECTABLE_FIELDS = 8;
const SHARED_NAMES = {
  schema: 'validation',
  subresources: 'subresources',
  additionalPrinterColumns: 'additionalPrinterColumns',
  selectableFields: 'selectableFields',
} as const;

interface Part<K extends keyof Version> {
  readonly field: Field<Version[K]>;
  /** Undefined for a part that all versions share. */
  readonly version: Version | undefined;
}

function partsOf<K extends keyof typeof SHARED_NAMES>(spec: Spec, key: K): Part<K>[] {
  const versions = spec.at('versions').items();
  const first = versions[0]?.value[key];
  if (versions.every(({ value }) => isEqual(value[key], first))) {
    return [{ field: spec.child(SHARED_NAMES[key], first), version: undefined }];
  }
  return versions.map((version) => ({ field: version.child(key, version.value[key]), version: version.value }));
}

const among = (...words: string[]): Rule<string> =>
  satisfies((word) => words.includes(word), `must be one of ${words.join(', ')}`);

function pathUnder(...roots: string[]): Rule<string> {
  const explanation = `must be a JSON path that starts with ${roots.join(' or ')}`;
  return satisfies((path) => roots.some((root) => path.startsWith(root)), explanation);
}

const column = fields<CustomResourceColumnDefinition>(
  {
    name: required(),
    type: required(among('boolean', 'date', 'integer', 'number', 'string')),
    format: among('byte', 'date', 'date-time', 'double', 'float', 'int32', 'int64', 'password'),
  },
  (field) => field.child('JSONPath', field.value.jsonPath).check(required(pathUnder('.'))),
);

const subresources = fields<CustomResourceSubresources>({
  scale: fields<CustomResourceSubresourceScale>({
    specReplicasPath: required(pathUnder('.spec.')),
    statusReplicasPath: required(pathUnder('.status.')),
    labelSelectorPath: unlessBlank(pathUnder('.spec.', '.status.')),
  }),
});

const version = fields<Version>(
  {
    name: dns1035Label,
    deprecationWarning: satisfies(
      (text) => Buffer.byteLength(text) <= 256 && /^[\p{L}\p{M}\p{N}\p{P}\p{S} ]+$/u.test(text),
      'must be 1 to 256 bytes of printable characters',
    ),
  },
  (field) => {
    const { deprecated, deprecationWarning } = field.value;
    if (deprecationWarning !== undefined && !deprecated)
      field.at('deprecationWarning').invalid('is only for a deprecated version');
  },
);

function schemaAt(root: JSONSchemaProps, path: string): JSONSchemaProps | undefined {
  if (!/^(\.[^.[\]]+)+$/.test(path)) return undefined;
  return namesIn(path).reduce<JSONSchemaProps | undefined>(
    (schema, name) => schema && (schema.properties ? getMember(schema.properties, name) : valuesOf(schema)),
    root,
  );
}

function checkSelectable(list: Field<SelectableField[] | undefined>, root: JSONSchemaProps): void {
  const seen = new Set<string>();
  for (const path of list.items().map((item) => item.at('jsonPath'))) {
    const schema = schemaAt(root, path.value);
    if (!path.value) path.required();
    else if (!schema) path.invalid('must be a path of declared fields, such as .spec.color');
    if (!schema) continue;
    if (namesIn(path.value)[0] === 'metadata') path.invalid('must not lead into metadata');
    const isScalar = ['string', 'boolean', 'integer'].includes(schema.type ?? '') || schema['x-kubernetes-int-or-string'];
    if (!isScalar) path.invalid('must lead to a string, a boolean or an integer');
    if (seen.has(path.value)) path.duplicate();
    seen.add(path.value);
  }
  const stored = (list.scope.old as { spec: Spec['value'] } | undefined)?.spec.versions ?? [];
  const isKept = stored.some(({ selectableFields }) => isEqual(selectableFields, list.value));
  if (seen.size > MAX_SELECTABLE_FIELDS && !(isKept && list.scope.features.has('selectableFieldsRatcheted')))
    list.tooMany(seen.size, MAX_SELECTABLE_FIELDS);
}

function checkSelectableFields(spec: Spec): void {
  const schemas = partsOf(spec, 'schema');
  for (const { field, version } of partsOf(spec, 'selectableFields')) {
    if (!field.value) continue;
    const root = schemas.find((schema) => schema.version === version)?.field.value?.openAPIV3Schema;
    if (root) checkSelectable(field, root);
    else field.with('').invalid('selectable fields and schemas must either both be the same in all versions, or both differ');
  }
}

function checkList(spec: Spec): void {
  const list = spec.at('versions');
  const versions = list.value ?? [];
  const names = list.with(versions.map(({ name }) => name));
  list.check(each(version));
  if (new Set(names.value).size < versions.length) names.invalid('must contain unique version names');
  if (versions.filter(({ storage }) => storage).length !== 1)
    names.invalid('must have exactly one version marked as storage version');
  spec.child('version', versions[0]?.name).check(unlessBlank(dns1035Label));
}

const schemasOf = (spec: CustomResourceDefinitionSpec | undefined): JSONSchemaProps[] =>
  (spec?.versions ?? []).flatMap(({ schema }) => schema?.openAPIV3Schema ?? []);

/** Before apiextensions.k8s.io/v1 a version needed no schema, unless it was served and its objects were pruned. */
function requireSchemas(spec: Spec, old: CustomResourceDefinitionSpec | undefined): void {
  const mayLack = old !== undefined && schemasOf(old).length < (old.versions?.length ?? 0);
  for (const version of spec.at('versions').items()) {
    const { schema, served } = version.value;
    if (schema?.openAPIV3Schema || (mayLack && (spec.value.preserveUnknownFields || !served))) continue;
    version.child('schema').child('openAPIV3Schema').required('every version needs a schema');
  }
}

async function checkSchemas(
  spec: Spec,
  old: CustomResourceDefinitionSpec | undefined,
  tolerates: Tolerates,
  caller: Caller,
): Promise<void> {
  const previous = schemasOf(old);
  const sharesSubresources = partsOf(spec, 'subresources')[0]?.version === undefined;
  for (const { field, version } of partsOf(spec, 'schema')) {
    const root = field.value?.openAPIV3Schema;
    const users = version && !sharesSubresources ? [version] : (spec.value.versions ?? []);
    const hasStatus = users.some((user) => user.subresources?.status);
    const isStored = (old?.versions ?? []).some(
      ({ name, schema }) => (!version || name === version.name) && isEqual(schema, field.value),
    );
    if (root) await checkSchema(field.child('openAPIV3Schema', root), { hasStatus, previous, isStored, tolerates, caller });
  }
}

async function flawsOf(old: CustomResourceDefinitionSpec, { scope }: Spec, caller: Caller): Promise<Set<Flaw>> {
  const flaws = new Set<Flaw>();
  await checkSchemas(new Field(old, { ...scope, problems: [] }), old, (flaw) => Boolean(flaws.add(flaw)), caller);
  return flaws;
}

export async function checkVersions(spec: Spec, old: CustomResourceDefinitionSpec | undefined, caller: Caller): Promise<void> {
  checkList(spec);
  requireSchemas(spec, old);
  for (const { field } of partsOf(spec, 'subresources')) field.check(subresources);
  for (const { field } of partsOf(spec, 'additionalPrinterColumns')) field.check(each(column));
  checkSelectableFields(spec);

  const { versions, preserveUnknownFields: isUnpruned } = spec.value;
  const uses = (test: (keyword: string) => boolean): boolean =>
    schemasOf(spec.value).some((root) => usesKeyword(spec.with(root), test));
  if (isUnpruned && uses((keyword) => keyword === 'default'))
    spec.at('preserveUnknownFields').invalid('must be false in order to use defaults in the schema');
  // Tools send the same large definitions again and again, and these schemas have passed.
  if (isEqual(versions, old?.versions) && isUnpruned === old?.preserveUnknownFields) return;

  const { problems } = spec.scope;
  const before = problems.length;
  await checkSchemas(spec, old, () => false, caller);
  if (!old || problems.length === before) return;
  const kept = await flawsOf(old, spec, caller);
  // Pruning, defaults and Kubernetes' own keywords all rely on a structural schema.
  if (!isUnpruned || uses((keyword) => keyword === 'default' || keyword.startsWith('x-kubernetes-')))
    kept.delete('not structural');
  if (kept.size === 0) return;
  problems.length = before;
  await checkSchemas(spec, old, (flaw) => kept.has(flaw), caller);
}
