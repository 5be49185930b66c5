// The one table of flags. It feeds the command line, --help, docs/flags.md and the library's options.
import { isDeepStrictEqual } from 'node:util';
import { ConfigurationError, messageOf } from '../base/errors.ts';
import { checkFeatureGatesEarly } from './features.ts';
import type { Flag } from './flag.ts';
import { admission } from './flags/admission.ts';
import { audit } from './flags/audit.ts';
import { authentication } from './flags/authentication.ts';
import { authorization } from './flags/authorization.ts';
import { cluster } from './flags/cluster.ts';
import { flow } from './flags/flow.ts';
import { kubelet } from './flags/kubelet.ts';
import { logging } from './flags/logging.ts';
import { serving } from './flags/serving.ts';
import { storage } from './flags/storage.ts';

const table = {
  ...serving,
  ...storage,
  ...authentication,
  ...authorization,
  ...admission,
  ...cluster,
  ...kubelet,
  ...flow,
  ...audit,
  ...logging,
};

/** Every flag's value, by its name. An unset string is empty, and durations are in milliseconds. */
export type Flags = { readonly [Name in keyof typeof table]: (typeof table)[Name]['default'] };
type FlagName = keyof Flags;
export type FlagTable = Readonly<Record<string, Flag<unknown>>>;

export const serverFlags: FlagTable = table;

export const flagSections: Readonly<Record<string, FlagTable>> = {
  Serving: serving,
  Storage: storage,
  Authentication: authentication,
  Authorization: authorization,
  Admission: admission,
  Cluster: cluster,
  'Kubelets and extensions': kubelet,
  'Flow control': flow,
  Audit: audit,
  'Logs and metrics': logging,
};

const NEEDED_TOGETHER: readonly [FlagName, FlagName][] = [
  ['tls-cert-file', 'tls-private-key-file'],
  ['etcd-certfile', 'etcd-keyfile'],
  ['kubelet-client-certificate', 'kubelet-client-key'],
  ['proxy-client-cert-file', 'proxy-client-key-file'],
  ['oidc-issuer-url', 'oidc-client-id'],
];

const EXCLUSIVE: readonly [FlagName, FlagName][] = [
  ['data-dir', 'etcd-servers'],
  ['authorization-config', 'authorization-mode'],
  ['authorization-config', 'authorization-policy-file'],
  ['service-account-signing-endpoint', 'service-account-signing-key-file'],
  ['service-account-signing-endpoint', 'service-account-key-file'],
  ['authentication-config', 'oidc-issuer-url'],
];

const shapeOf = (value: unknown): string => (Array.isArray(value) ? 'list' : value === null ? 'null' : typeof value);
const isChanged = (flags: Flags, name: FlagName): boolean => !isDeepStrictEqual(flags[name], table[name].default);

/** Reads one occurrence of a flag. Throws a ConfigurationError. */
export function parseFlagValue(name: string, flag: Flag<unknown>, text: string, earlier: unknown): unknown {
  try {
    return flag.parse(text, earlier);
  } catch (error) {
    throw new ConfigurationError(`invalid argument ${JSON.stringify(text)} for --${name}: ${messageOf(error)}`);
  }
}

export function checkValue(name: string, value: unknown): void {
  const flag = Object.hasOwn(serverFlags, name) ? serverFlags[name] : undefined;
  if (!flag) throw new ConfigurationError(`unknown flag: --${name}`);
  if (isDeepStrictEqual(value, flag.default)) return;
  if (flag.refusal) throw new ConfigurationError(`--${name} is not supported: ${flag.refusal}`);
  const shape = shapeOf(flag.default);
  const problem = shapeOf(value) === shape ? flag.problem?.(value) : `must be given as a JavaScript ${shape}`;
  if (problem) throw new ConfigurationError(`invalid argument ${JSON.stringify(value)} for --${name}: ${problem}`);
}

function checkCombinations(flags: Flags): void {
  for (const [first, second] of NEEDED_TOGETHER) {
    if (isChanged(flags, first) !== isChanged(flags, second))
      throw new ConfigurationError(`--${first} and --${second} must be given together`);
  }
  for (const name of ['snapshot-interval', 'snapshot-keep'] as const) {
    if (isChanged(flags, name) && !flags['snapshot-dir']) throw new ConfigurationError(`--${name} needs --snapshot-dir`);
  }
  for (const [first, second] of EXCLUSIVE) {
    if (isChanged(flags, first) && isChanged(flags, second))
      throw new ConfigurationError(`give --${first} or --${second}, not both`);
  }
}

/** Checks the given flags and fills in the rest. Throws a ConfigurationError. */
export function resolveFlags(given: Partial<Flags>): Flags {
  const entries = Object.entries(given).filter(([, value]) => value !== undefined);
  for (const [name, value] of entries) checkValue(name, value);
  const defaults = Object.entries(table).map(([name, flag]) => [name, flag.default]);
  const flags: Flags = Object.fromEntries([...defaults, ...entries]);
  checkCombinations(flags);
  checkFeatureGatesEarly(flags);

  const modes =
    isChanged(flags, 'authorization-mode') || flags['authorization-config'] ? flags['authorization-mode'] : ['AlwaysAllow'];
  return {
    ...flags,
    'authorization-mode': modes,
    'anonymous-auth': flags['anonymous-auth'] && !modes.includes('AlwaysAllow'),
    'api-audiences': isChanged(flags, 'api-audiences') ? flags['api-audiences'] : flags['service-account-issuer'],
  };
}

/** One sentence for each flag that was given but has no effect, to be logged at start. */
export function flagNotes(flags: Flags): string[] {
  return Object.entries(serverFlags)
    .filter(([name, flag]) => flag.note && isChanged(flags, name as FlagName))
    .map(([name, flag]) => `--${name} has no effect: ${flag.note}`);
}

/** What a server needs that stands in for kube-apiserver, and so makes up nothing itself. */
export function checkRequired(flags: Flags): void {
  if (!flags['data-dir'] && flags['etcd-servers'].length === 0) {
    throw new ConfigurationError('give --etcd-servers or --data-dir, or run "pinnace up", which needs no flags');
  }
  const keyFlags = ['service-account-key-file', 'service-account-signing-key-file'] as const;
  for (const name of ['service-account-issuer', ...(flags['service-account-signing-endpoint'] ? [] : keyFlags)] as const) {
    if (flags[name].length === 0) throw new ConfigurationError(`--${name} is required`);
  }
}
