// The rules for `metadata` that every kind shares.
import { IMMUTABLE, NO_NEW_FINALIZERS } from '../../base/phrases/fields.ts';
import type { ObjectMeta, OwnerReference } from '../schema/types/meta-v1.ts';
import type { Field, Rule } from './field.ts';
import { annotations, labels } from './labels.ts';
import { dnsLabel, pathSegment, qualifiedName } from './names.ts';
import { each, fields, immutable, nonNegative, satisfies } from './rules.ts';

interface MetadataRules {
  readonly name?: Rule<string>;
  readonly checksNamesOnce?: boolean;
  readonly isNamespaced: boolean;
  readonly needsQualifiedFinalizers?: boolean;
}

const STANDARD_FINALIZERS = ['kubernetes', 'orphan', 'foregroundDeletion'];

/** Whether a finalizer is one of Kubernetes' own, or has a domain that says whose it is. */
export const isQualifiedFinalizer = (name: string): boolean => name.includes('/') || STANDARD_FINALIZERS.includes(name);

export const qualifiedFinalizer: Rule<string> = satisfies(
  isQualifiedFinalizer,
  "a finalizer that is not a standard one needs a domain, as in 'example.com/name'",
);

const finalizers: Rule<readonly string[]> = (list) => {
  for (const name of list.value) qualifiedName(list.with(name));
  if (list.value.includes('orphan') && list.value.includes('foregroundDeletion'))
    list.invalid('may hold orphan or foregroundDeletion, but not both');
};

const namesOwner: Rule<string> = (field) => {
  if (field.value === '') field.invalid(`${field.path.split('.').at(-1)} must not be empty`);
};

const ownerReference = fields<OwnerReference>(
  {
    apiVersion: satisfies((text) => /^(?:[^/]*\/)?[^/]+$/.test(text), "must name a version, as 'v1' and 'apps/v1' do"),
    kind: namesOwner,
    name: namesOwner,
    uid: namesOwner,
  },
  satisfies(({ apiVersion, kind }) => kind !== 'Event' || !/^\/?v1$/.test(apiVersion), 'an Event cannot be an owner'),
);

const ownerReferences: Rule<readonly OwnerReference[]> = (list) => {
  for (const reference of list.value) ownerReference(list.with(reference));
  if (list.value.filter(({ controller }) => controller).length > 1)
    list.invalid('Only one reference can have Controller set to true');
};

/** All but the names and the namespace. */
const common = fields<ObjectMeta>({ generation: nonNegative, labels, annotations, ownerReferences, finalizers });

const qualifiedFinalizers = each(qualifiedFinalizer);

/** A prefix is judged as the start of a name, so it may end with a dash. */
const completed = (prefix: string): string => (prefix.length > 1 && prefix.endsWith('-') ? `${prefix.slice(0, -2)}a` : prefix);

/** A stored name cannot change, so it is not judged again. */
function validateNames(metadata: Field<ObjectMeta>, rule: Rule<string> | undefined): void {
  const { name, generateName } = metadata.value;
  const old = metadata.scope.old as { metadata: ObjectMeta } | undefined;
  if (generateName && generateName !== old?.metadata.generateName)
    (rule ?? pathSegment)(metadata.child('generateName', rule ? completed(generateName) : `${generateName}a`));
  if (!name) metadata.child('name').required('name or generateName is required');
  else if (!old) metadata.child('name', name).checkAll(rule && rule !== pathSegment ? [rule, pathSegment] : [pathSegment]);
}

export function validateMetadata(metadata: Field<ObjectMeta>, rules: MetadataRules): void {
  const namespace = metadata.at('namespace');
  validateNames(metadata, rules.checksNamesOnce && metadata.scope.old ? undefined : rules.name);
  if (!rules.isNamespaced && namespace.value) namespace.forbidden('this kind has no namespace');
  else if (rules.isNamespaced && !namespace.value) namespace.required();
  else if (namespace.value) namespace.check(dnsLabel);
  common(metadata);
  if (rules.needsQualifiedFinalizers) metadata.at('finalizers').check(qualifiedFinalizers);
}

export function validateMetadataUpdate(metadata: Field<ObjectMeta>, old: ObjectMeta): void {
  if (old.deletionTimestamp) {
    const held = new Set(old.finalizers);
    const added = metadata.value.finalizers?.filter((name) => !held.has(name)) ?? [];
    if (added.length > 0) metadata.at('finalizers').forbidden(`${NO_NEW_FINALIZERS}: ${JSON.stringify(added)}`);
  }
  if ((metadata.value.generation ?? 0) < (old.generation ?? 0)) metadata.at('generation').invalid('may not go down');
  // Go's zero time reads as null, and would mark the object as deleted.
  if (metadata.value.deletionTimestamp === null && old.deletionTimestamp === undefined)
    metadata.at('deletionTimestamp').invalid(IMMUTABLE);
  immutable(metadata, old, 'name', 'namespace', 'uid', 'creationTimestamp', 'deletionTimestamp', 'deletionGracePeriodSeconds');
}
