// Between the version in which a custom resource is stored and those in which it is served. An object is read with the
// defaults of the version that it was stored in, and then pruned to the version that it is converted to.
import type { Caller } from '../../base/caller.ts';
import type { JsonObject } from '../../base/json.ts';
import type { ApiObject, MaybePromise } from '../../model/object.ts';
import type { CustomResourceDefinition, WebhookConversion } from '../../model/schema/types/apiextensions-v1.ts';
import type { Core } from '../../rest/core.ts';
import type { Storage } from '../../rest/kind.ts';
import type { VersionSchemas } from './version-schemas.ts';

export class Converter {
  readonly #core: Core;
  readonly #schemas: VersionSchemas;
  readonly #storageApiVersion: string;
  readonly #webhook: WebhookConversion | undefined;
  /** The versions in which objects may be stored now. */
  readonly #storedApiVersions: readonly string[];

  constructor(core: Core, { spec, status }: CustomResourceDefinition, schemas: VersionSchemas) {
    this.#core = core;
    this.#schemas = schemas;
    this.#storageApiVersion = `${spec.group}/${spec.versions?.find(({ storage }) => storage)?.name}`;
    this.#webhook = spec.conversion?.strategy === 'Webhook' ? spec.conversion.webhook : undefined;
    this.#storedApiVersions = (status.storedVersions ?? []).map((version) => `${spec.group}/${version}`);
  }

  storageFor(apiVersion: string): Storage<ApiObject> {
    const storage: Storage<JsonObject> = {
      apiVersion: this.#storageApiVersion,
      isRemote:
        this.#webhook !== undefined &&
        [this.#storageApiVersion, ...this.#storedApiVersions].some((other) => other !== apiVersion),
      toStored: (object, caller) => this.#toStored(object, caller) as MaybePromise<unknown> as MaybePromise<ApiObject>,
      toVersion: async (object, wanted, caller) => (await this.#translate([object], wanted, caller))[0] as unknown as ApiObject,
      fromStored: (objects) => this.#fromStored(objects as unknown as JsonObject[], apiVersion),
    };
    return storage as unknown as Storage<ApiObject>;
  }

  #toStored(object: JsonObject, caller: Caller | undefined): MaybePromise<JsonObject | undefined> {
    const converted = this.#convert([object], this.#storageApiVersion, caller);
    return converted instanceof Promise ? converted.then(([stored]) => stored) : converted[0];
  }

  #fromStored(objects: JsonObject[], apiVersion: string): MaybePromise<JsonObject[]> {
    const read = objects.map((object) => this.#schemas.of(String(object.apiVersion)).fromStorage(object));
    return this.#convert(read, apiVersion, undefined);
  }

  #convert(objects: JsonObject[], apiVersion: string, caller: Caller | undefined): MaybePromise<JsonObject[]> {
    const foreign = objects.filter((object) => object.apiVersion !== apiVersion);
    if (foreign.length === 0) return objects;
    const finish = (converted: JsonObject[]): JsonObject[] => {
      const next = converted.values();
      const schema = this.#schemas.of(apiVersion);
      return objects.map((object) =>
        object.apiVersion === apiVersion ? object : schema.fromConversion(next.next().value ?? object),
      );
    };
    const converted = this.#translate(foreign, apiVersion, caller);
    return converted instanceof Promise ? converted.then(finish) : finish(converted);
  }

  /** Without a webhook, versions differ only in their name. */
  #translate(objects: JsonObject[], apiVersion: string, caller: Caller | undefined): MaybePromise<JsonObject[]> {
    const webhook = this.#webhook;
    if (!webhook) return objects.map((object) => ({ ...object, apiVersion }));
    return import('./conversion-webhook.ts').then(({ convertByWebhook }) =>
      convertByWebhook(this.#core, webhook, objects, apiVersion, caller),
    );
  }
}
