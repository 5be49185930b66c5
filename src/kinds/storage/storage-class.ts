import { fixedInClass } from '../../base/phrases/fields.ts';
import { wasSentEmpty } from '../../model/codec/sent-empty.ts';
import type { TopologySelectorLabelRequirement, TopologySelectorTerm } from '../../model/schema/types/core-v1.ts';
import type { StorageClass } from '../../model/schema/types/storage-v1.ts';
import type { Rule } from '../../model/validation/field.ts';
import { distinctBy } from '../../model/validation/lists.ts';
import { dnsSubdomain, qualifiedName } from '../../model/validation/names.ts';
import { all, each, fields, immutable, oneOf, required, unique, unlessBlank } from '../../model/validation/rules.ts';
import { ageColumn, column, nameColumn } from '../../rest/columns.ts';
import { defineKind } from '../../rest/kind.ts';
import { nodeLabelWarning } from '../pod-spec/placement-warnings.ts';
import { forbidChanges, parameters, provisionerName } from './parameters.ts';

const DEFAULT_MARKS = ['storageclass.kubernetes.io/is-default-class', 'storageclass.beta.kubernetes.io/is-default-class'];

const isDefaultStorageClass = ({ metadata }: StorageClass): boolean =>
  DEFAULT_MARKS.some((key) => metadata.annotations?.[key] === 'true');

const requirement = fields<TopologySelectorLabelRequirement>({ key: qualifiedName, values: required(unique) });
const term = fields<TopologySelectorTerm>({
  matchLabelExpressions: all<readonly TopologySelectorLabelRequirement[]>(each(requirement), distinctBy('key')),
});

/** Terms that differ only in order are the same term. An empty one counts as a repeat from the start. */
const distinctTerms: Rule<readonly TopologySelectorTerm[]> = (terms) => {
  const seen = new Set(['']);
  for (const item of terms.items()) {
    const valuesByKey = new Map(item.value.matchLabelExpressions?.map(({ key, values }) => [key, [...new Set(values)].sort()]));
    const meaning = [...valuesByKey]
      .map((entry) => JSON.stringify(entry))
      .sort()
      .join();
    if (seen.has(meaning)) item.at('matchLabelExpressions').duplicate('a term may be neither empty nor like an earlier one');
    seen.add(meaning);
  }
};

function topologyWarnings({ allowedTopologies = [] }: StorageClass): string[] {
  const warnings: string[] = [];
  for (const [position, { matchLabelExpressions = [] }] of allowedTopologies.entries()) {
    for (const [index, { key }] of matchLabelExpressions.entries()) {
      const at = `allowedTopologies[${position}].matchLabelExpressions[${index}].key`;
      nodeLabelWarning(key, at, (path, text) => warnings.push(`${path}: ${text}`));
    }
  }
  return warnings;
}

export const storageClass = defineKind<StorageClass>({
  apiVersion: 'storage.k8s.io/v1',
  kind: 'StorageClass',
  resource: 'storageclasses',
  shortNames: ['sc'],
  isNamespaced: false,
  name: dnsSubdomain,
  needsQualifiedFinalizers: true,

  defaults(object) {
    object.reclaimPolicy ??= 'Delete';
    object.volumeBindingMode ??= 'Immediate';
  },

  validate: fields<StorageClass>({
    provisioner: provisionerName,
    parameters,
    reclaimPolicy: unlessBlank(oneOf('Delete', 'Retain')),
    volumeBindingMode: oneOf('Immediate', 'WaitForFirstConsumer'),
    allowedTopologies: all(each(term), distinctTerms),
  }),

  validateUpdate(object, old) {
    forbidChanges(object, old, 'parameters', 'provisioner', 'reclaimPolicy');
    if (!old.parameters && wasSentEmpty(object.value, 'parameters'))
      object.at('parameters').forbidden(`${fixedInClass('parameters')} Even {} counts as one: leave it out`);
    immutable(object, old, 'volumeBindingMode');
  },

  warnings: topologyWarnings,
  deletion: { answersWithObject: true },

  columns: [
    { ...nameColumn, cell: (object) => `${object.metadata.name}${isDefaultStorageClass(object) ? ' (default)' : ''}` },
    column('Provisioner', 'What makes its volumes.', ({ provisioner }) => provisioner),
    column('ReclaimPolicy', 'What becomes of a volume once it is released.', ({ reclaimPolicy }) => reclaimPolicy ?? ''),
    column('VolumeBindingMode', 'When a claim gets its volume.', ({ volumeBindingMode }) => volumeBindingMode ?? ''),
    column('AllowVolumeExpansion', 'Whether its volumes can grow.', ({ allowVolumeExpansion }) => allowVolumeExpansion ?? false),
    ageColumn,
  ],
});
