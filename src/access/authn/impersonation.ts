// Lets a caller act as another user, if it may impersonate every part of that user.

import type { User } from '../../base/caller.ts';
import { IMPERSONATES_NOBODY } from '../../base/phrases/access.ts';
import type { Exchange, Filter } from '../../http/exchange.ts';
import type { Core } from '../../rest/core.ts';
import type { ResourceAccess } from '../authz/attributes.ts';
import { demand, sendFilterFailure } from '../authz/index.ts';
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
  if (!wanted.name) {
    if (rights.length > 1) sendFilterFailure(exchange, `groups, a uid or extras were requested ${IMPERSONATES_NOBODY}`);
    return;
  }
  for (const right of rights) await demand(core, exchange, { verb: 'impersonate', ...right });
  if (exchange.trail) exchange.trail.impersonator = exchange.user;
  exchange.user = withImpliedGroups(wanted);
}

export function impersonation(core: Core): Filter {
  return (exchange) => {
    for (const name in exchange.headers) if (name.startsWith(PREFIX)) return impersonate(core, exchange);
    return undefined;
  };
}
