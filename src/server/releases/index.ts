// Kinds are declared as the newest release has them. This applies the data in release/ to give those of any release.
import { qualifiedName } from '../../base/errors.ts';
import { splitApiVersion } from '../../model/object.ts';
import { EARLIER_COLUMNS } from '../../model/release/columns.ts';
import {
  DEPRECATED_SINCE,
  GENERATION_SINCE,
  SELECTABLE_SINCE,
  SERVED,
  VERSIONS,
  type VersionHistory,
} from '../../model/release/resources.ts';
import { isInRelease, NEWEST_RELEASE, type Span } from '../../model/release/span.ts';
import { withGatedFields } from '../../rest/gated-fields.ts';
import type { Kind } from '../../rest/kind.ts';
import { inVersion } from './versions.ts';

interface ReleaseKinds {
  readonly served: Kind[];
  /** Those, and the versions in which objects may only be stored. */
  readonly declared: Kind[];
}

function lookUp<T>(table: Readonly<Record<string, T>>, kind: Kind): T | undefined {
  const { group } = splitApiVersion(kind.apiVersion);
  return table[qualifiedName({ group, resource: kind.resource })] ?? table[group];
}

function columnsOf({ kind, columns }: Kind, release: number): Kind['columns'] {
  const earlier = EARLIER_COLUMNS[kind];
  if (!earlier || !isInRelease(earlier, release)) return columns;
  return earlier.names.flatMap((name) => columns?.find((column) => column.name === name) ?? []);
}

function asReleased(kind: Kind, release: number): Kind {
  if (release === NEWEST_RELEASE) return kind;
  const subresources = Object.entries(kind.subresources ?? {}).filter(([name]) =>
    isInRelease(SERVED[`${kind.resource}/${name}`] ?? {}, release),
  );
  const has = (since: Readonly<Record<string, number>>): boolean => release >= (lookUp(since, kind) ?? 0);
  const released = {
    ...kind,
    subresources: Object.fromEntries(subresources),
    columns: columnsOf(kind, release),
    deprecation: has(DEPRECATED_SINCE) ? kind.deprecation : undefined,
    generation: has(GENERATION_SINCE) ? kind.generation : undefined,
    selectable: has(SELECTABLE_SINCE) ? kind.selectable : undefined,
  };
  return withGatedFields(released, release);
}

function deprecationOf({ apiVersion, kind }: Kind, { served, deprecatedSince }: VersionHistory, successor: string): string {
  const gone = (served?.until ?? NEWEST_RELEASE) + 1;
  const { group } = splitApiVersion(apiVersion);
  return `${apiVersion} ${kind} is deprecated in v1.${deprecatedSince}+, unavailable in v1.${gone}+; use ${group}/${successor} ${kind}`;
}

export function kindsOfRelease(kinds: readonly Kind[], release: number): ReleaseKinds {
  const result: ReleaseKinds = { served: [], declared: [] };
  const isNow = (span: Span | undefined): boolean => span !== undefined && isInRelease(span, release);

  for (const newest of kinds.filter((kind) => isNow(lookUp(SERVED, kind) ?? {}))) {
    const kind = asReleased(newest, release);
    const history = lookUp(VERSIONS, kind);
    if (!history) {
      result.served.push(kind);
      result.declared.push(kind);
      continue;
    }
    const preferred = history.find(({ served }) => isNow(served))?.version ?? 'v1';
    const storageVersion = history.find(({ stored }) => isNow(stored))?.version ?? preferred;
    for (const entry of history) {
      const versioned = inVersion(kind, entry.version, storageVersion, release, isNow(entry.served));
      const isDeprecated = release >= (entry.deprecatedSince ?? Number.POSITIVE_INFINITY);
      const declared = isDeprecated ? { ...versioned, deprecation: deprecationOf(versioned, entry, preferred) } : versioned;
      result.declared.push(declared);
      if (isNow(entry.served)) result.served.push(declared);
    }
  }
  return result;
}
