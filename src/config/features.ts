// Reads the flags that choose a release, its gates and its API versions.

import { ConfigurationError } from '../base/errors.ts';
import { type ApiName, Features, runtimeKeys } from '../model/release/features.ts';
import { NOT_SWITCHABLE, WITHOUT_EFFECT } from '../model/release/gate-support.ts';
import { DEPENDENCIES, GATES, type Gate, OF_OTHER_PROGRAMS } from '../model/release/gates.ts';
import { DEFAULT_RELEASE, NEWEST_RELEASE, OLDEST_RELEASE, RELEASES, stateIn } from '../model/release/history.ts';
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

/** An older release than the one before would need its storage versions, which are not written here. */
function minCompatibilityOf(flags: Flags, release: number): number | undefined {
  const given = flags['min-compatibility-version'].join();
  if (!given) return undefined;
  const oldest = Number(/^(?:kube=)?v?1\.(\d+)$/.exec(given)?.[1]);
  if (oldest === release || oldest === release - 1) return oldest;
  throw new ConfigurationError(
    `--min-compatibility-version must be 1.${release - 1} or 1.${release}, not ${JSON.stringify(given)}`,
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

const WHOLE_STAGES: Readonly<Record<string, string>> = { AllAlpha: 'ALPHA', AllBeta: 'BETA' };

/** What --feature-gates asks of each gate. A gate that is named wins over AllAlpha and AllBeta. */
function wishesOf(flags: Flags, release: number): Map<Gate, boolean> {
  const wishes = new Map<Gate, boolean>();
  for (const [key, text] of Object.entries(flags['feature-gates'])) {
    const name = key.replace(/^(kube)?:/, '');
    const wanted = switchValue('feature-gates', name, text);
    if (Object.hasOwn(WHOLE_STAGES, name)) {
      for (const gate of Object.keys(GATES).filter(isGate)) {
        if (stateIn(GATES[gate], release).stage === WHOLE_STAGES[name] && !wishes.has(gate)) wishes.set(gate, wanted);
      }
    } else if (isGate(name)) wishes.set(name, wanted);
    else if (!OF_OTHER_PROGRAMS.trim().split(/\s+/).includes(name))
      throw new ConfigurationError(`--feature-gates: unrecognized feature gate: ${name}`);
  }
  return wishes;
}

/** The gates that are to differ from the release's defaults. */
function gatesOf(flags: Flags, release: number): Map<Gate, boolean> {
  const switched = new Map<Gate, boolean>();
  for (const [name, wanted] of wishesOf(flags, release)) {
    const { stage, isOn, isLocked } = stateIn(GATES[name], release);
    const refusal = (why: string): ConfigurationError => new ConfigurationError(`--feature-gates: ${why}`);
    if (stage === undefined) throw refusal(`unrecognized feature gate: ${name}. 1.${release} does not have it, so leave it out`);
    if (wanted === isOn) continue;
    if (isLocked) throw refusal(`cannot set feature gate ${name} to ${wanted}, feature is locked to ${isOn} in 1.${release}`);
    if (NOT_SWITCHABLE.includes(name))
      throw refusal(`${name}=${wanted} is not supported: in 1.${release} it is always ${isOn ? 'on' : 'off'} here`);
    switched.set(name, wanted);
  }
  return switched;
}

function checkDependencies(features: Features): void {
  for (const [name, needed] of Object.entries(DEPENDENCIES)) {
    const missing = features.has(name as Gate) ? needed.filter((gate) => !features.has(gate)) : [];
    if (missing.length === 0) continue;
    throw new ConfigurationError(
      `--feature-gates: ${name} is enabled, but depends on features that are disabled: [${missing.join(' ')}]. Switch them together`,
    );
  }
}

/** A line for each switch that was accepted, and does less than it would on kube-apiserver. */
export function featureNotes({ switched, apis }: Features): string[] {
  const idle = [...switched.keys()].filter((name) => WITHOUT_EFFECT.includes(name));
  return [
    ...idle.map((name) => `--feature-gates: ${name} has no effect here`),
    ...(apis.get('api/all')
      ? ['--runtime-config: api/all turns on the stable and beta versions. There are no alpha versions here']
      : []),
  ];
}

/** Throws a ConfigurationError for a gate that the release cannot have so. */
export function featuresOf(flags: Flags, release: number): Features {
  const settings = Object.entries(flags['runtime-config']);
  const apis = new Map(settings.map(([key, text]) => [key, switchValue('runtime-config', key, text || 'true')]));
  const features = new Features(release, {
    gates: gatesOf(flags, release),
    apis,
    minCompatibility: minCompatibilityOf(flags, release),
  });
  if (features.has('gateDependenciesChecked')) checkDependencies(features);
  return features;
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
  if (named || !RELEASES.some(fits)) gatesOf(flags, named ?? DEFAULT_RELEASE);
}

/** Throws if --runtime-config turns on something that is not among the resources that can be served. */
export function checkRuntimeConfig({ apis }: Features, available: readonly ApiName[]): void {
  if (apis.size === 0) return;
  const known = new Set(available.flatMap(runtimeKeys));
  for (const [key, isOn] of apis) {
    if (isOn && !known.has(key) && key !== 'api/beta') {
      throw new ConfigurationError(
        `--runtime-config: ${key} cannot be turned on: the release has no such stable or beta API, and there are no alpha versions here`,
      );
    }
  }
}

/** Stops the start when `what`, such as a flag, is used while its gate is off. */
export function requireGate(features: Features, gate: Gate, what: string): void {
  if (!features.has(gate))
    throw new ConfigurationError(`${what} needs the feature gate ${gate}, which is off in this 1.${features.release}`);
}
