// Takes the steps of a start that only read, and goes on after each fault, so that one run names them all.
import { startAuthentication } from '../../access/authn/index.ts';
import { startAuthorization } from '../../access/authz/index.ts';
import { messageOf } from '../../base/errors.ts';
import type { LogFields, Logger } from '../../base/log/logger.ts';
import { systemClock } from '../../base/runtime/clock.ts';
import { protocolOptions } from '../../config/cipher-suites.ts';
import { checkRequired, type Flags, flagNotes } from '../../config/flags.ts';
import { readKubeconfig } from '../../config/kubeconfig.ts';
import { loadTls } from '../../config/tls.ts';
import { startAdmission } from '../../features/admission/chain.ts';
import { readPolicy } from '../../features/audit/policy.ts';
import { readTunnels } from '../../http/egress/configuration.ts';
import { headerFilters } from '../../http/header-policy.ts';
import { checkClientIdentities } from '../../kinds/proxy/client-identity.ts';
import type { Core } from '../../rest/core.ts';
import { ROOT } from '../../storage/cache/cache.ts';
import { resourceIdOfKey } from '../../storage/encryption/resource-of-key.ts';
import { createMemoryStore } from '../../storage/memory.ts';
import { openStoresToRead, type Stores } from '../../storage/open.ts';
import { ServerCore } from '../server-core.ts';

/** Servers keep these beside the objects. */
const RECORDS = ['masterleases', 'peerserverleases', 'ranges', 'pinnace', 'health'];

export class Findings {
  release: number | undefined;
  /** Each keeps Pinnace from taking the server's place. */
  readonly refusals = new Set<string>();
  readonly differences = new Set<string>();

  async attempt<T>(step: () => T | Promise<T>): Promise<T | undefined> {
    try {
      return await step();
    } catch (error) {
      this.refusals.add(messageOf(error));
      return undefined;
    }
  }
}

function loggerInto({ differences }: Findings): Logger {
  const note = (message: string, fields?: LogFields): void =>
    void differences.add(fields ? `${message} ${JSON.stringify(fields)}` : message);
  return { info: (message) => message.startsWith('--') && note(message), warn: note, error: note, isVerbose: () => false };
}

async function checkStored({ catalog, cache }: Core, findings: Findings): Promise<void> {
  const served = new Map(catalog.resources().map((resource) => [resource.collection, resource]));
  for (const [collection, { id, form }] of served) {
    const faults = collection.range().flatMap((entry) => {
      try {
        form.read(entry);
        return [];
      } catch (error) {
        return `${entry.id}: ${entry.problem ?? messageOf(error)}`;
      }
    });
    if (faults.length > 0) findings.refusals.add(`${faults.length} stored ${id} cannot be read, such as ${faults[0]}`);
  }
  const prefixes = [...served.keys()].map(({ prefix }) => prefix);
  const others = new Map<string, { count: number; problem?: string }>();
  for (const { key, problem } of (await cache.store.range(ROOT)).values) {
    const id = resourceIdOfKey(key);
    if (RECORDS.includes(id) || prefixes.some((prefix) => key.startsWith(prefix))) continue;
    others.set(id, { count: (others.get(id)?.count ?? 0) + 1, problem: others.get(id)?.problem ?? problem });
  }
  for (const [id, { count, problem }] of others) {
    const isCustom = cache.record(`${ROOT}apiextensions.k8s.io/customresourcedefinitions/${id}`) !== undefined;
    if (!isCustom) findings.differences.add(`${count} stored ${id} would be kept, but not served`);
    else if (problem) findings.refusals.add(`some of ${count} stored ${id} cannot be read: ${problem}`);
  }
}

/** Without the store, the files are judged as for a new cluster. */
async function openCore(flags: Flags, log: Logger, findings: Findings): Promise<ServerCore | undefined> {
  const context = { clock: systemClock, log };
  async function coreOn(stores: Stores): Promise<ServerCore> {
    const core = new ServerCore(flags, log, systemClock);
    await core.open(stores).catch((error) => core.release().then(() => Promise.reject(error)));
    return core;
  }
  if (flags['data-dir']) findings.differences.add('--data-dir is not examined here: use "pinnace verify"');
  const core = await findings.attempt(async () => coreOn(await openStoresToRead(flags, context)));
  if (!core)
    return findings.attempt(() =>
      coreOn({ main: createMemoryStore({ ...context, compactionIntervalMs: 0 }), overrides: new Map() }),
    );
  if (flags['etcd-servers'].length > 0) findings.release = core.features.release;
  await findings.attempt(() => core.cache.store.checkKms?.());
  await findings.attempt(() => checkStored(core, findings));
  return core;
}

export async function inspect(flags: Flags, findings: Findings): Promise<void> {
  const log = loggerInto(findings);
  for (const note of flagNotes(flags)) findings.differences.add(note);
  const ifGiven =
    (flag: keyof Flags, step: () => unknown): (() => unknown) =>
    () =>
      flags[flag] && step();
  const steps = [
    () => checkRequired(flags),
    // Without a certificate, `loadTls` would write one.
    async () => (flags['tls-cert-file'] ? (await loadTls(flags, log, systemClock)).stop() : protocolOptions(flags, log)),
    () => headerFilters(flags),
    ifGiven('egress-selector-config-file', () => readTunnels(flags)),
    ifGiven('audit-policy-file', () => readPolicy(flags['audit-policy-file'], log)),
    ifGiven('audit-webhook-config-file', () => readKubeconfig('audit-webhook-config-file', flags['audit-webhook-config-file'])),
  ];
  for (const step of steps) await findings.attempt(step);

  const core = await openCore(flags, log, findings);
  if (!core) return;
  for (const start of [startAuthentication, startAuthorization, startAdmission, checkClientIdentities])
    await findings.attempt<unknown>(() => start(core));
  await findings.attempt(
    ifGiven('tracing-config-file', async () => (await import('../../features/observe/tracing.ts')).startTracing(core)),
  );
  core.beginStopping();
  await core.release();
}
