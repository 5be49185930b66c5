import { badRequest } from '../../base/errors.ts';
import { BAD_INCLUDE } from '../../base/phrases/verbs.ts';
import { setAnnotation } from '../../model/annotate.ts';
import type { ApiObject } from '../../model/object.ts';
import type { Column, Kind } from '../kind.ts';

const PLAIN_COLUMNS: readonly Column<ApiObject>[] = [
  { name: 'Name', format: 'name', description: 'The name of the object.', cell: ({ metadata }) => metadata.name ?? '' },
  {
    name: 'Created At',
    type: 'date',
    description: 'When the object was created, in UTC.',
    cell: ({ metadata }) => metadata.creationTimestamp ?? '0001-01-01T00:00:00Z',
  },
];

export type Tabulated = Pick<Kind, 'apiVersion' | 'kind' | 'columns' | 'rowConditions' | 'standIns'>;

export function partialOf({ standIns }: Tabulated, object: ApiObject, apiVersion: string): object {
  const metadata = standIns ? { ...object.metadata } : object.metadata;
  for (const key of standIns ?? []) setAnnotation(metadata, key, undefined);
  return { kind: 'PartialObjectMetadata', apiVersion, metadata };
}

/** Makes the parts of the Tables that one request asks for. */
export class Tabulator {
  readonly #kind: Tabulated;
  readonly #columns: readonly Column<ApiObject>[];
  readonly #apiVersion: string;
  readonly #included: string;

  constructor(kind: Tabulated, apiVersion: string, query: URLSearchParams) {
    this.#kind = kind;
    this.#columns = kind.columns ?? PLAIN_COLUMNS;
    this.#apiVersion = apiVersion;
    this.#included = query.get('includeObject') || 'Metadata';
    if (!['Metadata', 'Object', 'None'].includes(this.#included))
      throw badRequest(`includeObject: Invalid value: ${JSON.stringify(this.#included)}: ${BAD_INCLUDE}`);
  }

  /** A Table without its rows. */
  frame(metadata: object, hasColumns = true): object {
    const definitions = this.#columns
      .filter(({ name }) => name)
      .map(({ name, type = 'string', format = '', description, priority = 0 }) => ({
        name,
        type,
        format,
        description,
        priority,
      }));
    return { kind: 'Table', apiVersion: this.#apiVersion, metadata, columnDefinitions: hasColumns ? definitions : null };
  }

  row(object: ApiObject, now: number): object {
    const cells = this.#columns.map((column) => column.cell(object, now));
    return { cells, conditions: this.#kind.rowConditions?.(object), object: this.#carried(object) };
  }

  tableOf(object: ApiObject, now: number, hasColumns = true): object {
    return { ...this.frame({ resourceVersion: object.metadata.resourceVersion }, hasColumns), rows: [this.row(object, now)] };
  }

  #carried(object: ApiObject): object | null {
    if (this.#included === 'None') return null;
    if (this.#included === 'Metadata') return partialOf(this.#kind, object, this.#apiVersion);
    return { kind: this.#kind.kind, apiVersion: this.#kind.apiVersion, ...object };
  }
}
