// Adds a later release to the facts: the fields that came and went, and what changed about the others.
import { isDeepStrictEqual } from 'node:util';

type Field = { since?: number; until?: number; changes?: Record<number, object> } & Record<string, unknown>;
type Packages = Record<string, { types: Record<string, { isDescribed: boolean; fields: Record<string, Field> }> }>;

const LAYOUT = ['type', 'number', 'pointer', 'omitEmpty', 'patch', 'patchKey'];
/** What only a type that OpenAPI describes has. */
const DESCRIBED = ['required', 'default', 'enum', 'listType', 'keys', 'mapType'];

function withChanges(known: Field, now: Field, release: number, keys: readonly string[]): Field {
  const latest: Field = Object.assign({}, known, ...Object.values(known.changes ?? {}));
  const changed = keys.filter((key) => !isDeepStrictEqual(latest[key] ?? null, now[key] ?? null));
  if (changed.length === 0) return known;
  return {
    ...known,
    changes: { ...known.changes, [release]: Object.fromEntries(changed.map((key) => [key, now[key] ?? null])) },
  };
}

/** A whole type that is new is dated by the field or resource that leads to it. */
export function addRelease(packages: Packages, later: Packages, release: number): void {
  for (const [id, found] of Object.entries(later)) {
    packages[id] ??= found;
    const { types } = packages[id];
    for (const [typeName, type] of Object.entries(found.types)) {
      const known = types[typeName];
      types[typeName] ??= type;
      if (!known || known === type) continue;
      const keys = known.isDescribed ? [...LAYOUT, ...DESCRIBED] : LAYOUT;
      const fields = Object.entries(type.fields).map(([name, now]): [string, Field] => {
        const earlier = known.fields[name];
        return [name, earlier ? withChanges(earlier, now, release, keys) : { ...now, since: release }];
      });
      // A field that is gone keeps its place.
      for (const [position, [name, earlier]] of Object.entries(known.fields).entries())
        if (!type.fields[name]) fields.splice(position, 0, [name, { ...earlier, until: earlier.until ?? release - 1 }]);
      known.fields = Object.fromEntries(fields);
    }
  }
}
