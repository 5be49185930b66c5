// Kinds are declared with every feature on. This gives them as one server has them.
import { checkRuntimeConfig } from '../../config/features.ts';
import { splitApiVersion } from '../../model/object.ts';
import type { ApiName, Conditional, Feature, Features } from '../../model/release/features.ts';
import { fieldGating } from '../../rest/gated-fields.ts';
import type { Kind, KindVersion } from '../../rest/kind.ts';
import { inVersion } from './versions.ts';

interface ServerKinds {
  readonly served: Kind[];
  /** Those, and the versions in which objects may only be stored. */
  readonly declared: Kind[];
}

const apiNameOf = ({ apiVersion, resource }: Kind): ApiName => ({ ...splitApiVersion(apiVersion), resource });

function withoutAbsentParts(declared: Kind, features: Features): Kind {
  const differences = Object.entries(declared.without ?? {}).filter(([feature]) => !features.has(feature as Feature));
  const kind: Kind = Object.assign({ ...declared }, ...differences.map(([, members]) => members));
  const subresources = Object.entries(kind.subresources ?? {}).filter(([, part]) => features.allows(part as Conditional));
  return {
    ...kind,
    subresources: Object.fromEntries(subresources),
    columns: kind.columns?.filter((column) => features.allows(column)),
  };
}

function withWarning(kind: Kind, { deprecated }: KindVersion, successor: string, release: number): Kind {
  if (!deprecated || release < deprecated.since) return kind;
  const { group } = splitApiVersion(kind.apiVersion);
  const when = `deprecated in v1.${deprecated.since}+, unavailable in v1.${deprecated.goneIn}+`;
  return { ...kind, deprecation: `${kind.apiVersion} ${kind.kind} is ${when}; use ${group}/${successor} ${kind.kind}` };
}

/** Throws a ConfigurationError if --runtime-config asks for a resource that there is not. */
export function kindsFor(kinds: readonly Kind[], features: Features): ServerKinds {
  const available: Kind[] = [];
  const declared: Kind[] = [];
  const holds = (condition: Conditional | undefined): boolean => condition !== undefined && features.allows(condition);
  const withGatedFields = fieldGating(kinds, features);

  for (const whole of kinds.filter(holds)) {
    const kind = withGatedFields(withoutAbsentParts(whole, features));
    const { versions } = kind;
    if (!versions) {
      available.push(kind);
      declared.push(kind);
      continue;
    }
    const preferred = versions.find(({ served }) => holds(served))?.version ?? 'v1';
    const stored = versions.find((version) => holds(version.stored)) as KindVersion;
    for (const version of versions) {
      const isServed = holds(version.served);
      const versioned = inVersion(kind, version, stored, features.release, isServed);
      const warned = withWarning(versioned, version, preferred, features.release);
      declared.push(warned);
      if (isServed) available.push(warned);
    }
  }
  checkRuntimeConfig(features, available.map(apiNameOf));
  return { declared, served: available.filter((kind) => features.switchOf(apiNameOf(kind)) !== false) };
}
