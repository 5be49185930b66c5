// The ValidatingAdmissionPolicy and MutatingAdmissionPolicy plugins. A policy does nothing until a binding names it.

import type { AdmissionPlugin } from '../../../rest/admission.ts';
import type { Core } from '../../../rest/core.ts';
import { followPolicyManifests } from '../static-manifests.ts';
import { whenConfigured } from '../when-configured.ts';
import { BINDINGS, MUTATING_BINDINGS, MUTATING_POLICIES, POLICIES } from './resources.ts';

export async function validatingPolicies(core: Core): Promise<AdmissionPlugin> {
  await followPolicyManifests(core, 'ValidatingAdmissionPolicy', [POLICIES, BINDINGS]);
  // Earlier releases do not serve policies.
  if (!core.catalog.byId(BINDINGS)) return { resources: [], validate() {} };
  return { validate: whenConfigured(core, BINDINGS, async () => (await import('./enforce.ts')).enforcePolicies(core)) };
}

export async function mutatingPolicies(core: Core): Promise<AdmissionPlugin> {
  if (!core.features.has('MutatingAdmissionPolicy')) return { resources: [], mutate() {} };
  await followPolicyManifests(core, 'MutatingAdmissionPolicy', [MUTATING_POLICIES, MUTATING_BINDINGS]);
  return { mutate: whenConfigured(core, MUTATING_BINDINGS, async () => (await import('./mutate.ts')).mutateByPolicies(core)) };
}
