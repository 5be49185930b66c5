// The 409 for an apply that would change fields of other managers. Tools parse its message.
import { ApiError } from '../../base/errors.ts';
import { compareText } from '../../base/json.ts';
import type { ManagedFieldsEntry } from '../schema/types/meta-v1.ts';
import type { FieldNode } from './draft.ts';
import { describePaths } from './field-set.ts';

export interface Conflict {
  readonly owner: ManagedFieldsEntry;
  readonly fields: FieldNode;
}

function describeOwner({ manager = '', subresource, operation, apiVersion }: ManagedFieldsEntry): string {
  const endpoint = subresource ? ` with subresource ${JSON.stringify(subresource)}` : '';
  return `${JSON.stringify(manager)}${endpoint}${operation === 'Update' ? ` using ${apiVersion}` : ''}`;
}

export function conflictError(conflicts: readonly Conflict[]): ApiError {
  const described = conflicts.map(({ owner, fields }) => ({ owner: describeOwner(owner), paths: describePaths(fields) }));
  described.sort((left, right) => compareText(left.owner, right.owner));
  const causes = described.flatMap(({ owner, paths }) =>
    paths.map((field) => ({ reason: 'FieldManagerConflict', message: `conflict with ${owner}`, field })),
  );
  const lines = described.map(({ owner, paths }) => `conflicts with ${owner}:\n- ${paths.join('\n- ')}`);
  const summary =
    causes.length === 1
      ? `1 conflict: ${causes[0]?.message}: ${causes[0]?.field}`
      : `${causes.length} conflicts: ${lines.join('\n')}`;
  return new ApiError(409, 'Conflict', `Apply failed with ${summary}`, { causes });
}
