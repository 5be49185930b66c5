import type { User } from '../../../base/caller.ts';
import type { Core } from '../../../rest/core.ts';
import { may } from '../../authz/index.ts';

/** The right may be held for the signer itself, or for its whole domain. */
export async function mayForSigner(core: Core, user: User, verb: string, signerName: string): Promise<boolean> {
  for (const name of [signerName, `${signerName.split('/')[0]}/*`])
    if (await may(core, user, { verb, group: 'certificates.k8s.io', version: '*', resource: 'signers', name })) return true;
  return false;
}
