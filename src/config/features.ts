// The flags that choose a release, its features and its API versions.
import { ConfigurationError } from '../base/errors.ts';
import { getMember } from '../base/json.ts';
import { OF_OTHER_PROGRAMS, OFF, ON_SINCE } from './feature-gate-names.ts';
import { parseBoolean } from './flag.ts';
import type { Flags } from './flags.ts';

const OLDEST_MINOR = 28;
const NEWEST_MINOR = 34;
export const RELEASES = Array.from({ length: NEWEST_MINOR - OLDEST_MINOR + 1 }, (_, index) => OLDEST_MINOR + index);

/** The minor number of the release to behave as: 28 for 1.28. A running server's flags always name it. */
export function emulatedMinor(flags: Flags): number {
  const given = flags['emulated-version'];
  if (given.length === 0) return NEWEST_MINOR;
  const minor = Number(/^(?:kube=)?v?1\.(\d+)$/.exec(given.join())?.[1]);
  if (minor >= OLDEST_MINOR && minor <= NEWEST_MINOR) return minor;
  throw new ConfigurationError(
    `--emulated-version must be one release from 1.${OLDEST_MINOR} to 1.${NEWEST_MINOR}, not ${JSON.stringify(given.join())}`,
  );
}

function switchValue(flag: string, name: string, text: string): boolean {
  try {
    return parseBoolean(text);
  } catch {
    throw new ConfigurationError(`--${flag}: ${name} must be set to true or false`);
  }
}

const lists = (names: string, name: string): boolean => names.trim().split(/\s+/).includes(name);

/** Features are those of the emulated release and cannot be switched, so a gate may be set only to what it is anyway. */
export function checkFeatureGates(flags: Flags, minor: number): void {
  for (const [key, text] of Object.entries(flags['feature-gates'])) {
    const name = key.replace(/^(kube)?:/, '');
    const wanted = switchValue('feature-gates', name, text);
    if (lists(OF_OTHER_PROGRAMS, name)) continue;
    if (name === 'AllBeta')
      throw new ConfigurationError('--feature-gates: AllBeta is not supported: beta features keep their defaults');
    const since = Object.entries(ON_SINCE).find(([, names]) => lists(names, name))?.[0];
    if (!since && !lists(OFF, name)) throw new ConfigurationError(`--feature-gates: unrecognized feature gate: ${name}`);
    if (wanted !== minor >= Number(since)) {
      throw new ConfigurationError(
        `--feature-gates: ${name}=${wanted} is not supported: in 1.${minor} it is always ${wanted ? 'off' : 'on'} here`,
      );
    }
  }
}

/** Without --emulated-version the store decides the release, so until then a gate need only fit some release. */
export function checkFeatureGatesEarly(flags: Flags): void {
  function fits(minor: number): boolean {
    try {
      checkFeatureGates(flags, minor);
      return true;
    } catch {
      return false;
    }
  }
  if (flags['emulated-version'].length > 0 || !RELEASES.some(fits)) checkFeatureGates(flags, emulatedMinor(flags));
}

interface ApiName {
  readonly group: string;
  readonly version: string;
  readonly resource: string;
}

const WILDCARDS = ['api/all', 'api/ga', 'api/beta', 'api/alpha'];

/** The keys of --runtime-config that can speak of a resource, the most specific first. */
function runtimeKeys({ group, version, resource }: ApiName): string[] {
  const versions = group ? [`${group}/${version}`] : ['v1', '/v1', 'api/v1', 'api/legacy'];
  const stability = /alpha|beta/.exec(version)?.[0] ?? 'ga';
  return [...versions.map((prefix) => `${prefix}/${resource}`), ...versions, `api/${stability}`, 'api/all'];
}

/** Leaves out the resources that --runtime-config turns off. Throws if it turns on something that is not among them. */
export function applyRuntimeConfig<T>(flags: Flags, available: readonly T[], nameOf: (item: T) => ApiName): readonly T[] {
  const settings = flags['runtime-config'];
  if (Object.keys(settings).length === 0) return available;
  const isOn = (key: string): boolean => switchValue('runtime-config', key, getMember(settings, key) || 'true');
  const served = new Set(available.flatMap((item) => runtimeKeys(nameOf(item))));
  for (const key of Object.keys(settings).filter(isOn)) {
    if (!served.has(key) || (WILDCARDS.includes(key) && key !== 'api/ga')) {
      throw new ConfigurationError(
        `--runtime-config: ${key} cannot be turned on: only the API versions that the release serves by default exist here`,
      );
    }
  }
  return available.filter((item) => {
    const key = runtimeKeys(nameOf(item)).find((candidate) => Object.hasOwn(settings, candidate));
    return key === undefined || isOn(key);
  });
}
