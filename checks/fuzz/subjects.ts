// The resources that cases are about, as the real server describes them, each with objects to start from.

import type { JsonObject } from '../../src/base/json.ts';
import control from '../parity/scenarios/kinds/_samples/_control.mjs';
import core from '../parity/scenarios/kinds/_samples/_core.mjs';
import devices from '../parity/scenarios/kinds/_samples/_devices.mjs';
import networking from '../parity/scenarios/kinds/_samples/_networking.mjs';
import pods from '../parity/scenarios/kinds/_samples/_pods.mjs';
import storage from '../parity/scenarios/kinds/_samples/_storage.mjs';
import workloads from '../parity/scenarios/kinds/_samples/_workloads.mjs';
import { makeDefinition } from './definitions.ts';
import { Random } from './random.ts';
import { type Schema, Schemas } from './schemas.ts';
import type { Server } from './server.ts';
import type { Shape } from './spoil.ts';
import { type Case, NAME, NAMESPACE } from './step.ts';
import { edited, textAt, valueAt, withTexts } from './tree.ts';

export interface Subject extends Shape, Omit<Case, 'steps'> {
  readonly apiVersion: string;
  readonly isNamespaced: boolean;
  /** False for a kind that is only answered, such as a review. */
  readonly isStored: boolean;
  readonly subresources: readonly string[];
  /** The other versions that serve the same objects. */
  readonly otherVersions: readonly string[];
  /** Without any, objects are made from the schema. */
  readonly seeds: readonly JsonObject[];
}

interface Sampled {
  apiVersion: string;
  kind: string;
  samples: Record<string, JsonObject | ((copy: number) => JsonObject)>;
}

interface Definition {
  spec: {
    group: string;
    scope: string;
    names: { plural: string; kind: string };
    versions: { name: string; served: boolean; schema: { openAPIV3Schema: Schema }; subresources?: object }[];
  };
}

const RESTLESS = ['APIService', 'CustomResourceDefinition', 'FlowSchema'];
/** A larger manifest costs time, and shows no more. */
const MAX_SEED_CHARACTERS = 12_000;

function samples(): JsonObject[] {
  const kinds = [control, core, devices, networking, pods, storage, workloads].flat() as unknown as Sampled[];
  return kinds.flatMap(({ apiVersion, kind, samples: written }) =>
    Object.values(written).map((sample) =>
      withTexts({ apiVersion, kind, ...(typeof sample === 'function' ? sample(1) : sample) }, { '"sweep"': `"${NAMESPACE}"` }),
    ),
  );
}

/** The name of these kinds follows from their content. */
const KEEPS_NAME = ['APIService', 'CustomResourceDefinition', 'IPAddress'];

function seedsOf(objects: readonly JsonObject[], apiVersion: string, kind: string): JsonObject[] {
  return objects
    .filter(
      (object) => object.apiVersion === apiVersion && object.kind === kind && JSON.stringify(object).length < MAX_SEED_CHARACTERS,
    )
    .map((object) => edited(object, ['metadata', 'namespace'], undefined))
    .map((object) => (KEEPS_NAME.includes(kind) ? object : edited(object, ['metadata', 'name'], NAME)));
}

const collectionOf = (apiVersion: string, resource: string, isNamespaced: boolean): string =>
  `/${apiVersion === 'v1' ? 'api' : 'apis'}/${apiVersion}${isNamespaced ? `/namespaces/${NAMESPACE}` : ''}/${resource}`;

export async function builtinSubjects(reference: Server, manifests: readonly JsonObject[], seed: string): Promise<Subject[]> {
  const random = new Random(seed);
  const definitions = random.times(60, 60, () => makeDefinition(random, 'spoiled.example.com'));
  // A definition or an APIService from a manifest would take the place of one that other cases use.
  const objects = [...samples(), ...definitions, ...manifests.filter(({ kind }) => !RESTLESS.includes(String(kind)))];
  const schemas = new Schemas();
  const subjects: Subject[] = [];
  // The index is JSON that is served as plain text.
  const index: JsonObject = JSON.parse(String((await reference.get('/openapi/v3')).body)).paths;
  for (const path of Object.keys(index)
    .filter((name) => /^(api|apis\/[^/]+)\/v\w+$/.test(name))
    .sort()) {
    const apiVersion = path.replace(/^apis?\//, '');
    const published = valueAt((await reference.get(`/openapi/v3/${path}`)).body, ['components', 'schemas']) as Record<
      string,
      Schema
    >;
    Object.assign(schemas.named, { ...published, ...schemas.named });
    const listed = valueAt((await reference.get(`/${path}`)).body, ['resources']);
    const resources = listed as { name: string; kind: string; namespaced: boolean; verbs: string[] }[];
    for (const { name, kind, namespaced, verbs } of resources) {
      if (name.includes('/') || !verbs.includes('create')) continue;
      const root = schemas.ofKind(apiVersion, kind);
      const seeds = seedsOf(objects, apiVersion, kind);
      for (const object of seeds) schemas.learn(root, object);
      subjects.push({
        ...{ apiVersion, kind, schemas, root, seeds },
        collection: collectionOf(apiVersion, name, namespaced),
        isNamespaced: namespaced,
        isStored: verbs.includes('get'),
        isRestless: RESTLESS.includes(kind),
        subresources: resources.flatMap((other) => (other.name.startsWith(`${name}/`) ? other.name.slice(name.length + 1) : [])),
        otherVersions: kind === 'HorizontalPodAutoscaler' ? ['autoscaling/v1', 'autoscaling/v2'] : [],
      });
    }
  }
  return subjects;
}

export function customSubject(definition: JsonObject, schemas: Schemas, manifests: readonly JsonObject[]): Subject {
  const { group, scope, names, versions } = (definition as unknown as Definition).spec;
  const served = versions.filter((version) => version.served);
  const version = served.find(({ name }) => seedsOf(manifests, `${group}/${name}`, names.kind).length > 0) ?? served[0];
  const apiVersion = `${group}/${version?.name}`;
  const declared = version?.schema.openAPIV3Schema;
  const metadata = { $ref: 'io.k8s.apimachinery.pkg.apis.meta.v1.ObjectMeta' };
  const root = { ...declared, properties: { ...declared?.properties, metadata } };
  const seeds = seedsOf(manifests, apiVersion, names.kind);
  for (const object of seeds) schemas.learn(root, object);
  return {
    ...{ apiVersion, kind: names.kind, schemas, root, seeds, definition },
    collection: collectionOf(apiVersion, names.plural, scope === 'Namespaced'),
    isNamespaced: scope === 'Namespaced',
    isStored: true,
    subresources: Object.keys(version?.subresources ?? {}),
    otherVersions: served.length > 1 ? served.map(({ name }) => `${group}/${name}`) : [],
  };
}

/** The definitions among the manifests, without the webhooks that nothing here would answer. */
export function realDefinitions(manifests: readonly JsonObject[]): JsonObject[] {
  const definitions = manifests.filter(({ kind }) => kind === 'CustomResourceDefinition');
  const byName = new Map(definitions.map((definition) => [textAt(definition, 'metadata', 'name'), definition]));
  return [...byName.values()]
    .filter((definition) => JSON.stringify(definition).length < 10 * MAX_SEED_CHARACTERS)
    .map((definition) => edited(definition, ['spec', 'conversion'], undefined));
}
