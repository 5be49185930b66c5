// The MutatingAdmissionWebhook and ValidatingAdmissionWebhook plugins.
import type { Core } from '../../server/core.ts';
import type { AdmissionPlugin } from '../plugin.ts';
import { whenConfigured } from '../when-configured.ts';
import { readCredentials } from './credentials.ts';

export function mutatingWebhooks(core: Core): AdmissionPlugin {
  const id = 'mutatingwebhookconfigurations.admissionregistration.k8s.io';
  const credentials = readCredentials(core, 'MutatingAdmissionWebhook');
  return {
    mutate: whenConfigured(core, id, async () => (await import('./mutating.ts')).mutateByWebhooks(core, id, credentials)),
  };
}

export function validatingWebhooks(core: Core): AdmissionPlugin {
  const id = 'validatingwebhookconfigurations.admissionregistration.k8s.io';
  const credentials = readCredentials(core, 'ValidatingAdmissionWebhook');
  return {
    validate: whenConfigured(core, id, async () => (await import('./validating.ts')).validateByWebhooks(core, id, credentials)),
  };
}
