// Coordinated leader election: gives each Lease that has candidates to the one of the oldest version that is still there.
// Every write is a compare-and-swap, so all the servers of a cluster can do this at once.
import { OLDEST_FIRST } from '../../kinds/coordination/lease-candidate.ts';
import { parseVersion } from '../../model/cel/libraries/semver.ts';
import { formatMicroTime } from '../../model/codec/time.ts';
import type { Lease, LeaseSpec } from '../../model/schema/types/coordination-v1.ts';
import type { LeaseCandidate } from '../../model/schema/types/coordination-v1beta1.ts';
import type { Core } from '../../rest/core.ts';
import { OWN_WRITE, startLoop } from '../../rest/reconciling/loop.ts';

const LEASES = 'leases.coordination.k8s.io';
const CANDIDATES = 'leasecandidates.coordination.k8s.io';
const INTERVAL_MS = 1000;
/** How long a candidate has to answer a ping, and then the winner to take up its lease. */
const ANSWER_SECONDS = 5;
const ANSWER_MS = ANSWER_SECONDS * 1000;
const CANDIDATE_LIFE_MS = 30 * 60_000;

const timeOf = (text: string | null | undefined): number => Date.parse(text ?? '') || 0;
const lastSeen = ({ spec, metadata }: LeaseCandidate): number => timeOf(spec.renewTime ?? metadata.creationTimestamp);

function compareVersions(left = '0.0.0', right = '0.0.0'): number {
  const [first, second] = [parseVersion(left), parseVersion(right)];
  return first && second ? first.compareTo(second) : 0;
}

const byPreference = (left: LeaseCandidate, right: LeaseCandidate): number =>
  compareVersions(left.spec.emulationVersion, right.spec.emulationVersion) ||
  compareVersions(left.spec.binaryVersion, right.spec.binaryVersion) ||
  timeOf(left.metadata.creationTimestamp) - timeOf(right.metadata.creationTimestamp);

const isHeld = ({ holderIdentity, renewTime, leaseDurationSeconds = 0 }: LeaseSpec, now: number): boolean =>
  Boolean(holderIdentity) && timeOf(renewTime) + 1000 * leaseDurationSeconds >= now;

/** Asks the candidates whether they are there. Gives those that are, once each has answered or had its time. */
async function rollCall({ objects, clock }: Core, candidates: readonly LeaseCandidate[]): Promise<LeaseCandidate[]> {
  const now = clock.now();
  const silent = candidates.filter(({ spec }) => timeOf(spec.renewTime) + ANSWER_MS <= now);
  const unasked = silent.filter(({ spec }) => timeOf(spec.pingTime) <= timeOf(spec.renewTime));
  const ping = ({ spec }: LeaseCandidate): unknown => Object.assign(spec, { pingTime: formatMicroTime(now) });
  for (const { metadata } of unasked)
    await objects.update(CANDIDATES, metadata.namespace ?? '', metadata.name ?? '', ping, OWN_WRITE);
  if (unasked.length > 0 || silent.some(({ spec }) => timeOf(spec.pingTime) + ANSWER_MS > now)) return [];
  return candidates.filter((candidate) => !silent.includes(candidate));
}

async function elect(core: Core, namespace: string, name: string, candidates: LeaseCandidate[]): Promise<void> {
  const { objects, clock } = core;
  const lease = objects.view<Lease>(LEASES).entry(namespace, name)?.read();
  // A strategy with a domain is another controller's.
  const strategies = [lease?.spec.strategy ?? OLDEST_FIRST, ...candidates.map(({ spec }) => spec.strategy)];
  if (strategies.some((strategy) => strategy !== OLDEST_FIRST)) return;
  const holder = lease && isHeld(lease.spec, clock.now()) ? lease.spec.holderIdentity : undefined;
  if (holder === candidates.sort(byPreference)[0]?.metadata.name && !lease?.spec.preferredHolder) return;

  const winner = (await rollCall(core, candidates))[0]?.metadata.name;
  if (!winner) return;
  const now = formatMicroTime(clock.now());
  const taken = { holderIdentity: winner, leaseDurationSeconds: ANSWER_SECONDS, acquireTime: now, renewTime: now };
  // A holder that is still there is asked to step down, and is never pushed out.
  const preferredHolder = holder && holder !== winner ? winner : undefined;
  const spec = { ...(!holder && taken), strategy: OLDEST_FIRST, preferredHolder };
  if (!lease) return void (await objects.create<Lease>(LEASES, { metadata: { namespace, name }, spec }, OWN_WRITE));
  if (holder && preferredHolder === lease.spec.preferredHolder) return;
  const change = (current: Lease): unknown =>
    current.metadata.resourceVersion === lease.metadata.resourceVersion && Object.assign(current.spec, spec);
  await objects.update(LEASES, namespace, name, change, OWN_WRITE);
}

export function coordinateLeaders(core: Core): void {
  const { objects, clock } = core;
  startLoop(core, 'leader election', INTERVAL_MS, async () => {
    const byLease = new Map<string, LeaseCandidate[]>();
    for (const candidate of objects.view<LeaseCandidate>(CANDIDATES).list()) {
      const { namespace = '', name = '', resourceVersion } = candidate.metadata;
      const key = `${namespace}/${candidate.spec.leaseName}`;
      if (lastSeen(candidate) + CANDIDATE_LIFE_MS > clock.now()) byLease.set(key, [...(byLease.get(key) ?? []), candidate]);
      else await objects.delete(CANDIDATES, namespace, name, { preconditions: { resourceVersion } }, OWN_WRITE);
    }
    // One election that fails must not hold up the others.
    const outcomes = await Promise.allSettled(
      [...byLease.values()].map((all) => elect(core, all[0]?.metadata.namespace ?? '', all[0]?.spec.leaseName ?? '', all)),
    );
    for (const outcome of outcomes) if (outcome.status === 'rejected') throw outcome.reason;
  });
}
