// The scale subresource: a Scale that stands for the replicas of its parent.

import { badRequest, conflict, internalError, invalid } from '../base/errors.ts';
import { clone, getMember, isObject, type Json, type JsonObject, setMember } from '../base/json.ts';
import { OTHER_OBJECT } from '../base/phrases/verbs.ts';
import type { Problem } from '../base/problems.ts';
import type { Exchange } from '../http/exchange.ts';
import { managedFieldsOfParent, managedFieldsOfScale } from '../model/apply/index.ts';
import type { ApiObject } from '../model/object.ts';
import type { Features } from '../model/release/features.ts';
import type { Scale } from '../model/schema/types/autoscaling-v1.ts';
import { Field } from '../model/validation/field.ts';
import { validateMetadata } from '../model/validation/metadata.ts';
import { dnsSubdomain } from '../model/validation/names.ts';
import { nonNegative } from '../model/validation/rules.ts';
import type { Entry } from '../storage/cache/entry.ts';
import { ageColumn } from './columns.ts';
import type { Column, Scaling } from './kind.ts';
import type { Format } from './output/format.ts';
import { sendObjectAs } from './output/single.ts';
import { type Resource, SCALE } from './resource.ts';

const NAME: Column<Scale> = {
  name: 'Name',
  description: 'The name of the scaled object.',
  cell: ({ metadata }) => metadata.name ?? '',
};
const DESIRED: Column<Scale> = {
  name: 'Desired',
  type: 'integer',
  description: 'How many replicas are wanted.',
  cell: ({ spec }) => spec.replicas ?? 0,
};
const AVAILABLE: Column<Scale> = {
  name: 'Available',
  type: 'integer',
  description: 'How many replicas there are.',
  cell: ({ status }) => status.replicas,
};

const CUSTOM_COLUMNS: readonly Column<Scale>[] = [
  { ...NAME, format: 'name' },
  { ...DESIRED, cell: ({ spec }) => spec.replicas ?? null },
  AVAILABLE,
  { ...ageColumn, type: 'date' },
];

/** What a patch is shown when a custom resource has no count yet, so that one which sets none can be refused. */
const UNSET_REPLICAS = -(2 ** 31);

const scalingOf = (resource: Resource): Scaling<ApiObject> => resource.kind.scale as Scaling<ApiObject>;

function wantedReplicas(resource: Resource, parent: ApiObject): Json | undefined {
  let value: Json | undefined = parent as unknown as JsonObject;
  for (const step of scalingOf(resource).replicasPath) value = isObject(value) ? getMember(value, step) : undefined;
  return value;
}

/** The Scale of an object, with the managers of its replicas when it is about to be written. */
export function scaleOf(resource: Resource, parent: ApiObject, hasManagers: boolean): Scale {
  const scaling = scalingOf(resource);
  const { name, namespace, uid, resourceVersion, creationTimestamp, managedFields } = parent.metadata;
  const { replicas, selector } = scaling.status(parent);
  const wanted = Number(wantedReplicas(resource, parent) ?? (resource.kind.custom && hasManagers ? UNSET_REPLICAS : 0));
  const metadata: Scale['metadata'] = { name, namespace, uid, resourceVersion, creationTimestamp };
  if (hasManagers) metadata.managedFields = managedFieldsOfScale(managedFields, scaling.replicasPath);
  return { metadata, spec: wanted ? { replicas: wanted } : {}, status: { replicas, ...(selector && { selector }) } };
}

/** A copy of the parent with what a Scale asks for. */
export function withScale(resource: Resource, parent: ApiObject, scale: Scale, features: Features): ApiObject {
  const problems: Problem[] = [];
  const field = new Field(scale, { object: scale, old: undefined, features, problems });
  validateMetadata(field.at('metadata'), {
    name: dnsSubdomain,
    needsQualifiedFinalizers: true,
    isNamespaced: resource.kind.isNamespaced,
  });
  field.at('spec').at('replicas').check(nonNegative);
  if (problems.length > 0 && !resource.kind.custom)
    throw invalid({ group: 'autoscaling', kind: 'Scale' }, scale.metadata.name ?? '', problems);

  const { replicasPath } = scalingOf(resource);
  if (scale.spec.replicas === UNSET_REPLICAS)
    throw badRequest(`the spec replicas field ".${replicasPath.join('.')}" cannot be empty`);
  const { metadata } = parent;
  if (scale.metadata.uid && scale.metadata.uid !== metadata.uid && !resource.kind.custom) {
    const why = `${OTHER_OBJECT}: Precondition failed: UID in precondition: ${scale.metadata.uid}, UID in object meta: ${metadata.uid}`;
    throw conflict({ group: resource.group, resource: `${resource.resource}/scale` }, metadata.name ?? '', why);
  }
  const object = clone({ ...parent, metadata: { ...metadata, managedFields: undefined } }) as ApiObject;
  let holder = object as unknown as JsonObject;
  for (const step of replicasPath.slice(0, -1)) {
    const inner = getMember(holder, step) ?? {};
    if (!isObject(inner)) throw badRequest(`the replicas cannot be set, because ${step} is not an object`);
    setMember(holder, step, inner);
    holder = inner;
  }
  setMember(holder, replicasPath.at(-1) ?? '', scale.spec.replicas ?? 0);
  object.metadata.resourceVersion = scale.metadata.resourceVersion || metadata.resourceVersion;
  object.metadata.managedFields = managedFieldsOfParent(
    metadata.managedFields,
    scale.metadata.managedFields,
    replicasPath,
    resource.apiVersion,
  );
  return object;
}

export async function sendScale(exchange: Exchange, format: Format, resource: Resource, entry: Entry): Promise<void> {
  await resource.form.prefetch([entry]);
  const parent = resource.form.read(entry);
  if (resource.kind.custom && wantedReplicas(resource, parent) === undefined) {
    throw internalError(`the spec replicas field ".${scalingOf(resource).replicasPath.join('.')}" does not exist`);
  }
  await sendObjectAs(
    exchange,
    format,
    200,
    {
      ...SCALE,
      columns: (resource.kind.custom ? CUSTOM_COLUMNS : [NAME, DESIRED, AVAILABLE, ageColumn]) as readonly Column<ApiObject>[],
    },
    scaleOf(resource, parent, false),
  );
}
