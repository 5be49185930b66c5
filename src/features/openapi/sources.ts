// What one server's OpenAPI documents are made from.

import type { JsonObject } from '../../base/json.ts';
import { nextTurn, shouldYield } from '../../base/runtime/scheduler.ts';
import { splitApiVersion } from '../../model/object.ts';
import type { Features } from '../../model/release/features.ts';
import { gitVersion } from '../../model/release/version.ts';
import type { CustomResourceDefinition } from '../../model/schema/types/apiextensions-v1.ts';
import type { Core } from '../../rest/core.ts';
import type { Resource } from '../../rest/resource.ts';
import type { Stored } from '../../rest/view.ts';
import { DEFINITIONS, outlineOf } from '../crd/definition.ts';
import type { Listing } from '../discovery/directory.ts';
import { digestOf } from '../discovery/etag.ts';
import { customDefinitions, type StandardTexts } from './custom-definitions.ts';
import { Definitions } from './definitions.ts';
import { loadDescriptions } from './descriptions.ts';
import { type Dialect, META } from './dialect.ts';
import { type Operation, PAGES, resourceOperations } from './operations.ts';
import { printPaths } from './paths.ts';

/** A piece of a document. */
export interface Part {
  readonly paths: JsonObject;
  readonly definitions: JsonObject;
}

const builtinApiVersions = ({ versions }: Listing): string[] =>
  [...versions.values()]
    .filter(({ resources }) => resources.some(({ kind }) => !kind.custom))
    .map(({ apiVersion }) => apiVersion);

export class Sources {
  readonly features: Features;
  private readonly core: Core;
  /** The catalog replaces a custom resource whenever its definition changes. */
  private readonly fingerprints = new WeakMap<Resource, string>();
  private standardTexts: Promise<StandardTexts> | undefined;

  constructor(core: Core) {
    this.core = core;
    this.features = core.features;
  }

  get info(): JsonObject {
    return { title: 'Kubernetes', version: `1.${this.features.release}` };
  }

  /** Identifies a document by what it would be made from, so that it need not be made. All servers of a cluster agree on it. */
  async hash(resources: readonly Resource[], others: readonly string[]): Promise<string> {
    const fingerprints = [gitVersion(this.features.release), this.features.fingerprint, ...others];
    for (const resource of resources) {
      if (shouldYield()) await nextTurn();
      fingerprints.push(this.fingerprint(resource));
    }
    return digestOf(fingerprints.join('\n'));
  }

  /** The paths of a resource, and the definitions of its own types if it is a custom one. */
  async resourcePart(resource: Resource, dialect: Dialect): Promise<Part> {
    const definition = this.definitionOf(resource)?.read();
    if (resource.kind.custom && !definition) return { paths: {}, definitions: {} };
    const paths = printPaths(resourceOperations(resource), dialect, this.features);
    if (!definition) return { paths, definitions: {} };
    this.standardTexts ??= loadDescriptions().then((describe) => describe('io.k8s.api.core.v1.Binding')?.fields ?? {});
    return { paths, definitions: customDefinitions(resource, definition, dialect, await this.standardTexts) };
  }

  /** The definitions of all the built-in types that these need. */
  async builtinDefinitions(
    resources: readonly Resource[],
    others: readonly Operation[],
    dialect: Dialect,
    listing: Listing,
  ): Promise<JsonObject> {
    const describe = await loadDescriptions();
    const wanted = new Definitions({
      dialect,
      release: this.features.release,
      hidesEnums: !this.features.has('OpenAPIEnums'),
      describe,
      apiVersions: builtinApiVersions(listing),
    });
    for (const { reply } of others) if (reply) wanted.want(reply);
    for (const resource of resources) {
      if (shouldYield()) await nextTurn();
      for (const name of builtinTypesOf(resource)) wanted.want(name);
    }
    const definitions: JsonObject = {};
    for (const [name, definition] of wanted.entries()) {
      definitions[name] = definition;
      if (shouldYield()) await nextTurn();
    }
    return definitions;
  }

  private fingerprint(resource: Resource): string {
    let fingerprint = this.fingerprints.get(resource);
    if (fingerprint === undefined) {
      const stored = this.definitionOf(resource);
      const { uid, generation } = (stored && outlineOf(stored).crd?.metadata) ?? {};
      fingerprint = [resource.apiVersion, resource.resource, resource.kind.kind, resource.listKind, uid, generation].join(' ');
      this.fingerprints.set(resource, fingerprint);
    }
    return fingerprint;
  }

  private definitionOf({ kind: { custom } }: Resource): Stored<CustomResourceDefinition> | undefined {
    return custom && this.core.objects.view<CustomResourceDefinition>(DEFINITIONS).entry('', custom.definition);
  }
}

function builtinTypesOf(resource: Resource): string[] {
  if (!resource.kind.custom) return resourceOperations(resource).flatMap(({ body, reply }) => [body ?? [], reply ?? []].flat());
  const meta = ['DeleteOptions', 'ListMeta', 'ObjectMeta', 'Patch', 'Status'].map((name) => `${META}.${name}`);
  return resource.subresources.has('scale') ? [...meta, 'io.k8s.api.autoscaling.v1.Scale'] : meta;
}

/** The built-in paths that say what is below them or describe the server, without their leading slash. */
export function discoveryPaths(listing: Listing): string[] {
  const paths = builtinApiVersions(listing).flatMap((apiVersion) => {
    const { group } = splitApiVersion(apiVersion);
    return group ? ['apis', `apis/${group}`, `apis/${apiVersion}`] : ['api', `api/${apiVersion}`];
  });
  return [...new Set(paths), ...PAGES.keys()];
}
