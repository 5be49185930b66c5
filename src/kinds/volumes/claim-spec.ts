// What a claim asks for: in a PersistentVolumeClaim, an ephemeral volume, or the claim templates of a StatefulSet.
import { NO_ACCESS_MODE } from '../../base/phrases/fields.ts';
import type { PersistentVolumeClaimSpec, TypedObjectReference } from '../../model/schema/types/core-v1.ts';
import type { Rule } from '../../model/validation/field.ts';
import { labelSelector } from '../../model/validation/labels.ts';
import { dnsLabel, dnsSubdomain } from '../../model/validation/names.ts';
import { evenIfAbsent, fields, oneOf, required, unlessBlank } from '../../model/validation/rules.ts';
import { positiveQuantity } from '../pod-spec/resources.ts';

const ACCESS_MODES = ['ReadOnlyMany', 'ReadWriteMany', 'ReadWriteOnce', 'ReadWriteOncePod'];

export const volumeMode: Rule<string> = oneOf('Block', 'Filesystem');

export const accessModes: Rule<readonly string[]> = evenIfAbsent((list) => {
  if (!list.value?.length) return list.required(NO_ACCESS_MODE);
  for (const mode of list.value) if (!ACCESS_MODES.includes(mode)) list.with(mode).notSupported(ACCESS_MODES);
  const known = new Set(list.value.filter((mode) => ACCESS_MODES.includes(mode)));
  if (known.has('ReadWriteOncePod') && known.size > 1) list.forbidden('ReadWriteOncePod cannot be combined with another mode');
});

/** The group is not judged again for a claim that was stored with one, since it once could be any text. */
const apiGroup: Rule<string> = (group) => {
  const old = (group.scope.old as { spec?: Partial<PersistentVolumeClaimSpec> } | undefined)?.spec;
  if (group.value && !old?.dataSource?.apiGroup && !old?.dataSourceRef?.apiGroup) dnsSubdomain(group);
};

const dataSource = fields<TypedObjectReference>(
  { name: required(), kind: required(), apiGroup, namespace: unlessBlank(dnsLabel) },
  (source) => {
    if (!source.value.apiGroup && source.value.kind !== 'PersistentVolumeClaim')
      source.with(source.value.kind).invalid('without an apiGroup the kind must be PersistentVolumeClaim');
  },
);

const sourcesAgree: Rule<PersistentVolumeClaimSpec> = (spec) => {
  const { dataSource: source, dataSourceRef: ref } = spec.value;
  if (!source || !ref) return;
  if (ref.namespace) spec.with('dataSource').invalid('dataSource may not be set when dataSourceRef has a namespace');
  else if ((source.apiGroup ?? null) !== (ref.apiGroup ?? null) || source.kind !== ref.kind || source.name !== ref.name)
    spec.with('dataSource').invalid('dataSource and dataSourceRef must name the same object');
};

const storageRequest = required(positiveQuantity);

export const claimSpec: Rule<PersistentVolumeClaimSpec> = fields<PersistentVolumeClaimSpec>(
  {
    accessModes,
    selector: labelSelector,
    resources: (resources) => resources.index('storage', resources.value.requests?.storage).check(storageRequest),
    storageClassName: unlessBlank(dnsSubdomain),
    volumeAttributesClassName: unlessBlank(dnsSubdomain),
    volumeMode,
    dataSource,
    dataSourceRef: dataSource,
  },
  sourcesAgree,
);
