// The ValidatingAdmissionPolicy plugin. A policy does nothing until a binding names it.

import type { AdmissionPlugin } from '../../../rest/admission.ts';
import type { Core } from '../../../rest/core.ts';
import { whenConfigured } from '../when-configured.ts';
import { BINDINGS } from './resources.ts';

export function validatingPolicies(core: Core): AdmissionPlugin {
  // Earlier releases do not serve policies.
  if (!core.catalog.byId(BINDINGS)) return { resources: [], validate() {} };
  return { validate: whenConfigured(core, BINDINGS, async () => (await import('./enforce.ts')).enforcePolicies(core)) };
}
