import { isEqual } from '../../base/json.ts';
import { IMMUTABLE } from '../../base/phrases/fields.ts';
import type { CSINode, CSINodeDriver, CSINodeSpec, VolumeNodeResources } from '../../model/schema/types/storage-v1.ts';
import type { Field, Rule } from '../../model/validation/field.ts';
import { distinctBy } from '../../model/validation/lists.ts';
import { dnsSubdomain, driverName, qualifiedName } from '../../model/validation/names.ts';
import { all, each, fields, nonNegative, required, satisfies } from '../../model/validation/rules.ts';
import { ageColumn, column, nameColumn } from '../../rest/columns.ts';
import { defineKind } from '../../rest/kind.ts';

/** A bad key is reported at its driver. */
const topologyKeys: Rule<CSINodeDriver> = (driver) => {
  const seen = new Set<string>();
  for (const key of driver.value.topologyKeys ?? []) {
    if (key === '') driver.required('a topology key may not be empty');
    if (seen.has(key)) driver.with(key).duplicate();
    seen.add(key);
    qualifiedName(driver.with(key));
  }
};

const driver = fields<CSINodeDriver>(
  {
    name: driverName,
    nodeID: required(satisfies((id) => Buffer.byteLength(id) <= 256, 'may have at most 256 bytes')),
    allocatable: fields<VolumeNodeResources>({ count: nonNegative }),
  },
  topologyKeys,
);

/** Drivers come and go, but nothing changes while one stays. */
function validateUpdate(object: Field<CSINode>, old: CSINode): void {
  const before = new Map(old.spec.drivers?.map((item) => [item.name, item]));
  const isCountMutable = object.scope.features.has('MutableCSINodeAllocatableCount');
  const fixedIn = (item: CSINodeDriver): CSINodeDriver => ({
    ...item,
    topologyKeys: item.topologyKeys ?? [],
    ...(isCountMutable && { allocatable: undefined }),
  });
  for (const item of object.value.spec.drivers ?? []) {
    const stored = before.get(item.name);
    if (stored && !isEqual(fixedIn(stored), fixedIn(item))) object.absolute('spec.drivers', item).invalid(IMMUTABLE);
  }
}

export const csiNode = defineKind<CSINode>({
  apiVersion: 'storage.k8s.io/v1',
  kind: 'CSINode',
  resource: 'csinodes',
  isNamespaced: false,
  gated: {
    'CSINodeStatus.storageHealth': 'CSIVolumeHealth',
  },
  name: dnsSubdomain,
  needsQualifiedFinalizers: true,
  needsResourceVersion: true,

  validate: fields<CSINode>({
    spec: fields<CSINodeSpec>({ drivers: all<readonly CSINodeDriver[]>(each(driver), distinctBy('name')) }),
  }),
  validateUpdate,
  deletion: { answersWithObject: true },

  columns: [
    nameColumn,
    column('Drivers', 'How many CSI drivers the node has.', ({ spec }) => spec.drivers?.length ?? 0, { type: 'integer' }),
    ageColumn,
  ],
});
