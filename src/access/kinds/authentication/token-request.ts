// The `token` subresource of a ServiceAccount.

import { randomUUID } from 'node:crypto';
import { badRequest, conflict, invalid, unavailable } from '../../../base/errors.ts';
import { SHORT_LIFETIME } from '../../../base/phrases/fields.ts';
import { RECREATED } from '../../../base/phrases/verbs.ts';
import { formatTime } from '../../../model/codec/time.ts';
import type { ApiObject } from '../../../model/object.ts';
import type { BoundObjectReference, TokenRequest } from '../../../model/schema/types/authentication-v1.ts';
import type { Pod } from '../../../model/schema/types/core-v1.ts';
import type { Core } from '../../../rest/core.ts';
import { defineAction, type Operation } from '../../../rest/kind.ts';
import { mustExist } from '../../../rest/must-exist.ts';
import type { Binding, Owner } from '../../authn/service-accounts/bound-token.ts';
import { accountKeys } from '../../authn/service-accounts/keys.ts';
import { serviceAccountUserName } from '../../authn/users.ts';

const TYPE = { group: 'authentication.k8s.io', kind: 'TokenRequest' };
const SHORTEST_SECONDS = 600;
const LONGEST_SECONDS = 2 ** 32;
const YEAR_SECONDS = 365 * 24 * 3600;

/** What the token volume of a pod asks for. The odd number marks a token whose life may be stretched. */
export const PROJECTED_TOKEN_SECONDS = 3607;

function refuse(name: string, field: string, value: unknown, explanation: string): never {
  throw invalid(TYPE, name, [{ reason: 'FieldValueInvalid', field, value, explanation }]);
}

function nodeOf(core: Core, { spec: { nodeName } }: Pod): Owner | undefined {
  if (!nodeName || !core.features.has('ServiceAccountTokenPodNodeInfo')) return undefined;
  return { name: nodeName, uid: core.objects.view<ApiObject>('nodes').entry('', nodeName)?.read().metadata.uid };
}

function bindTo({ apiVersion = '', kind = '', name = '', uid }: BoundObjectReference, operation: Operation): Partial<Binding> {
  const { core, namespace } = operation;
  const kinds = core.features.has('ServiceAccountTokenNodeBinding') ? ['Pod', 'Secret', 'Node'] : ['Pod', 'Secret'];
  if (apiVersion.indexOf('/') > 0 || !kinds.includes(kind)) {
    throw badRequest(
      `cannot bind token to object of type ${JSON.stringify(`${apiVersion} ${kind}`)}: only to a ${kinds.join(' or ')}`,
    );
  }
  if (!name) throw badRequest('spec.boundObjectRef.name is required');
  const object = mustExist<Pod>(core, `${kind.toLowerCase()}s`, kind === 'Node' ? '' : namespace, name);
  if (kind === 'Pod' && object.spec.serviceAccountName !== operation.name) {
    throw badRequest(`cannot bind token for serviceaccount "${operation.name}" to a pod that runs as another service account`);
  }
  if (uid && uid !== object.metadata.uid) {
    throw conflict({ group: '', resource: kind }, name, `its UID is not ${uid}: it ${RECREATED}`);
  }
  const owner = { name, uid: object.metadata.uid };
  return kind === 'Pod' ? { node: nodeOf(core, object), pod: owner } : { [kind.toLowerCase()]: owner };
}

function lifetimeOf(request: TokenRequest, { core, caller }: Operation): number {
  const asked = request.spec.expirationSeconds ?? 0;
  const configured = Math.floor(core.flags['service-account-max-token-expiration'] / 1000) || LONGEST_SECONDS;
  const longest = Math.min(configured, core.use(accountKeys).longestSeconds);
  if (asked > longest) caller.warn(`requested expiration of ${asked} seconds shortened to ${longest} seconds`);
  return Math.min(Number(asked), longest);
}

function sign(core: Core, claims: Record<string, unknown>): Promise<string> {
  const keys = core.use(accountKeys);
  if (!keys.sign) throw unavailable('this server issues no tokens: start it with --service-account-signing-key-file');
  return keys.sign(claims);
}

async function prepare(request: TokenRequest, { core, caller, namespace, name }: Operation): Promise<void> {
  const { metadata, spec } = request;
  if (!core.features.has('APIServerWebhookAuthenticationToken')) spec.attestations = undefined;
  if (metadata.name && metadata.name !== name)
    refuse(name, 'metadata.name', metadata.name, "must be the service account's name, if given");
  await core.objects.catchUp(caller);
  const { uid } = mustExist(core, 'serviceaccounts', namespace, name).metadata;
  if (metadata.uid && metadata.uid !== uid) {
    throw conflict(
      { group: TYPE.group, resource: TYPE.kind },
      name,
      `the service account's UID is not ${metadata.uid}: it ${RECREATED}`,
    );
  }
  const asked = spec.expirationSeconds ?? 0;
  if (asked < SHORTEST_SECONDS || asked > LONGEST_SECONDS) {
    refuse('', 'spec.expirationSeconds', asked, asked < SHORTEST_SECONDS ? SHORT_LIFETIME : 'must be at most 2^32 seconds');
  }
  metadata.name = name;
  if (core.features.has('TokenRequestServiceAccountUIDValidation')) metadata.uid = uid;
  metadata.creationTimestamp = formatTime(core.clock.now());
  if (!spec.audiences?.length) spec.audiences = [...core.flags['api-audiences']];
  request.status = { token: '', expirationTimestamp: null };
}

async function issue(request: TokenRequest, operation: Operation): Promise<TokenRequest> {
  const { core, caller, namespace, name } = operation;
  const { flags } = core;
  const { metadata, spec } = request;
  const uid = metadata.uid ?? mustExist(core, 'serviceaccounts', namespace, name).metadata.uid;
  const audiences = spec.audiences ?? [];
  const seconds = lifetimeOf(request, operation);
  const binding: Binding = {
    namespace,
    ...(spec.boundObjectRef && bindTo(spec.boundObjectRef, operation)),
    serviceaccount: { name, uid },
  };
  const isStretched =
    flags['service-account-extend-token-expiration'] &&
    binding.pod !== undefined &&
    seconds === PROJECTED_TOKEN_SECONDS &&
    audiences.every((audience) => flags['api-audiences'].includes(audience));

  const now = Math.floor(core.clock.now() / 1000);
  const id = core.features.has('ServiceAccountTokenJTI') ? randomUUID() : undefined;
  const token = await sign(core, {
    aud: audiences,
    exp: now + (isStretched ? Math.min(YEAR_SECONDS, core.use(accountKeys).longestSeconds) : seconds),
    iat: now,
    iss: flags['service-account-issuer'][0],
    jti: id,
    'kubernetes.io': isStretched ? { ...binding, warnafter: now + seconds } : binding,
    nbf: now,
    sub: serviceAccountUserName(namespace, name),
  });
  if (id) caller.annotate('authentication.kubernetes.io/issued-credential-id', `JTI=${id}`);
  return {
    kind: TYPE.kind,
    apiVersion: `${TYPE.group}/v1`,
    metadata: { ...metadata, creationTimestamp: formatTime(now * 1000) },
    spec: { audiences, expirationSeconds: seconds, boundObjectRef: spec.boundObjectRef ?? null },
    status: { token, expirationTimestamp: formatTime((now + seconds) * 1000) },
  };
}

export const tokenRequest = defineAction<TokenRequest>({
  accepts: { apiVersion: `${TYPE.group}/v1`, kind: TYPE.kind },
  defaults({ spec }) {
    spec.expirationSeconds ??= 3600;
  },
  prepare,
  run: issue,
});
