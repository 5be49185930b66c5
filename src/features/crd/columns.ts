// The table of a custom resource.

import type { Json, JsonObject } from '../../base/json.ts';
import { COLUMN_AT } from '../../base/phrases/custom-resources.ts';
import { canonicalJson } from '../../model/apply/steps.ts';
import { doubleText } from '../../model/codec/float-text.ts';
import { parseTime } from '../../model/codec/time.ts';
import type { ApiObject } from '../../model/object.ts';
import type { CustomResourceColumnDefinition } from '../../model/schema/types/apiextensions-v1.ts';
import { ageColumn, humanDuration, nameColumn } from '../../rest/columns.ts';
import type { Column } from '../../rest/kind.ts';
import { compileJsonPath } from './json-path.ts';

function ageOf(text: string, now: number): string {
  if (text === '') return '<unknown>';
  const time = parseTime(text);
  return time === undefined ? '<invalid>' : humanDuration(now - time);
}

/** A value that is not of the column's type leaves the cell empty. */
function cellOf(type: string, value: Json | undefined, now: number): Json {
  if (value === undefined) return null;
  if (type === 'string' && typeof value === 'number' && !Number.isSafeInteger(value)) return doubleText(value);
  if (type === 'string') return typeof value === 'string' ? value : value === null ? '<no value>' : canonicalJson(value);
  if (type === 'date') return typeof value === 'string' ? ageOf(value, now) : null;
  if (type === 'boolean') return typeof value === 'boolean' ? value : null;
  if (typeof value === 'number') return type === 'integer' ? Math.trunc(value) : value;
  return typeof value === 'bigint' ? value : null;
}

/** The table ends before the first column whose path is malformed. */
export function columnsOf(definitions: readonly CustomResourceColumnDefinition[] | undefined): Column<ApiObject>[] {
  if (!definitions) return [nameColumn, { ...ageColumn, type: 'date' }];
  const columns = [nameColumn];
  for (const { jsonPath, description = `${COLUMN_AT} ${jsonPath}`, ...heading } of definitions) {
    const find = compileJsonPath(jsonPath);
    if (!find) break;
    columns.push({
      ...heading,
      description,
      cell: (object, now) => cellOf(heading.type, find(object as unknown as JsonObject), now),
    });
  }
  return columns;
}
