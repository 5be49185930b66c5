import type { CustomResourceDefinition } from '../../../model/schema/types/apiextensions-v1.ts';
import { column, nameColumn, WIDE } from '../../../rest/columns.ts';
import type { Column } from '../../../rest/kind.ts';
import { hasCondition } from './conditions.ts';

function servedVersions({ spec }: CustomResourceDefinition): string {
  const labels = (spec.versions ?? []).flatMap(({ name, served, storage }) =>
    served ? name + (storage ? '(storage)' : '') : [],
  );
  return labels.sort().join();
}

export const definitionColumns: readonly Column<CustomResourceDefinition>[] = [
  nameColumn,
  column('Scope', 'Whether its objects are in namespaces.', ({ spec }) => spec.scope),
  column('Versions', 'The versions that are served.', servedVersions),
  column('Created At', 'When it was created, in UTC.', ({ metadata }) => metadata.creationTimestamp ?? '', { type: 'date' }),
  column('Group', 'The group of its objects.', ({ spec }) => spec.group, WIDE),
  column('Kind', 'Their kind.', ({ spec }) => spec.names.kind, WIDE),
  column('ShortNames', 'What else kubectl calls them.', ({ spec }) => spec.names.shortNames?.join() ?? '', WIDE),
  column('Established', 'Whether they are served yet.', (crd) => hasCondition(crd, 'Established'), { ...WIDE, type: 'boolean' }),
];
