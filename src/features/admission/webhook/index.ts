// The MutatingAdmissionWebhook and ValidatingAdmissionWebhook plugins.

import type { AdmissionPlugin } from '../../../rest/admission.ts';
import type { Core } from '../../../rest/core.ts';
import { whenConfigured } from '../when-configured.ts';
import { readCredentials } from './credentials.ts';

export async function mutatingWebhooks(core: Core): Promise<AdmissionPlugin> {
  const id = 'mutatingwebhookconfigurations.admissionregistration.k8s.io';
  const credentials = await readCredentials(core, 'MutatingAdmissionWebhook', id);
  return {
    mutate: whenConfigured(core, id, async () => (await import('./mutating.ts')).mutateByWebhooks(core, id, credentials)),
  };
}

export async function validatingWebhooks(core: Core): Promise<AdmissionPlugin> {
  const id = 'validatingwebhookconfigurations.admissionregistration.k8s.io';
  const credentials = await readCredentials(core, 'ValidatingAdmissionWebhook', id);
  return {
    validate: whenConfigured(core, id, async () => (await import('./validating.ts')).validateByWebhooks(core, id, credentials)),
  };
}
