// The tokens with which new nodes join. Each is a Secret in kube-system.
import { parseTime } from '../../model/codec/time.ts';
import type { Secret } from '../../model/schema/types/core-v1.ts';
import type { Core } from '../../rest/core.ts';
import { CredentialError, sharedAudiences, type TokenAuthenticator } from './credentials.ts';
import { holdsToken, secretText } from './secrets.ts';
import { asAuthenticated } from './users.ts';

const TOKEN = /^([a-z0-9]{6})\.([a-z0-9]{16})$/;
const GROUP = /^system:bootstrappers:[a-z0-9:-]{0,255}[a-z0-9]$/;

function objection(secret: Secret, id: string, now: number): string | undefined {
  const expiration = secretText(secret, 'expiration');
  if (secret.metadata.deletionTimestamp) return 'is being deleted';
  if (secret.type !== 'bootstrap.kubernetes.io/token') return 'is not of the type bootstrap.kubernetes.io/token';
  if (secretText(secret, 'token-id') !== id) return 'has another token-id';
  if (expiration && (parseTime(expiration) ?? 0) < now) return 'has expired';
  if (secretText(secret, 'usage-bootstrap-authentication') !== 'true') return 'lacks usage-bootstrap-authentication=true';
  return extraGroups(secret).every((group) => GROUP.test(group)) ? undefined : 'names a group outside system:bootstrappers:';
}

function extraGroups(secret: Secret): string[] {
  const listed = secretText(secret, 'auth-extra-groups');
  return listed ? listed.split(',') : [];
}

export function bootstrapTokens(core: Core): TokenAuthenticator {
  return ({ token, audiences }) => {
    const [, id, password = ''] = TOKEN.exec(token) ?? [];
    const secret = id && core.objects.view<Secret>('secrets').get('kube-system', `bootstrap-token-${id}`);
    if (!secret || !holdsToken(secret, 'token-secret', password)) return undefined;
    const why = objection(secret, id, core.clock.now());
    if (why) throw new CredentialError(`the secret of the bootstrap token ${id} ${why}`);
    const groups = [...new Set(['system:bootstrappers', ...extraGroups(secret)])].sort();
    const user = asAuthenticated({ name: `system:bootstrap:${id}`, groups });
    return { user, audiences: sharedAudiences(audiences, core.flags['api-audiences']) };
  };
}
