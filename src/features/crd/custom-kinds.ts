// Makes a kind declaration of each version of a definition. The verbs then serve it as they serve a built-in kind.

import { forbidden, invalid } from '../../base/errors.ts';
import { isObject, type Json, type JsonObject } from '../../base/json.ts';
import { DecodeError, type Report } from '../../model/codec/decode-error.ts';
import { holdsFraction, mayHoldFractions } from '../../model/codec/json/fractions.ts';
import { MalformedResource } from '../../model/custom-schema/normalize.ts';
import type { ApiObject, MaybePromise } from '../../model/object.ts';
import type { CustomResourceDefinition, CustomResourceDefinitionVersion } from '../../model/schema/types/apiextensions-v1.ts';
import type { Field } from '../../model/validation/field.ts';
import { dnsSubdomain } from '../../model/validation/names.ts';
import type { Core } from '../../rest/core.ts';
import type { Custom, Kept, Kind, Part, Write } from '../../rest/kind.ts';
import type { Stored } from '../../rest/view.ts';
import { compareVersions } from '../discovery/order.ts';
import { columnsOf } from './columns.ts';
import { Converter } from './conversion.ts';
import { type Definition, groupOf } from './definition.ts';
import { namesIn, valueAt } from './paths.ts';
import { checkScale, scalingOf } from './scale.ts';
import type { Validator } from './validator.ts';
import { VersionSchemas } from './version-schemas.ts';

/** A version without its schema, which must not stay in memory. */
type Version = Omit<CustomResourceDefinitionVersion, 'schema'>;

/** What the versions of one definition share. */
interface Family {
  readonly definition: Definition;
  readonly group: string;
  readonly plural: string;
  readonly kind: string;
  readonly isNamespaced: boolean;
  readonly versions: readonly Version[];
  readonly schemas: VersionSchemas;
  readonly converter: Converter;
  readonly features: Core['features'];
}

function deprecationOf({ group, kind, versions }: Family, version: Version): string | undefined {
  if (!version.deprecated || version.deprecationWarning) return version.deprecationWarning;
  const current = versions.filter(({ served, deprecated }) => served && !deprecated).map(({ name }) => name);
  const best = current.sort(compareVersions).find((name) => compareVersions(name, version.name) < 0);
  return `${group}/${version.name} ${kind} is deprecated${best ? `; use ${group}/${best} ${kind}` : ''}`;
}

function selectableOf({ selectableFields = [] }: Version): Kind['selectable'] {
  const readers = selectableFields.map(({ jsonPath }) => {
    const names = namesIn(jsonPath);
    const read = (object: ApiObject): string => {
      const value = valueAt(object, names);
      return ['string', 'number', 'bigint', 'boolean'].includes(typeof value) ? String(value) : '';
    };
    return [jsonPath.slice(1), read] as const;
  });
  return Object.fromEntries(readers);
}

function customOf({ definition, group, kind, schemas }: Family, apiVersion: string): Custom<ApiObject> {
  return {
    definition: definition.name,
    isTerminating: () => definition.isTerminating,
    get schema() {
      return schemas.of(apiVersion).ownership;
    },
    decode(value: Json, report?: Report, kept?: Kept): ApiObject {
      if (!isObject(value) || !value.kind) throw new DecodeError("Object 'Kind' is missing");
      const whole = value.metadata ? value : { ...value, metadata: {} };
      try {
        return schemas.of(apiVersion).fromRequest(whole, report, kept) as unknown as ApiObject;
      } catch (error) {
        // An applied object is not decoded again, so it is validation that finds a malformed resource in it.
        if (kept !== 'nulls' || !(error instanceof MalformedResource)) throw error;
        const problem = { reason: 'FieldValueInvalid', field: error.field, explanation: error.why } as const;
        throw invalid({ group, kind }, String((whole.metadata as JsonObject).name), [problem]);
      }
    },
  };
}

function refuseWhileTerminating({ definition, group, plural }: Family, name = ''): void {
  if (!definition.isTerminating) return;
  throw forbidden({ group, resource: plural }, name, 'create not allowed while custom resource definition is terminating');
}

function validationOf(family: Family, version: Version, isStatusWrite: boolean): NonNullable<Kind['validate']> {
  const type = { apiVersion: `${family.group}/${version.name}`, kind: family.kind };
  const scale = version.subresources?.scale;
  return (object: Field<ApiObject>, { old, caller }: Write<ApiObject>): MaybePromise<void> => {
    if (!old) refuseWhileTerminating(family, object.value.metadata.name);
    const mistyped = (['kind', 'apiVersion'] as const).filter((name) => object.value[name] !== type[name]);
    for (const name of mistyped) object.at(name).invalid(`must be ${type[name]}`);
    if (scale && mistyped.length === 0) checkScale(object, scale, isStatusWrite);
    const schema = family.schemas.of(type.apiVersion);
    const run = (validate: Validator): MaybePromise<void> =>
      validate(object as Field<unknown> as Field<JsonObject>, old as unknown as JsonObject, isStatusWrite, caller);
    return schema.validator ? run(schema.validator) : schema.loadValidator().then(run);
  };
}

/** Unlike that of a built-in kind, it keeps the metadata as stored. */
function statusOf(family: Family, version: Version): Part<ApiObject> {
  const validate = validationOf(family, version, true);
  return {
    ignored: family.features.has('customStatusOwnsNoMetadata') ? [['metadata'], ['spec']] : undefined,
    prepare(object, { old }) {
      object.metadata = { ...old.metadata, managedFields: object.metadata.managedFields };
    },
    validate: (object, _old, write) => validate(object, write),
  };
}

/** The part whose change raises the generation. A `1.0` differs from the `1` that is stored, so it counts each time. */
function contentOf(object: ApiObject): unknown {
  const { metadata: _, ...content } = object;
  return mayHoldFractions(object) && holdsFraction(content) ? [content] : content;
}

function kindOf(family: Family, version: Version): Kind {
  const { singular, listKind, shortNames, categories } = family.definition.acceptedNames;
  const apiVersion = `${family.group}/${version.name}`;
  const { status, scale } = version.subresources ?? {};
  let columns: Kind['columns'];
  return {
    apiVersion,
    kind: family.kind,
    resource: family.plural,
    singular,
    listKind,
    shortNames,
    categories,
    isNamespaced: family.isNamespaced,
    isHidden: !version.served,
    deprecation: deprecationOf(family, version),
    name: dnsSubdomain,
    checksNamesOnce: true,
    needsResourceVersion: true,
    validate: validationOf(family, version, false),
    generation: contentOf,
    status: status && statusOf(family, version),
    scale: scale && scalingOf(scale),
    selectable: selectableOf(version),
    get columns() {
      columns ??= columnsOf(version.additionalPrinterColumns);
      return columns;
    },
    storage: family.converter.storageFor(apiVersion),
    custom: customOf(family, apiVersion),
  };
}

function schemasOf(stored: Pick<Stored<CustomResourceDefinition>, 'read'>): VersionSchemas {
  return new VersionSchemas(() => stored.read());
}

/** `crd` is what `stored` holds. Nothing that is returned keeps it alive. */
export function kindsOf(
  core: Core,
  definition: Definition,
  crd: CustomResourceDefinition,
  stored: Pick<Stored<CustomResourceDefinition>, 'read'>,
): Kind[] {
  const schemas = schemasOf(stored);
  const family: Family = {
    definition,
    group: groupOf(definition.name),
    plural: crd.spec.names.plural,
    kind: definition.acceptedNames.kind,
    isNamespaced: crd.spec.scope === 'Namespaced',
    versions: (crd.spec.versions ?? []).map(({ schema: _, ...version }) => version),
    schemas,
    converter: new Converter(core, crd, schemas),
    features: core.features,
  };
  return family.versions.map((version) => kindOf(family, version));
}
