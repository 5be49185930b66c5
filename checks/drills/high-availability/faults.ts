import { setTimeout as sleep } from 'node:timers/promises';
import type { EtcdMember } from '../../../test/support/etcd.ts';
import { type Cluster, type Server, until } from './cluster.ts';

/** Longer than a server waits for a silent member, and than a client waits for a server. */
const PAUSE_MS = 3500;
const DOWN_MS = 1500;

async function kill(victims: readonly (EtcdMember | Server)[]): Promise<void> {
  await Promise.all(victims.map((victim) => victim.stop()));
  await sleep(DOWN_MS);
  await Promise.all(victims.map((victim) => victim.start()));
}

async function pause(victims: readonly (EtcdMember | Server)[]): Promise<void> {
  for (const victim of victims) victim.pause();
  await sleep(PAUSE_MS);
  for (const victim of victims) victim.resume();
}

async function roles({ members }: Cluster): Promise<{ leader: EtcdMember[]; followers: EtcdMember[] }> {
  let leads: (boolean | undefined)[] = [];
  await until('every member is up, and one leads', async () => {
    leads = await Promise.all(members.map((member) => member.isLeader().catch(() => undefined)));
    return !leads.includes(undefined) && leads.filter(Boolean).length === 1;
  });
  return { leader: members.filter((_, at) => leads[at]), followers: members.filter((_, at) => !leads[at]) };
}

/** Each does its damage, and undoes it. */
export const faults: Record<string, (cluster: Cluster) => Promise<void>> = {
  'kill a follower': async (cluster) => kill((await roles(cluster)).followers.slice(1)),
  'kill the leader': async (cluster) => kill((await roles(cluster)).leader),
  'pause a follower': async (cluster) => pause((await roles(cluster)).followers.slice(1)),
  'pause the leader': async (cluster) => pause((await roles(cluster)).leader),
  'lose the quorum': async (cluster) => kill((await roles(cluster)).followers),
  'pause a server': ({ servers }) => pause(servers.slice(0, 1)),
  'kill a server': ({ servers }) => kill(servers.slice(1)),
};
