// The authorizers that --authorization-mode names.

import { ConfigurationError } from '../../base/errors.ts';
import type { Core } from '../../rest/core.ts';
import { type Authorizer, allowed, noOpinion } from './attributes.ts';
import { nodeAuthorizer } from './node/authorizer.ts';
import { rbacAuthorizer } from './rbac/authorizer.ts';
import { EVERY_RIGHT } from './rbac/rules.ts';

const alwaysAllow = (): Authorizer => ({ authorize: () => allowed(), rulesFor: () => ({ rules: EVERY_RIGHT }) });

/** Despite its name it lets later authorizers allow, as on the real server. */
const alwaysDeny = (): Authorizer => ({
  authorize: () => noOpinion('the AlwaysDeny mode allows nothing'),
  rulesFor: () => ({ rules: [] }),
});

export const LOCAL_MODES = new Map<string, (core: Core) => Authorizer>([
  ['Node', nodeAuthorizer],
  ['RBAC', rbacAuthorizer],
  ['AlwaysAllow', alwaysAllow],
  ['AlwaysDeny', alwaysDeny],
]);

async function webhookFromFlags(core: Core): Promise<Authorizer> {
  const { flags } = core;
  const { webhookAuthorizer } = await import('./webhook/authorizer.ts');
  const { readKubeconfig } = await import('../../config/kubeconfig.ts');
  return webhookAuthorizer(core, {
    endpoint: readKubeconfig('authorization-webhook-config-file', flags['authorization-webhook-config-file']),
    version: flags['authorization-webhook-version'],
    timeoutMs: 30_000,
    allowedLifetimeMs: flags['authorization-webhook-cache-authorized-ttl'],
    refusedLifetimeMs: flags['authorization-webhook-cache-unauthorized-ttl'],
    onFailure: 'no-opinion',
  });
}

async function authorizerFor(core: Core, mode: string): Promise<Authorizer> {
  const local = LOCAL_MODES.get(mode);
  if (local) return core.use(local);
  if (mode === 'Webhook') return webhookFromFlags(core);
  if (mode === 'ABAC') return (await import('./abac.ts')).abacAuthorizer(core);
  throw new ConfigurationError(
    `--authorization-mode: ${JSON.stringify(mode)} is not one of ${[...LOCAL_MODES.keys()].join(', ')}, ABAC, Webhook`,
  );
}

export async function authorizersFromFlags(core: Core): Promise<Authorizer[]> {
  const modes = core.flags['authorization-mode'];
  if (new Set(modes).size < modes.length) throw new ConfigurationError('--authorization-mode: a mode may be given only once');
  if (modes.includes('Webhook') !== Boolean(core.flags['authorization-webhook-config-file'])) {
    throw new ConfigurationError('--authorization-mode=Webhook and --authorization-webhook-config-file must be given together');
  }
  if (modes.includes('ABAC') !== Boolean(core.flags['authorization-policy-file']))
    throw new ConfigurationError('--authorization-mode=ABAC and --authorization-policy-file must be given together');
  return Promise.all(modes.map((mode) => authorizerFor(core, mode)));
}
