// Gives a Service its cluster IPs and node ports before it is committed, and takes back what it no longer holds after.
// A crash in between leaves something taken and unused, which repair.ts frees.
import { type ApiError, internalError, invalid, messageOf } from '../../base/errors.ts';
import { formatIp, parseIp } from '../../base/ip.ts';
import type { Problem } from '../../base/problems.ts';
import type { Service, ServiceSpec } from '../../model/schema/types/core-v1.ts';
import { Field } from '../../model/validation/field.ts';
import type { Core } from '../../rest/core.ts';
import type { Operation, Write } from '../../rest/kind.ts';
import { alignClusterIps, keepAllocations } from '../core/service/carry-over.ts';
import { chooseFamilies } from '../core/service/ip-families.ts';
import { isExternalName, isHeadless } from '../core/service/traits.ts';
import { nodePortNeeds } from './node-ports.ts';
import { FULL, type Pool, Unavailable } from './pool.ts';
import { pools } from './pools.ts';

type Take = <Item>(pool: Pool<Item>, wanted: (Item | undefined)[]) => Promise<Item[]>;

const refusal = ({ metadata }: Service, problems: Problem[]): ApiError =>
  invalid({ group: '', kind: 'Service' }, metadata.name ?? '', problems);

function settleFamilies(service: Service, { core, old }: Write<Service>): void {
  const scope = { object: service, old, features: core.features, problems: [] };
  if (old) keepAllocations(service.spec, old.spec);
  alignClusterIps(service.spec, old?.spec);
  chooseFamilies(new Field(service, scope).at('spec'), old?.spec, [...core.use(pools).addresses.keys()]);
  if (scope.problems.length > 0) throw refusal(service, scope.problems);
}

/** How many of its families have their address already. */
function settledFamilies(spec: ServiceSpec, old: ServiceSpec | undefined): number {
  if (isExternalName(spec) || isHeadless(spec) || (old && isHeadless(old))) return Number.POSITIVE_INFINITY;
  return old && !isExternalName(old) ? (old.ipFamilies?.length ?? 1) : 0;
}

async function takeAddresses(service: Service, { core, old }: Write<Service>, take: Take): Promise<void> {
  const { spec } = service;
  for (const [position, family] of spec.ipFamilies?.entries() ?? []) {
    const supply = core.use(pools).addresses.get(family);
    if (!supply || position < settledFamilies(spec, old?.spec)) continue;
    const wanted = parseIp(spec.clusterIPs?.[position] ?? '');
    const taken = await take(supply.pool, [wanted && formatIp(wanted)]).catch((error) => {
      if (!(error instanceof Unavailable)) throw error;
      if (!wanted) throw internalError(`failed to allocate a serviceIP: ${error.message}`);
      const explanation = `failed to allocate IP ${formatIp(wanted)}: ${error.message}`;
      throw refusal(service, [{ reason: 'FieldValueInvalid', field: 'spec.clusterIPs', value: spec.clusterIPs, explanation }]);
    });
    if (!wanted) spec.clusterIPs = [...(spec.clusterIPs ?? []), ...taken];
    spec.clusterIP = spec.clusterIPs?.[0];
  }
}

async function takeNodePorts(service: Service, { core, old }: Write<Service>, take: Take): Promise<void> {
  const needs = nodePortNeeds(service.spec, old?.spec);
  if (needs.length === 0) return;
  const taken = await take(
    core.use(pools).nodePorts.pool,
    needs.map(({ wanted }) => wanted),
  ).catch((error) => {
    if (!(error instanceof Unavailable)) throw error;
    const { position, wanted } = needs[error.position] ?? {};
    if (position === undefined) throw internalError(`failed to allocate a HealthCheck NodePort: ${error.message}`);
    if (error.message === FULL) throw internalError(`failed to allocate a nodePort: ${FULL}`);
    const field = `spec.ports[${position}].nodePort`;
    throw refusal(service, [{ reason: 'FieldValueInvalid', field, value: wanted, explanation: error.message }]);
  });
  for (const [index, { position, ports }] of needs.entries()) {
    if (position === undefined) service.spec.healthCheckNodePort = taken[index];
    for (const port of ports) port.nodePort = taken[index];
  }
}

/** The write that it follows has had its outcome, so a failure here is only logged. */
async function giveBack<Item>(core: Core, pool: Pool<Item>, items: Item[]): Promise<void> {
  if (items.length === 0) return;
  await pool.release(items).catch((error) => {
    core.log.warn('Releasing what a Service held failed, and is left to the repair loop', { items, err: messageOf(error) });
  });
}

async function releaseDropped(core: Core, before: ServiceSpec, after: ServiceSpec): Promise<void> {
  await Promise.all(
    core.use(pools).all.map(({ pool, heldBy }) => {
      const kept = new Set(heldBy(after));
      return giveBack(
        core,
        pool,
        heldBy(before).filter((item) => !kept.has(item)),
      );
    }),
  );
}

export async function reserveForService(
  service: Service,
  write: Write<Service>,
): Promise<(isCommitted: boolean) => Promise<void>> {
  const { core, old, isDryRun, caller } = write;
  const undoSteps: (() => Promise<void>)[] = [];
  const take: Take = async (pool, wanted) => {
    await core.objects.catchUp(caller);
    if (isDryRun) return pool.rehearse(wanted);
    const taken = await pool.take(wanted, service.metadata);
    undoSteps.push(() => giveBack(core, pool, taken));
    return taken;
  };
  const settle = async (isCommitted: boolean): Promise<void> => {
    if (!isCommitted) await Promise.all(undoSteps.map((undo) => undo()));
    else if (old && !isDryRun) await releaseDropped(core, old.spec, service.spec);
  };

  settleFamilies(service, write);
  try {
    await takeAddresses(service, write, take);
    await takeNodePorts(service, write, take);
  } catch (error) {
    await settle(false);
    throw error;
  }
  return settle;
}

export const releaseService = ({ spec }: Service, { core }: Operation): Promise<void> => releaseDropped(core, spec, {});
