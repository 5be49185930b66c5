// Tells a cluster's release from what its servers left in the store. kube-apiserver records none, but each start of it
// adds to the default roles, and replaces the APIServices of the built-in groups.

import { allDefaultRoles, isProtected } from '../access/authz/rbac/defaults/index.ts';
import { present } from '../access/authz/rbac/defaults/notation.ts';
import { covers, RBAC_GROUP, uncovered } from '../access/authz/rbac/rules.ts';
import { featuresOf } from '../config/features.ts';
import type { Flags } from '../config/flags.ts';
import { flowControlVersions } from '../features/flow/kinds/versions.ts';
import { decodeJson } from '../model/codec/decode.ts';
import { unwrap } from '../model/codec/envelope.ts';
import { decodeProtobuf } from '../model/codec/protobuf.ts';
import { Features } from '../model/release/features.ts';
import { type History, isInRelease, NEWEST_RELEASE, RELEASES } from '../model/release/history.ts';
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

/** What a Pinnace that kept no record served, unless it had the flag. */
const UNRECORDED_RELEASE = 34;
const FLOW_CONTROL = 'flowcontrol.apiserver.k8s.io';
const DEVICE_API = 'v1.resource.k8s.io';
/** The APIServices that only some releases have. */
const TELLTALES = new Map<string, History>([
  ...flowControlVersions().map(({ version, served = {} }) => [`${version}.${FLOW_CONTROL}`, served] as const),
  [DEVICE_API, { since: 34 }],
]);

/** The cluster's last server probably had the gates that this one is given, in the releases that can have them. */
function likelyFeatures(flags: Flags, release: number): Features {
  try {
    return featuresOf(flags, release);
  } catch {
    return new Features(release);
  }
}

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
function judgeRoles(
  roleOf: (name: string) => ClusterRole | undefined,
  featuresIn: (release: number) => Features,
): { reached: number | undefined; hasMore: boolean } {
  const roles = allDefaultRoles().flatMap((role) => {
    const stored = role.namespace ? undefined : roleOf(role.name);
    // No server updates a protected role, so it tells nothing.
    if (role.namespace || (stored && isProtected(stored))) return [];
    const rulesIn = (release: number): PolicyRule[] =>
      featuresIn(release).allows(role) ? present(featuresIn(release), role.rules ?? []) : [];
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
  const likely = new Map(RELEASES.map((release) => [release, likelyFeatures(flags, release)]));
  const featuresIn = (release: number): Features => likely.get(release) as Features;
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
  const { reached, hasMore } = judgeRoles(roleOf, featuresIn);
  const kubeadm = /kubernetesVersion: v1\.(\d+)/.exec(String(find('configmaps', 'configmaps/kube-system/kubeadm-config')?.bytes));
  const isLater = Number(kubeadm?.[1]) > NEWEST_RELEASE;
  // Up to 1.26 this version was served too.
  const isEarlier =
    byApis.join() === String(RELEASES[0]) &&
    (apiService('v1beta1.storage.k8s.io') || Number(kubeadm?.[1]) < (RELEASES[0] as number));
  // Only Pinnace writes APIServices in protobuf.
  const isOurs = (name: string): boolean => [apiService(name)].some((entry) => entry && !isJson(entry));
  const mayBeUnrecorded = byApis.length === 0 || byApis.includes(UNRECORDED_RELEASE);

  function conclude(): number | undefined {
    if (isOurs(DEVICE_API) && (reached ?? 0) <= UNRECORDED_RELEASE) return UNRECORDED_RELEASE;
    if (isLater || isEarlier) return undefined;
    if (reached && !hasMore && byApis.includes(reached)) return reached;
    const hasCidr = find('servicecidrs.networking.k8s.io', 'servicecidrs/kubernetes') !== undefined;
    const fitting = byApis.filter((release) => hasRoles || hasCidr === featuresIn(release).has('MultiCIDRServiceAllocator'));
    // Where the roles fit no release, the oldest APIs may be of one that is older still.
    const isTooOld = hasRoles && reached === undefined && fitting[0] === RELEASES[0];
    if (fitting.length === 1 && !isTooOld) return fitting[0];
    return mayBeUnrecorded && (isOurs('v1.') || !cacheOf('namespaces').store.isShared) ? UNRECORDED_RELEASE : undefined;
  }

  const rolesFit = `default roles fit ${spell(reached ? [reached] : [])}${hasMore ? ' with parts of a later release' : ''}`;
  const doubt = isLater
    ? `it seems newer than 1.${NEWEST_RELEASE}`
    : isEarlier
      ? `it seems older than 1.${RELEASES[0]}`
      : `its APIServices fit ${spell(byApis)}, and its ${hasRoles ? rolesFit : 'default roles are missing or cannot be read'}`;
  return { release: conclude(), doubt, newest: Math.max(reached ?? 0, mayBeAbsent ? 0 : (byApis[0] ?? 0)) };
}
