// A token from TokenRequest. It expires, and holds only while its account and the object that it is bound to exist.

import type { Caller, User } from '../../../base/caller.ts';
import { NODE_NAME } from '../../../base/caller.ts';
import { isObject, type JsonObject } from '../../../base/json.ts';
import type { ApiObject } from '../../../model/object.ts';
import type { Core } from '../../../rest/core.ts';
import { rememberPerEntry } from '../../../rest/remember.ts';
import { CredentialError } from '../credentials.ts';
import { momentIn, stringsIn } from '../jwt.ts';
import { asAuthenticated, CREDENTIAL_ID, serviceAccountGroups, serviceAccountUserName } from '../users.ts';
import type { VerifiedToken } from './authenticator.ts';

/** Clocks may differ by this much. An owner that is being deleted gets the same grace. */
const LEEWAY_MS = 60_000;

export type Owner = { name: string; uid?: string };

/** The claim `kubernetes.io`. */
export type Binding = { namespace: string; serviceaccount: Owner; pod?: Owner; secret?: Owner; node?: Owner; warnafter?: number };

const lifeOf = rememberPerEntry(({ metadata: { uid, deletionTimestamp } }: ApiObject) => ({
  uid,
  endsAt: deletionTimestamp ? Date.parse(deletionTimestamp) + LEEWAY_MS : Infinity,
}));

function userOf({ namespace, serviceaccount, pod, node }: Binding, id: unknown): User {
  const facts = [
    [CREDENTIAL_ID, id && `JTI=${id}`],
    ['authentication.kubernetes.io/pod-name', pod?.name],
    ['authentication.kubernetes.io/pod-uid', pod?.uid],
    [NODE_NAME, node?.name],
    ['authentication.kubernetes.io/node-uid', node?.uid],
  ];
  return asAuthenticated({
    name: serviceAccountUserName(namespace, serviceaccount.name),
    uid: serviceaccount.uid,
    groups: serviceAccountGroups(namespace),
    extra: Object.fromEntries(facts.filter(([, value]) => value).map(([key, value]) => [key, [value]])),
  });
}

/** The node in a pod's token is only information. */
function ownersOf({ namespace, serviceaccount, pod, secret, node }: Binding): (Owner & { id: string; namespace: string })[] {
  return [
    { ...serviceaccount, id: 'serviceaccounts', namespace },
    ...(secret ? [{ ...secret, id: 'secrets', namespace }] : []),
    ...(pod ? [{ ...pod, id: 'pods', namespace }] : []),
    ...(node && !pod ? [{ ...node, id: 'nodes', namespace: '' }] : []),
  ];
}

export function boundToken(core: Core, claims: JsonObject): VerifiedToken {
  const claimed = claims['kubernetes.io'];
  if (!isObject(claimed) || !isObject(claimed.serviceaccount)) throw new CredentialError('the token names no service account');
  const binding = claimed as Binding;
  if (binding.node && !binding.pod && !core.features.has('ServiceAccountTokenNodeBindingValidation'))
    throw new CredentialError('the token is bound to a node, and ServiceAccountTokenNodeBindingValidation is off');
  const owners = ownersOf(binding);
  const startsAt = Math.max(momentIn(claims, 'nbf') ?? 0, momentIn(claims, 'iat') ?? 0) - LEEWAY_MS;
  const endsAt = (momentIn(claims, 'exp') ?? Infinity) + LEEWAY_MS;
  const staleAt = momentIn(claimed, 'warnafter') ?? Infinity;
  const audiences = stringsIn(claims.aud, 'the claim aud');

  function objection(caller: Caller): string | undefined {
    const now = core.clock.now();
    if (now < startsAt) return 'service account token is not valid yet';
    if (now > endsAt) return 'service account token has expired';
    for (const { id, namespace, name, uid } of owners) {
      const entry = core.objects.view<ApiObject>(id).entry(namespace, name);
      const life = entry && lifeOf(entry);
      if (!life || life.uid !== uid || now > life.endsAt)
        return `service account token has been invalidated: ${id} "${name}" is gone`;
    }
    if (now > staleAt) {
      const seconds = Math.floor((now - staleAt) / 1000);
      caller.annotate('authentication.k8s.io/stale-token', `subject: ${claims.sub}, seconds after warning threshold: ${seconds}`);
    }
    return undefined;
  }

  return {
    user: userOf(binding, claims.jti),
    audiences: audiences.length > 0 ? audiences : core.flags['api-audiences'],
    objection,
  };
}
