// Decides whether a caller may do what it asks for.

import type { Caller, User } from '../../base/caller.ts';
import { type ApiError, forbidden } from '../../base/errors.ts';
import { metrics, type Value } from '../../base/metrics.ts';
import { timed } from '../../base/trail.ts';
import type { Exchange, Filter } from '../../http/exchange.ts';
import type { MaybePromise } from '../../model/object.ts';
import type { Core } from '../../rest/core.ts';
import { type Attributes, accessTo, accessToPath, type Decision, type ResourceAccess } from './attributes.ts';
import { AuthorizerChain } from './chain.ts';
import { authorizersFromFlags } from './modes.ts';
import { rbacAuthorizer } from './rbac/authorizer.ts';
import { reconcileDefaultRoles } from './rbac/defaults/index.ts';
import { parseSelectors } from './selectors.ts';

const COLLECTION_VERBS = ['list', 'watch', 'deletecollection'];

export const authorizer = (): AuthorizerChain => new AuthorizerChain();

const quote = JSON.stringify;

function refusal(access: Attributes, { reason, error }: Decision): ApiError {
  const { user, verb, group, resource, subresource, namespace } = access;
  const scope = namespace ? `in the namespace ${quote(namespace)}` : 'at the cluster scope';
  const target = access.isResource
    ? `resource ${quote(subresource ? `${resource}/${subresource}` : resource)} in API group ${quote(group)} ${scope}`
    : `path ${quote(access.path)}`;
  return forbidden(
    access,
    access.name,
    [`User ${quote(user.name)} cannot ${verb} ${target}`, reason, error].filter(Boolean).join(': '),
  );
}

function note({ trail }: Caller, access: Attributes, decision: Decision): void {
  if (!trail) return;
  trail.decision = decision;
  if (decision.verdict !== 'allow') trail.lacked = access;
}

export async function may(core: Core, user: User, access: ResourceAccess): Promise<boolean> {
  return (await core.use(authorizer).authorize(accessTo(user, access))).verdict === 'allow';
}

/** Throws the 403 unless the caller has the right. */
export async function demand(core: Core, caller: Caller, access: ResourceAccess): Promise<void> {
  const attributes = accessTo(caller.user, access);
  const decision = await core.use(authorizer).authorize(attributes);
  if (decision.verdict !== 'allow') refuse(caller, attributes, decision);
}

export function refuse(caller: Caller, access: Attributes, decision: Decision): never {
  note(caller, access, decision);
  throw refusal(access, decision);
}

/** The real server's filters answer their own failures in plain text, not with a Status. */
export function sendFilterFailure(exchange: Exchange, why: string): void {
  exchange.setHeader('x-content-type-options', 'nosniff');
  exchange.send(500, 'text/plain; charset=utf-8', `Internal Server Error: ${quote(exchange.target)}: ${why}\n`);
}

export function accessOf({ features }: Core, exchange: Exchange): Attributes {
  const { user, info } = exchange;
  if (!info.isResource) return accessToPath(user, info.verb, info.path);
  const access = accessTo(user, info);
  if (!COLLECTION_VERBS.includes(info.verb) || !features.has('AuthorizeWithSelectors')) return access;
  return Object.assign(access, parseSelectors(exchange.query.get('fieldSelector'), exchange.query.get('labelSelector')));
}

type Attempts = Readonly<Record<Decision['verdict'] | 'error', Value>>;

function attemptsOf(core: Core): Attempts {
  const family = core
    .use(metrics)
    .counter('authorization_attempts_total', 'Requests by the verdict of authorization.', ['result']);
  return {
    allow: family.with('allowed'),
    deny: family.with('denied'),
    'no-opinion': family.with('no-opinion'),
    error: family.with('error'),
  };
}

function enforce(exchange: Exchange, access: Attributes, decision: Decision, attempts: Attempts): void {
  const isAllowed = decision.verdict === 'allow';
  exchange.isAuthorized = isAllowed;
  attempts[!isAllowed && decision.error ? 'error' : decision.verdict].add();
  note(exchange, access, decision);
  if (!isAllowed && decision.error) {
    exchange.annotate('authorization.k8s.io/reason', 'internal error');
    sendFilterFailure(exchange, decision.error);
    return;
  }
  exchange.annotate('authorization.k8s.io/decision', isAllowed ? 'allow' : 'forbid');
  exchange.annotate('authorization.k8s.io/reason', decision.reason);
  if (!isAllowed) throw refusal(access, decision);
}

export async function startAuthorization(core: Core): Promise<Filter> {
  const chain = core.use(authorizer);
  if (core.flags['authorization-config']) await (await import('./configuration.ts')).followConfiguration(core, chain);
  else chain.authorizers = await authorizersFromFlags(core);
  const attempts = attemptsOf(core);
  return (exchange): MaybePromise<void> => {
    const access = accessOf(core, exchange);
    const answer = chain.authorize(access);
    return answer instanceof Promise
      ? timed(exchange, 'authorizationMs', answer).then((decision) => enforce(exchange, access, decision, attempts))
      : enforce(exchange, access, answer, attempts);
  };
}

/** Runs after `startAuthorization`. Only a server that uses RBAC has default roles. */
export async function ensureDefaultRoles(core: Core): Promise<void> {
  if (core.use(authorizer).authorizers.includes(core.use(rbacAuthorizer))) await reconcileDefaultRoles(core);
}
