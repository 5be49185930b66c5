import manifest from '../../../package.json' with { type: 'json' };
import type { Features } from './features.ts';
import { DEFAULT_RELEASE } from './history.ts';

/** The patch release whose behaviour each is modelled on. */
const PATCHES: Readonly<Record<number, number>> = { 28: 13, 29: 4, 30: 3, 31: 4, 32: 3, 33: 4, 34: 3, 35: 7, 36: 3, 37: 0 };
const REPORTS_EMULATION_SINCE = 33;

/** `v1.34.3+pinnace.0.1.0`. Version constraints, such as a Helm chart's, ignore what follows the plus. */
export const gitVersion = (release = DEFAULT_RELEASE): string =>
  `v1.${release}.${PATCHES[release] ?? 0}+pinnace.${manifest.version}`;

/** The answer to `/version`. */
export function versionInfo({ release, minCompatibility }: Features): Record<string, string> {
  return {
    major: '1',
    minor: `${release}`,
    ...(release >= REPORTS_EMULATION_SINCE && {
      emulationMajor: '1',
      emulationMinor: `${release}`,
      minCompatibilityMajor: '1',
      minCompatibilityMinor: `${minCompatibility}`,
    }),
    gitVersion: gitVersion(release),
    gitCommit: '',
    gitTreeState: '',
    buildDate: '1970-01-01T00:00:00Z',
    goVersion: `node${process.versions.node}`,
    compiler: 'v8',
    platform: `${process.platform}/${process.arch === 'x64' ? 'amd64' : process.arch}`,
  };
}
