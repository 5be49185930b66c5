// Takes one object through the steps of a create, as a dry run. A step that refuses does not keep the next from its say.
import { clone, isObject, type JsonObject } from '../../../base/json.ts';
import type { ApiObject } from '../../../model/object.ts';
import { builtinSchema } from '../../../model/schema/builtin.ts';
import type { Schema } from '../../../model/schema/schema.ts';
import type { Core } from '../../../rest/core.ts';
import type { Resource } from '../../../rest/resource.ts';
import { clearSystemFields, insert } from '../../../rest/write/create.ts';
import {
  admissionRequestOf,
  admit,
  bodyTypeOf,
  decodeValue,
  ensureNamespace,
  type Job,
  mutate,
  writeOf,
} from '../../../rest/write/job.ts';
import { applyRules } from '../../../rest/write/rules.ts';
import { error, type Remark, skipped, warning } from '../finding.ts';
import type { Manifest } from '../input/manifests.ts';
import { pathOf, pathTo } from '../locate.ts';
import { Shape, schemaAt, unknownField } from '../shape.ts';
import { assumeNamespace } from './assumptions.ts';
import { Hearing } from './hearing.ts';

export class Trial {
  /** The object as it would be stored, once it is known to be valid. Unknown fields do not keep it from that. */
  valid: ApiObject | undefined;
  readonly #hearing: Hearing;
  readonly #shape = new Shape();
  #job: Job;

  constructor(
    core: Core,
    readonly manifest: Manifest,
    readonly resource: Resource,
    namespace: string,
    readonly isReplaced: boolean,
  ) {
    this.#hearing = new Hearing(manifest, core.stopping, isReplaced);
    this.#job = {
      core,
      caller: this.#hearing,
      resource,
      namespace,
      name: '',
      subresource: '',
      part: undefined,
      type: bodyTypeOf(resource),
      manager: undefined,
      isDryRun: true,
      skipsAdmission: false,
      options: {},
    };
  }

  get remarks(): Remark[] {
    const { remarks, lost } = this.#shape;
    const isOwnProblem = (remark: Remark): boolean => {
      const path = lost.length > 0 ? pathOf(this.manifest, remark) : [];
      return !lost.some((above) => above.every((step, at) => path[at] === step));
    };
    return [...remarks, ...this.#hearing.remarks.filter(isOwnProblem)];
  }

  async run(): Promise<void> {
    const { kind, isStored } = this.resource;
    const hearing = this.#hearing;
    if (kind.deprecation) hearing.remarks.push(warning(kind.deprecation, 'apiVersion'));
    try {
      const decoded = this.#decode();
      hearing.isMalformed = this.#shape.lost.length > 0;
      if (isStored) await this.#create(decoded);
      else if (kind.compute) hearing.remarks.push(error('it can only be read', 'kind'));
      else hearing.remarks.push(skipped('this is a request that a cluster answers, so only its fields were checked', 'kind'));
    } catch (cause) {
      hearing.refuse(cause);
    }
  }

  refuse(cause: unknown): void {
    this.#hearing.refuse(cause);
  }

  /** For an object that had to be there before the policies and webhooks were. */
  async faceLaterPolicies(): Promise<void> {
    if (!this.valid) return;
    this.#hearing.isForPoliciesOnly = true;
    await mutate(this.#job, clone(this.valid), undefined)
      .then((object) => this.#validateByAdmission(object))
      .catch((cause) => this.refuse(cause));
  }

  #decode(): ApiObject {
    const { object, id } = this.manifest;
    const { type } = this.#job;
    const shape = this.#shape;
    const metadataSchema = builtinSchema('meta.k8s.io/v1', 'ObjectMeta');
    // A custom object's wrong types are found by its validation.
    const mended: JsonObject = type.custom
      ? { ...object, metadata: shape.member('metadata', metadataSchema, object.metadata) }
      : shape.object(type.schema, object);
    const reportUnknown = (problem: string): void => {
      const path = pathTo(object, JSON.parse(problem.slice(problem.indexOf('"'))));
      shape.remarks.push(unknownField(path, path.slice(0, -1).reduce<Schema | undefined>(schemaAt, type.schema)));
    };
    // What `kubectl get -o yaml` adds belongs to the cluster that it came from.
    const {
      resourceVersion: _,
      managedFields: __,
      ...metadata
    } = isObject(mended.metadata) ? mended.metadata : ({} as JsonObject);
    return decodeValue(type, { ...mended, apiVersion: id.apiVersion, kind: id.kind, metadata }, type.custom && reportUnknown);
  }

  async #enterNamespace(object: ApiObject): Promise<void> {
    const { core, namespace } = this.#job;
    const refusal = namespace ? await assumeNamespace(core, namespace) : undefined;
    if (refusal) {
      for (const { message = '' } of refusal.details?.causes?.filter(({ field }) => field === 'metadata.name') ?? [])
        this.#hearing.remarks.push(error(message, 'metadata.namespace'));
      // Its other problems are still worth knowing.
      this.#job = { ...this.#job, namespace: 'default' };
      await assumeNamespace(core, 'default');
    }
    object.metadata.namespace = undefined;
    ensureNamespace(this.#job, object);
  }

  async #create(decoded: ApiObject): Promise<void> {
    clearSystemFields(decoded);
    await this.#enterNamespace(decoded);
    const object = await mutate(this.#job, decoded, undefined);
    try {
      await insert(this.#job, object);
      if (!this.#hearing.isRefused) this.valid = object;
    } catch (cause) {
      this.#hearing.refuse(cause);
      await this.#lookFurther(object);
    }
  }

  async #lookFurther(object: ApiObject): Promise<void> {
    const [job, hearing] = [this.#job, this.#hearing];
    const { kind } = this.resource;
    const write = writeOf(job, undefined);
    hearing.isMalformed = true;
    // These steps come before validation, so it may not have run.
    if (kind.reserve || kind.authorize) await applyRules(job, object, write).catch((cause) => hearing.refuse(cause));
    try {
      const refused = hearing.remarks.flatMap(({ severity, field }) => (severity === 'error' && field ? field : []));
      const isOfRefused = (text: string): boolean => refused.some((field) => field.startsWith(text.split(': ', 1).join()));
      for (const text of kind.warnings?.(object, write) ?? []) if (!isOfRefused(text)) hearing.warn(text);
    } catch {
      // Warnings are written for valid objects. They come once this one is.
    }
    await this.#validateByAdmission(object);
  }

  async #validateByAdmission(object: ApiObject): Promise<void> {
    await admit(this.#job, 'validate', admissionRequestOf(this.#job, 'CREATE', object, undefined));
  }
}
