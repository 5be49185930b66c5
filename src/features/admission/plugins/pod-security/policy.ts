// Which standards a namespace asks for, by its labels and the server's defaults.
import type { Problem } from '../../../../base/problems.ts';
import { listOf, needed, record, type Shape, text, word } from '../../../../config/shape.ts';
import type { Labels } from '../../../../model/selectors.ts';
import type { Core } from '../../../../rest/core.ts';
import { pluginSettings } from '../../settings.ts';

export const LABEL_PREFIX = 'pod-security.kubernetes.io/';

const LEVELS = ['privileged', 'baseline', 'restricted'] as const;
const VERSION = /^(?:latest|v1\.(0|[1-9]\d*))$/;

type Level = (typeof LEVELS)[number];
type Mode = 'enforce' | 'audit' | 'warn';

export interface Standard {
  readonly level: Level;
  /** The minor release whose controls apply. */
  readonly version: number;
  /** As in `baseline:v1.30`. */
  readonly title: string;
}

export interface Policy extends Record<Mode, Standard> {
  /** What is wrong with the labels. */
  readonly problems: readonly Problem[];
}

export interface Settings {
  policyOf(labels: Labels | undefined): Policy;
  isExempt(sort: 'usernames' | 'namespaces' | 'runtimeClasses', name: string | undefined): boolean;
}

export const strictnessOf = ({ level }: Pick<Standard, 'level'>): number => LEVELS.indexOf(level);

const version: Shape<string | undefined> = (value, path) => {
  const given = text(value, path);
  if (given && !VERSION.test(given)) throw new Error(`${path} must be latest, or a release such as v1.30`);
  return given;
};

const level = word('', ...LEVELS);

const configuration = record({
  apiVersion: needed(word(...['v1', 'v1beta1', 'v1alpha1'].map((name) => `pod-security.admission.config.k8s.io/${name}`))),
  kind: needed(word('PodSecurityConfiguration')),
  defaults: record({
    enforce: level,
    audit: level,
    warn: level,
    'enforce-version': version,
    'audit-version': version,
    'warn-version': version,
  }),
  exemptions: record({ usernames: listOf(text), namespaces: listOf(text), runtimeClasses: listOf(text) }),
});

export async function readSettings(core: Core): Promise<Settings> {
  const { defaults, exemptions } = (await pluginSettings(core, 'PodSecurity', configuration)) ?? {};
  const newest = core.features.release;

  function policyOf(labels: Labels = {}): Policy {
    const problems: Problem[] = [];
    function checked(
      name: string,
      isValid: (value: string) => boolean,
      fallback: string,
      explanation: string,
    ): string | undefined {
      const value = labels[LABEL_PREFIX + name];
      if (value === undefined || isValid(value)) return value;
      problems.push({ reason: 'FieldValueInvalid', field: `metadata.labels[${LABEL_PREFIX}${name}]`, value, explanation });
      return fallback;
    }
    const isLevel = (value: string): boolean => LEVELS.some((known) => known === value);
    // A level that cannot be read enforces the most.
    const levelIn = (mode: Mode): Level | undefined =>
      checked(mode, isLevel, mode === 'enforce' ? 'restricted' : 'privileged', `must be one of ${LEVELS.join(', ')}`) as
        | Level
        | undefined;
    const versionIn = (mode: Mode): string | undefined =>
      checked(`${mode}-version`, (value) => VERSION.test(value), 'latest', 'must be latest, or a release such as v1.30');

    function standard(mode: Mode, stricter?: { level: Level; release: string }): Standard & { release: string } {
      const chosen = levelIn(mode) ?? stricter?.level ?? (defaults?.[mode] || 'privileged');
      const release = versionIn(mode) ?? stricter?.release ?? (defaults?.[`${mode}-version`] || 'latest');
      return {
        level: chosen,
        release,
        version: Math.min(Number(VERSION.exec(release)?.[1] ?? newest), newest),
        title: `${chosen}:${release}`,
      };
    }

    const enforce = standard('enforce');
    // What a namespace enforces it also warns of, so that the author of a workload hears of it before its pods fail.
    const warnsAsItEnforces =
      `${LABEL_PREFIX}enforce` in labels &&
      !(`${LABEL_PREFIX}warn` in labels) &&
      strictnessOf(enforce) > strictnessOf({ level: defaults?.warn || 'privileged' });
    return { enforce, audit: standard('audit'), warn: standard('warn', warnsAsItEnforces ? enforce : undefined), problems };
  }

  return { policyOf, isExempt: (sort, name) => name !== undefined && exemptions?.[sort]?.includes(name) === true };
}
