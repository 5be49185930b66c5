// Validating webhooks are all called at once.

import type { AdmissionRequest } from '../../../rest/admission.ts';
import type { Core } from '../../../rest/core.ts';
import type { CredentialsFor } from '../../webhooks/client.ts';
import { reviewOf } from '../review.ts';
import type { Admit } from '../when-configured.ts';
import { type Call, Dispatcher } from './dispatcher.ts';
import { storedHooks } from './hooks.ts';

export function validateByWebhooks(core: Core, id: string, credentials: CredentialsFor | undefined): Admit {
  const hooks = storedHooks(core, id);
  const dispatcher = new Dispatcher(core, 'validating', credentials);

  async function callAll(request: AdmissionRequest): Promise<void> {
    const calls: Call[] = [];
    for (const hook of hooks()) {
      const version = hook.match(request);
      const review = version && (await reviewOf(request, version));
      if (review && (await dispatcher.isWanted(hook, request, review)))
        calls.push({ hook, request, review, position: `round_0_index_${calls.length}` });
    }
    // The first refusal counts, but the others' warnings are waited for.
    const refusals: unknown[] = [];
    await Promise.all(calls.map((call) => dispatcher.call(call).catch((error) => refusals.push(error))));
    if (refusals.length > 0) throw refusals[0];
  }

  return (request) => (hooks().some((hook) => hook.match(request)) ? callAll(request) : undefined);
}
