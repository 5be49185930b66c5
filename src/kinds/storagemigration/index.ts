// Asks the controller manager to write every object of a resource again, in the version and with the key that are stored now.
import { IMMUTABLE } from '../../base/phrases/fields.ts';
import type { GroupResource } from '../../model/schema/types/meta-v1.ts';
import type { StorageVersionMigration as Migration } from '../../model/schema/types/storagemigration-v1.ts';
import { conditions } from '../../model/validation/conditions.ts';
import type { Field } from '../../model/validation/field.ts';
import { dns1035Label, dnsSubdomain } from '../../model/validation/names.ts';
import { fields, immutable, required, unlessBlank } from '../../model/validation/rules.ts';
import { column, nameColumn } from '../../rest/columns.ts';
import { beta, defineKind, type Kind, stable } from '../../rest/kind.ts';
import { keepMetadata } from '../keep-metadata.ts';

const ENDS = ['Succeeded', 'Failed'];

const resource = fields<GroupResource>({ group: unlessBlank(dnsSubdomain), resource: required(dns1035Label) });

const holds = ({ status }: Migration, type: string): boolean =>
  status.conditions?.some((condition) => condition.type === type && condition.status === 'True') ?? false;

function checkStatus(migration: Field<Migration>, old: Migration): void {
  const [version, list] = [migration.at('status').at('resourceVersion'), migration.at('status').at('conditions')];
  if (version.value && !/^[1-9]\d*$/.test(version.value)) version.invalid('must be a resourceVersion, which is a number');
  if (old.status.resourceVersion && version.value !== old.status.resourceVersion) version.invalid(IMMUTABLE);
  list.check(conditions);
  const reached = ENDS.filter((type) => holds(migration.value, type));
  if (reached.length > 1) list.invalid('only one of Succeeded and Failed can be True');
  for (const type of ENDS) {
    if (reached.includes(type) && holds(migration.value, 'Running')) list.invalid(`Running cannot be True beside ${type}`);
    if (!reached.includes(type) && holds(old, type)) list.invalid(`${type} must stay True`);
  }
}

const storageVersionMigration = defineKind<Migration>({
  apiVersion: 'storagemigration.k8s.io/v1',
  kind: 'StorageVersionMigration',
  resource: 'storageversionmigrations',
  isNamespaced: false,
  needs: 'StorageVersionMigrator',
  versions: [stable(37), beta('v1beta1', 34, { optional: { since: 35, until: 39 } })],
  name: dnsSubdomain,
  needsQualifiedFinalizers: true,
  needsResourceVersion: true,

  validate: (migration) => migration.at('spec').at('resource').check(resource),
  validateUpdate: (migration, old) => immutable(migration, old, 'spec'),
  status: { ignored: [['metadata'], ['spec']], prepare: keepMetadata, validate: checkStatus },

  columns: [
    nameColumn,
    column('Resource', 'The resource to write again.', ({ spec }) =>
      [spec.resource.resource, spec.resource.group].filter(Boolean).join('.'),
    ),
  ],
});

export const storagemigrationKinds: Kind[] = [storageVersionMigration];
