// The compiled schemas of one CRD. Until a resource of it is first used, it holds only a way to read the definition.
import type { JsonObject } from '../../base/json.ts';
import type { Report } from '../../model/codec/decode-error.ts';
import { compileNode, type SchemaNode } from '../../model/custom-schema/node.ts';
import { normalize } from '../../model/custom-schema/normalize.ts';
import { objectSchemaOf } from '../../model/custom-schema/ownership.ts';
import { splitApiVersion } from '../../model/object.ts';
import type { ObjectSchema } from '../../model/schema/schema.ts';
import type { CustomResourceDefinition, JSONSchemaProps } from '../../model/schema/types/apiextensions-v1.ts';
import type { Kept } from '../../rest/kind.ts';
import type { Validator } from './validator.ts';

const ANY_OBJECT: JSONSchemaProps = { 'x-kubernetes-preserve-unknown-fields': true };

/** Descriptions are most of a real schema's size, and only OpenAPI needs them. */
function dropDescriptions(node: SchemaNode): SchemaNode {
  node.keywords.description = undefined;
  for (const child of [node.items, node.others, ...node.properties.values()]) if (child) dropDescriptions(child);
  return node;
}

class VersionSchema {
  /** Set once `loadValidator` has resolved. */
  validator: Validator | undefined;
  readonly #root: SchemaNode;
  readonly #keepsUnknown: boolean;
  #ownership: ObjectSchema | undefined;
  #loading: Promise<Validator> | undefined;

  constructor(schema: JSONSchemaProps, keepsUnknown: boolean) {
    this.#root = dropDescriptions(compileNode(schema, true));
    this.#keepsUnknown = keepsUnknown;
  }

  get ownership(): ObjectSchema {
    this.#ownership ??= objectSchemaOf(this.#root, this.#root.isOpen || this.#keepsUnknown);
    return this.#ownership;
  }

  loadValidator(): Promise<Validator> {
    this.#loading ??= import('./validator.ts').then(async ({ compileValidator }) => {
      this.validator = await compileValidator(this.#root);
      return this.validator;
    });
    return this.#loading;
  }

  fromRequest(object: JsonObject, report: Report | undefined, kept: Kept | undefined): JsonObject {
    const keepsUnknown = this.#keepsUnknown || kept === 'unknown fields';
    return normalize(this.#root, object, {
      addsDefaults: true,
      keepsUnknown,
      keepsNulls: kept === 'nulls',
      report,
    }) as JsonObject;
  }

  fromStorage(object: JsonObject): JsonObject {
    const read = normalize(this.#root, object, {
      addsDefaults: true,
      keepsUnknown: this.#keepsUnknown,
      isLenient: true,
    }) as JsonObject;
    // Early releases stored custom resources without a generation.
    (read.metadata as JsonObject).generation ||= 1;
    return read;
  }

  fromConversion(object: JsonObject): JsonObject {
    return normalize(this.#root, object, {
      addsDefaults: false,
      keepsUnknown: this.#keepsUnknown,
      isLenient: true,
    }) as JsonObject;
  }
}

export class VersionSchemas {
  readonly #read: () => CustomResourceDefinition;
  readonly #byApiVersion = new Map<string, VersionSchema>();

  /** `read` gives a fresh copy of the definition. */
  constructor(read: () => CustomResourceDefinition) {
    this.#read = read;
  }

  /** An object that is still stored in a version that the definition has dropped is taken as it is. */
  of(apiVersion: string): VersionSchema {
    let compiled = this.#byApiVersion.get(apiVersion);
    if (!compiled) {
      const { spec } = this.#read();
      const version = spec.versions?.find(({ name }) => name === splitApiVersion(apiVersion).version);
      compiled = new VersionSchema(
        version ? (version.schema?.openAPIV3Schema ?? {}) : { ...ANY_OBJECT },
        spec.preserveUnknownFields === true,
      );
      this.#byApiVersion.set(apiVersion, compiled);
    }
    return compiled;
  }
}
