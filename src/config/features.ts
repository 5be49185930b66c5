// Reads the flags that choose a release, its gates and its API versions.
import { ConfigurationError } from '../base/errors.ts';
import { type ApiName, Features, runtimeKeys } from '../model/release/features.ts';
import { GATES, type Gate, OF_OTHER_PROGRAMS } from '../model/release/gates.ts';
import { isInRelease, NEWEST_RELEASE, OLDEST_RELEASE, RELEASES } from '../model/release/history.ts';
import { parseBoolean } from './flag.ts';
import type { Flags } from './flags.ts';

/** The release that --emulated-version names: 28 for 1.28. */
export function namedRelease(flags: Flags): number | undefined {
  const given = flags['emulated-version'];
  if (given.length === 0) return undefined;
  const release = Number(/^(?:kube=)?v?1\.(\d+)$/.exec(given.join())?.[1]);
  if (RELEASES.includes(release)) return release;
  throw new ConfigurationError(
    `--emulated-version must be one release from 1.${OLDEST_RELEASE} to 1.${NEWEST_RELEASE}, not ${JSON.stringify(given.join())}`,
  );
}

function switchValue(flag: string, name: string, text: string): boolean {
  try {
    return parseBoolean(text);
  } catch {
    throw new ConfigurationError(`--${flag}: ${name} must be set to true or false`);
  }
}

const isGate = (name: string): name is Gate => Object.hasOwn(GATES, name);

/** A gate may be set only to what it is anyway in the release. */
function gatesOf(flags: Flags, release: number): Map<Gate, boolean> {
  const gates = new Map<Gate, boolean>();
  for (const [key, text] of Object.entries(flags['feature-gates'])) {
    const name = key.replace(/^(kube)?:/, '');
    const wanted = switchValue('feature-gates', name, text);
    if (OF_OTHER_PROGRAMS.trim().split(/\s+/).includes(name) || (name === 'AllAlpha' && !wanted)) continue;
    if (name === 'AllBeta' || name === 'AllAlpha')
      throw new ConfigurationError(`--feature-gates: ${name} is not supported: name each gate that is to change`);
    if (!isGate(name)) throw new ConfigurationError(`--feature-gates: unrecognized feature gate: ${name}`);
    if (wanted !== isInRelease(GATES[name], release)) {
      throw new ConfigurationError(
        `--feature-gates: ${name}=${wanted} is not supported: in 1.${release} it is always ${wanted ? 'off' : 'on'} here`,
      );
    }
    gates.set(name, wanted);
  }
  return gates;
}

/** Throws a ConfigurationError for a gate that the release cannot have so. */
export function featuresOf(flags: Flags, release: number): Features {
  const settings = Object.entries(flags['runtime-config']);
  const apis = new Map(settings.map(([key, text]) => [key, switchValue('runtime-config', key, text || 'true')]));
  return new Features(release, { gates: gatesOf(flags, release), apis });
}

/** Without --emulated-version the store decides the release, so until it is open the gates need only fit some release. */
export function checkFeatureGatesEarly(flags: Flags): void {
  function fits(release: number): boolean {
    try {
      return Boolean(gatesOf(flags, release));
    } catch {
      return false;
    }
  }
  const named = namedRelease(flags);
  if (named || !RELEASES.some(fits)) gatesOf(flags, named ?? NEWEST_RELEASE);
}

const WILDCARDS = ['api/all', 'api/beta', 'api/alpha'];

/** Throws if --runtime-config turns on something that is not among the resources that can be served. */
export function checkRuntimeConfig({ apis }: Features, available: readonly ApiName[]): void {
  if (apis.size === 0) return;
  const known = new Set(available.flatMap(runtimeKeys));
  for (const [key, isOn] of apis) {
    if (isOn && (!known.has(key) || WILDCARDS.includes(key))) {
      throw new ConfigurationError(
        `--runtime-config: ${key} cannot be turned on: only the API versions that the release serves by default exist here`,
      );
    }
  }
}
