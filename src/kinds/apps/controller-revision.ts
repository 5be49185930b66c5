// A ControllerRevision is a snapshot that a DaemonSet or a StatefulSet keeps, to roll back to.
import { isObject } from '../../base/json.ts';
import { splitApiVersion } from '../../model/object.ts';
import type { ControllerRevision } from '../../model/schema/types/apps-v1.ts';
import { dnsSubdomain } from '../../model/validation/names.ts';
import { evenIfAbsent, immutable, nonNegative } from '../../model/validation/rules.ts';
import { ageColumn, column, nameColumn } from '../../rest/columns.ts';
import { defineKind } from '../../rest/kind.ts';

const data = evenIfAbsent<unknown>((field) => {
  if (field.value === undefined || field.value === null) field.required();
  else if (!isObject(field.value)) field.required('must be a JSON object');
});

/** Such as `daemonset.apps/agent`. */
function controllerOf({ metadata }: ControllerRevision): string {
  const owner = metadata.ownerReferences?.find(({ controller }) => controller);
  if (!owner) return '<none>';
  const { group } = splitApiVersion(owner.apiVersion);
  return `${`${owner.kind}${group && `.${group}`}`.toLowerCase()}/${owner.name}`;
}

export const controllerRevision = defineKind<ControllerRevision>({
  apiVersion: 'apps/v1',
  kind: 'ControllerRevision',
  resource: 'controllerrevisions',
  isNamespaced: true,
  name: dnsSubdomain,
  needsQualifiedFinalizers: true,

  validate(object, { old }) {
    object.at('revision').check(nonNegative);
    if (!old) object.at('data').check(data);
  },
  validateUpdate: (object, old) => immutable(object, old, 'data'),

  columns: [
    nameColumn,
    column('Controller', 'The object whose state it holds.', controllerOf),
    column('Revision', 'Its place among the revisions of that object.', ({ revision }) => revision),
    ageColumn,
  ],
});
