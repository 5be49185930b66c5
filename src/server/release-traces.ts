// Tells a cluster's release from what its servers left in the store. kube-apiserver records none, but each start of it
// adds to the default roles, and replaces the APIServices of the built-in groups.

import { allDefaultRoles, isProtected } from '../access/authz/rbac/defaults/index.ts';
import { present } from '../access/authz/rbac/defaults/notation.ts';
import { covers, RBAC_GROUP, uncovered } from '../access/authz/rbac/rules.ts';
import type { Flags } from '../config/flags.ts';
import { flowControlVersions } from '../features/flow/kinds/versions.ts';
import { decodeJson } from '../model/codec/decode.ts';
import { unwrap } from '../model/codec/envelope.ts';
import { decodeProtobuf } from '../model/codec/protobuf.ts';
import { Features } from '../model/release/features.ts';
import { RELEASES as ALL_RELEASES, type History, isInRelease } from '../model/release/history.ts';
import { builtinSchema } from '../model/schema/builtin.ts';
import type { ClusterRole, PolicyRule } from '../model/schema/types/rbac-v1.ts';
import { type Cache, ROOT } from '../storage/cache/cache.ts';
import type { Entry } from '../storage/cache/entry.ts';

export interface Traces {
  /** Undefined when they fit no release, or several. */
  readonly release: number | undefined;
  /** Why not. */
  readonly doubt: string;
  /** The newest release that has certainly served the cluster, or 0. */
  readonly newest: number;
}

/** The traces of later releases are not told apart. */
const NEWEST_RELEASE = 34;
const RELEASES = ALL_RELEASES.filter((release) => release <= NEWEST_RELEASE);
const FLOW_CONTROL = 'flowcontrol.apiserver.k8s.io';
const NEWEST_API = 'v1.resource.k8s.io';
/** The APIServices that only some releases have. */
const TELLTALES = new Map<string, History>([
  ...flowControlVersions().map(({ version, served = {} }) => [`${version}.${FLOW_CONTROL}`, served] as const),
  [NEWEST_API, { since: 34 }],
]);
/** The right that the release after the newest adds to `system:aggregate-to-view`. */
const LATER_RIGHT: PolicyRule = { verbs: ['list'], apiGroups: ['events.k8s.io'], resources: ['events'] };

const DEFAULTS = new Map(RELEASES.map((release) => [release, new Features(release)]));
const defaultsOf = (release: number): Features => DEFAULTS.get(release) as Features;

const isJson = ({ bytes }: Entry): boolean => bytes.toString('latin1', 0, 1) === '{';
const spell = (releases: readonly number[]): string => releases.map((minor) => `1.${minor}`).join(' or ') || 'no known release';

function decodeRole(entry: Entry | undefined): ClusterRole | undefined {
  if (!entry) return undefined;
  const schema = builtinSchema(`${RBAC_GROUP}/v1`, 'ClusterRole');
  try {
    return isJson(entry) ? decodeJson(schema, entry.bytes) : decodeProtobuf(schema, unwrap(entry.bytes).message);
  } catch {
    return undefined;
  }
}

/** The newest release whose default roles are all there, and whether they also have a part of a later one's. */
function judgeRoles(roleOf: (name: string) => ClusterRole | undefined): { reached: number | undefined; hasMore: boolean } {
  const roles = allDefaultRoles().flatMap((role) => {
    const stored = role.namespace ? undefined : roleOf(role.name);
    // No server updates a protected role, so it tells nothing.
    if (role.namespace || (stored && isProtected(stored))) return [];
    const rulesIn = (release: number): PolicyRule[] =>
      defaultsOf(release).allows(role) ? present(defaultsOf(release), role.rules ?? []) : [];
    return { held: stored?.rules ?? [], rulesIn };
  });
  const reached = RELEASES.findLast((release) =>
    roles.every(({ held, rulesIn }) => uncovered(held, rulesIn(release)).next().done),
  );
  if (reached === undefined) return { reached, hasMore: false };
  const hasMore = roles.some(({ held, rulesIn }) => {
    const [soFar, later] = [RELEASES.filter((release) => release <= reached), RELEASES.filter((release) => release > reached)];
    return [...uncovered(soFar.flatMap(rulesIn), later.flatMap(rulesIn))].some((right) => covers(held, right));
  });
  return { reached, hasMore };
}

export function readTraces(flags: Flags, cacheOf: (id: string) => Cache): Traces {
  const find = (id: string, path: string): Entry | undefined => cacheOf(id).record(ROOT + path);
  const apiService = (name: string): Entry | undefined => find('apiservices', `apiregistration.k8s.io/apiservices/${name}`);
  const roleOf = (name: string): ClusterRole | undefined =>
    decodeRole(find(`clusterroles.${RBAC_GROUP}`, `clusterroles/${name}`));

  // These are of the server that started last. --runtime-config may be why one is absent.
  const mayBeAbsent = Object.keys(flags['runtime-config']).length > 0 || !apiService('v1.');
  const byApis = RELEASES.filter((release) =>
    [...TELLTALES].every(([name, served]) =>
      apiService(name) ? isInRelease(served, release) : mayBeAbsent || !isInRelease(served, release),
    ),
  );
  // These are of the newest that ever did.
  const hasRoles = roleOf('system:basic-user') !== undefined;
  const { reached, hasMore } = judgeRoles(roleOf);
  const isLater = covers(roleOf('system:aggregate-to-view')?.rules ?? [], LATER_RIGHT);
  const kubeadm = /kubernetesVersion: v1\.(\d+)/.exec(String(find('configmaps', 'configmaps/kube-system/kubeadm-config')?.bytes));
  // Up to 1.26 this version was served too.
  const isEarlier =
    byApis.join() === String(RELEASES[0]) &&
    (apiService('v1beta1.storage.k8s.io') || Number(kubeadm?.[1]) < (RELEASES[0] as number));
  // A Pinnace that kept no record served the newest release unless it had the flag. Only Pinnace writes APIServices in protobuf.
  const isOurs = (name: string): boolean => [apiService(name)].some((entry) => entry && !isJson(entry));
  const mayBeNewest = byApis.length === 0 || byApis.includes(NEWEST_RELEASE);

  function conclude(): number | undefined {
    if (isOurs(NEWEST_API)) return NEWEST_RELEASE;
    if (isLater || isEarlier) return undefined;
    if (reached && !hasMore && byApis.includes(reached)) return reached;
    const hasCidr = find('servicecidrs.networking.k8s.io', 'servicecidrs/kubernetes') !== undefined;
    const fitting = byApis.filter((release) => hasRoles || hasCidr === defaultsOf(release).has('MultiCIDRServiceAllocator'));
    // Where the roles fit no release, the oldest APIs may be of one that is older still.
    const isTooOld = hasRoles && reached === undefined && fitting[0] === RELEASES[0];
    if (fitting.length === 1 && !isTooOld) return fitting[0];
    return mayBeNewest && (isOurs('v1.') || !cacheOf('namespaces').store.isShared) ? NEWEST_RELEASE : undefined;
  }

  const rolesFit = `default roles fit ${spell(reached ? [reached] : [])}${hasMore ? ' with parts of a later release' : ''}`;
  const doubt = isLater
    ? `it seems newer than 1.${NEWEST_RELEASE}`
    : isEarlier
      ? `it seems older than 1.${RELEASES[0]}`
      : `its APIServices fit ${spell(byApis)}, and its ${hasRoles ? rolesFit : 'default roles are missing or cannot be read'}`;
  return { release: conclude(), doubt, newest: Math.max(reached ?? 0, mayBeAbsent ? 0 : (byApis[0] ?? 0)) };
}
