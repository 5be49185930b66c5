// Kinds are declared with every feature on. This gives them as one server has them.

import { checkRuntimeConfig } from '../../config/features.ts';
import { splitApiVersion } from '../../model/object.ts';
import type { ApiName, Conditional, Feature, Features } from '../../model/release/features.ts';
import { type History, isInRelease } from '../../model/release/history.ts';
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

function withWarning(kind: Kind, { version, deprecated }: KindVersion, successor: string | undefined, release: number): Kind {
  if (!deprecated || release < deprecated.since) return kind;
  const { group } = splitApiVersion(kind.apiVersion);
  const when = `deprecated in v1.${deprecated.since}+, unavailable in v1.${deprecated.goneIn}+`;
  const advice = successor && successor !== version ? `; use ${group}/${successor} ${kind.kind}` : '';
  return { ...kind, deprecation: `${kind.apiVersion} ${kind.kind} is ${when}${advice}` };
}

/** Throws a ConfigurationError if --runtime-config asks for a resource that there is not. */
export function kindsFor(kinds: readonly Kind[], features: Features): ServerKinds {
  const { release } = features;
  const [available, served, declared]: [Kind[], Kind[], Kind[]] = [[], [], []];
  const isNow = (history: History | undefined): boolean => history !== undefined && isInRelease(history, release);
  const exists = (version: KindVersion): boolean => isNow(version.served) || isNow(version.optional);
  const withGatedFields = fieldGating(kinds, features);

  function offer(kind: Kind, isOnByDefault: boolean, isAllowed: boolean): void {
    available.push(kind);
    if (isAllowed && (features.switchOf(apiNameOf(kind)) ?? isOnByDefault)) served.push(kind);
  }

  for (const whole of kinds) {
    const { versions } = whole;
    if (versions && !versions.some(exists)) continue;
    const kind = withGatedFields(withoutAbsentParts(whole, features));
    if (!versions) {
      declared.push(kind);
      offer(kind, true, features.allows(kind));
      continue;
    }
    const stored = versions.find((version) => isNow(version.stored)) as KindVersion;
    const successor = versions.find((version) => isNow(version.served))?.version;
    for (const version of versions) {
      const versioned = withWarning(inVersion(kind, version, stored, release, exists(version)), version, successor, release);
      declared.push(versioned);
      if (exists(version)) offer(versioned, isNow(version.served), features.allows(kind));
    }
  }
  checkRuntimeConfig(features, available.map(apiNameOf));
  return { declared, served };
}
