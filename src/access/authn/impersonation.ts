// Lets a caller act as another user, if it may impersonate every part of that user.

import type { User } from '../../base/caller.ts';
import { badRequest } from '../../base/errors.ts';
import { IMPERSONATES_NOBODY } from '../../base/phrases/access.ts';
import type { Exchange, Filter } from '../../http/exchange.ts';
import type { Core } from '../../rest/core.ts';
import type { ResourceAccess } from '../authz/attributes.ts';
import { demand, may, refuse, sendFilterFailure } from '../authz/index.ts';
import { extraFromHeaders, headerTexts } from './identity-headers.ts';
import { ANONYMOUS, asAuthenticated, serviceAccountGroups, serviceAccountOf, UNAUTHENTICATED } from './users.ts';

const PREFIX = 'impersonate-';

function wantedUser(exchange: Exchange): User {
  return {
    name: headerTexts(exchange, `${PREFIX}user`)[0] ?? '',
    uid: headerTexts(exchange, `${PREFIX}uid`)[0],
    groups: headerTexts(exchange, `${PREFIX}group`),
    extra: extraFromHeaders(exchange, [`${PREFIX}extra-`]),
  };
}

function rightsNeeded({ name, uid, groups, extra = {} }: User): Omit<ResourceAccess, 'verb'>[] {
  const account = serviceAccountOf(name);
  const inAuthentication = { group: 'authentication.k8s.io', version: 'v1' };
  return [
    account ? { resource: 'serviceaccounts', ...account } : { resource: 'users', name },
    ...groups.map((group) => ({ resource: 'groups', name: group })),
    ...Object.entries(extra).flatMap(([subresource, values]) =>
      values.map((value) => ({ ...inAuthentication, resource: 'userextras', subresource, name: value })),
    ),
    ...(uid ? [{ ...inAuthentication, resource: 'uids', name: uid }] : []),
  ];
}

export function withImpliedGroups(user: User): User {
  const { name, groups } = user;
  if (name === ANONYMOUS.name) return groups.includes(UNAUTHENTICATED) ? user : { ...user, groups: [...groups, UNAUTHENTICATED] };
  const account = groups.length === 0 && serviceAccountOf(name);
  return asAuthenticated(account ? { ...user, groups: serviceAccountGroups(account.namespace) } : user);
}

async function impersonate(core: Core, exchange: Exchange): Promise<void> {
  const wanted = wantedUser(exchange);
  const rights = rightsNeeded(wanted);
  const isConstrained = core.features.has('ConstrainedImpersonation');
  if (!wanted.name) {
    const why = `groups, a uid or extras were requested ${IMPERSONATES_NOBODY}`;
    if (rights.length > 1 && isConstrained) throw badRequest(why);
    if (rights.length > 1) sendFilterFailure(exchange, why);
    return;
  }
  const tried = isConstrained
    ? await (await import('./constrained-impersonation.ts')).tryConstrained(core, exchange, wanted)
    : undefined;
  const granted = tried && 'user' in tried ? tried : undefined;
  for (const right of granted ? [] : rights) {
    const access = { verb: 'impersonate', ...right };
    if (!tried || 'user' in tried) await demand(core, exchange, access);
    else if (!(await may(core, exchange.user, access))) refuse(exchange, tried.access, tried.decision);
  }
  if (exchange.trail) exchange.trail.impersonator = exchange.user;
  exchange.user = { ...withImpliedGroups(granted?.user ?? wanted), ...(granted && { constraint: granted.constraint }) };
}

export function impersonation(core: Core): Filter {
  return (exchange) => {
    for (const name in exchange.headers) if (name.startsWith(PREFIX)) return impersonate(core, exchange);
    return undefined;
  };
}
