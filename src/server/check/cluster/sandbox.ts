// As much of a server as judging a create takes: kinds, admission and a store in memory. It has no listener, keys or
// controllers, and none of the parts that call out.
import { silentLogger } from '../../../base/log/logger.ts';
import { systemClock } from '../../../base/runtime/clock.ts';
import { type Flags, resolveFlags } from '../../../config/flags.ts';
import { kindsOf } from '../../../features/crd/custom-kinds.ts';
import { pools } from '../../../kinds/allocation/pools.ts';
import { splitApiVersion } from '../../../model/object.ts';
import type { CustomResourceDefinition } from '../../../model/schema/types/apiextensions-v1.ts';
import type { Core } from '../../../rest/core.ts';
import { createMemoryStore } from '../../../storage/memory.ts';
import { ServerCore } from '../../server-core.ts';
import { startThoroughAdmission } from './admission.ts';

/** As kubeadm sets a cluster up. */
const USUAL_FLAGS: Partial<Flags> = {
  'allow-privileged': true,
  'service-cluster-ip-range': '10.96.0.0/12',
  'advertise-address': '192.0.2.1',
};

export async function withSandbox<T>(release: number, given: Partial<Flags>, use: (core: Core) => Promise<T>): Promise<T> {
  const flags = resolveFlags({ ...USUAL_FLAGS, ...given, 'emulated-version': [`1.${release}`] });
  const core = new ServerCore(flags, silentLogger, systemClock);
  try {
    const main = createMemoryStore({ clock: systemClock, compactionIntervalMs: 0 });
    await core.open({ main, overrides: new Map() });
    // Bad ranges are a wrong call, and no problem of a Service.
    core.use(pools);
    await startThoroughAdmission(core);
    return await use(core);
  } finally {
    core.beginStopping();
    await core.release();
  }
}

/** Serves the kinds of a valid definition. Its versions are converted as if it named no webhook. */
export function serveDefinition(core: Core, given: CustomResourceDefinition): void {
  const { name = '' } = given.metadata;
  const crd = { ...given, spec: { ...given.spec, conversion: undefined } };
  const definition = { name, acceptedNames: crd.spec.names, hasAllNames: true, isTerminating: false };
  const builtIn = core.catalog.resources().filter(({ kind, group }) => !kind.custom && group === crd.spec.group);
  if (builtIn.some(({ id }) => id === name)) return;
  const kinds = kindsOf(core, definition, crd, { read: () => crd });
  const isFree = (apiVersion: string): boolean => !builtIn.some(({ version }) => version === splitApiVersion(apiVersion).version);
  core.catalog.replace(
    name,
    kinds.filter(({ apiVersion }) => isFree(apiVersion)),
  );
}
