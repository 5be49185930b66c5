// The default admission plugins, run so that a refusal is noted and the later ones still have their say.
import { ApiError } from '../../../base/errors.ts';
import { admissionChain } from '../../../features/admission/chain.ts';
import { PLUGIN_ORDER } from '../../../features/admission/plugin-order.ts';
import type { Phase } from '../../../features/admission/stage.ts';
import type { Pod } from '../../../model/schema/types/core-v1.ts';
import type { AdmissionPlugin, AdmissionRequest } from '../../../rest/admission.ts';
import type { Core } from '../../../rest/core.ts';
import { assumeAccount } from './assumptions.ts';
import { Hearing } from './hearing.ts';
import { webhookTally } from './webhooks.ts';

/** A namespace is missing only when its name is not valid, which is said in other words. */
const isLeftOut = (name: string): boolean => name.endsWith('Webhook') || name === 'NamespaceLifecycle';

export async function startThoroughAdmission(core: Core): Promise<void> {
  const plugins = new Map<string, AdmissionPlugin>();
  for (const plugin of PLUGIN_ORDER) {
    if (!plugin.isOptIn && !isLeftOut(plugin.name) && core.features.allows(plugin))
      plugins.set(plugin.name, await core.use(plugin.make));
  }

  async function run(phase: Phase, request: AdmissionRequest): Promise<void> {
    const { caller: hearing, resource, namespace } = request;
    if (!(hearing instanceof Hearing)) return;
    if (resource.id === 'pods')
      await assumeAccount(core, namespace, (request.object as Pod).spec.serviceAccountName || 'default');
    for (const [name, plugin] of plugins) {
      if (plugin.resources?.includes(resource.id) === false) continue;
      if (hearing.isForPoliciesOnly && !name.endsWith('AdmissionPolicy')) continue;
      // Policies are to see a real create, and a quota is charged for what would be stored.
      Object.assign(request, { isDryRun: name === 'ResourceQuota' && (hearing.isRefused || hearing.isReplaced) });
      try {
        await plugin[phase]?.(request);
      } catch (cause) {
        if (cause instanceof ApiError || !hearing.isMalformed) hearing.refuse(cause, name);
      }
    }
    if (phase === 'validate') await core.use(webhookTally).note(request, hearing.manifest);
  }

  const all: AdmissionPlugin = { mutate: (request) => run('mutate', request), validate: (request) => run('validate', request) };
  core.use(admissionChain).append('Check', all, true);
}
