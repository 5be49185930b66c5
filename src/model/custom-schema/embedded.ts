// The apiVersion, kind and metadata of a resource that is embedded in another.
import { isObject, type Json } from '../../base/json.ts';
import { problemsOfManagedFields } from '../apply/index.ts';
import type { ObjectMeta } from '../schema/types/meta-v1.ts';
import type { Field, Rule } from '../validation/field.ts';
import { validateMetadata } from '../validation/metadata.ts';
import { dns1035Label, pathSegment } from '../validation/names.ts';
import { fields, flawsBy, satisfies } from '../validation/rules.ts';

interface Resource {
  apiVersion?: string;
  kind?: string;
  metadata?: ObjectMeta;
}

/** A kind may have capitals, and is otherwise a label. */
export const kindName: Rule<string> = (kind) => {
  for (const flaw of flawsBy(dns1035Label, kind.value.toLowerCase())) kind.invalid(`apart from its capitals, ${flaw}`);
};

/** It needs no name, and may be of a kind with or without a namespace. */
const metadata: Rule<ObjectMeta> = (field) => {
  const { name, generateName, namespace, managedFields } = field.value;
  // Its names are judged on every write, since they may change.
  if (name) pathSegment(field.child('name', name));
  if (generateName) pathSegment(field.child('generateName', `${generateName}a`));
  validateMetadata(field.with({ ...field.value, name: 'unnamed', generateName: undefined }), { isNamespaced: !!namespace });
  for (const problem of problemsOfManagedFields(managedFields)) {
    field.parent.child(problem.field).report(problem.reason, problem.explanation, problem.value);
  }
};

const resource = fields<Resource>({
  apiVersion: satisfies(
    (text) => /^(?=.)[^/]*(\/[^/]*)?$/.test(text),
    "must be a version or a group and a version, as 'apps/v1' is",
  ),
  kind: kindName,
  metadata,
});

/** Takes a value that has been normalized, so the three fields have their types. */
export function checkEmbeddedResource(field: Field<Json>): void {
  if (!isObject(field.value)) return;
  for (const name of ['apiVersion', 'kind']) if (field.value[name] === undefined) field.child(name).required();
  resource(field as Field<Resource>);
}
