// Impersonation that is granted for certain requests only. The caller needs two rights: to be that user, and to make this
// request as one.
import { NODE_NAME, type User } from '../../base/caller.ts';
import type { Exchange } from '../../http/exchange.ts';
import { domainPrefixedPath, isDnsSubdomain } from '../../model/validation/names.ts';
import { flawsBy } from '../../model/validation/rules.ts';
import type { Core } from '../../rest/core.ts';
import { type Attributes, accessTo, type Decision, noOpinion, type ResourceAccess } from '../authz/attributes.ts';
import { accessOf, authorizer } from '../authz/index.ts';
import { nodeNameOf, serviceAccountOf } from './users.ts';

/** From this many values, one question about `*` is tried before a question for each. */
const MANY = 4;

type Right = Omit<ResourceAccess, 'verb'>;

interface Mode {
  readonly name: string;
  /** Each is met by all of its rights, or else by its wildcard. */
  readonly needs: readonly { readonly rights: readonly Right[]; readonly wildcard?: Right }[];
  /** Groups that the user gets without asking. */
  readonly groups?: readonly string[];
  /** Set when this mode never gives such a user. */
  readonly objection?: readonly [right: Right, reason: string] | undefined;
}

export interface Denial {
  readonly access: Attributes;
  readonly decision: Decision;
}

const only = (right: Right): Mode['needs'] => [{ rights: [right] }];
const eachOf = (rights: Right[], wildcard: Right): Mode['needs'][number] => ({
  rights,
  ...(rights.length >= MANY && { wildcard }),
});

function objectionTo({ groups, extra = {} }: User): Mode['objection'] {
  const group = groups.find((name) => name === '' || name === 'system:masters');
  if (group !== undefined) return [{ resource: 'groups', name: group }, `impersonating the group "${group}" is not allowed`];
  for (const [key, values] of Object.entries(extra)) {
    const isSound = key === key.toLowerCase() && flawsBy(domainPrefixedPath, key).length === 0;
    if (!isSound || values.length === 0 || values.includes(''))
      return [{ resource: 'userextras', subresource: key }, 'an extra needs a key in lower case with a domain, and values'];
  }
  return undefined;
}

function userInfoMode(wanted: User): Mode {
  const { name, uid, groups, extra = {} } = wanted;
  const extras = Object.entries(extra).flatMap(([subresource, values]) =>
    values.map((value) => ({ resource: 'userextras', subresource, name: value })),
  );
  return {
    name: 'user-info',
    objection: objectionTo(wanted),
    needs: [
      { rights: [{ resource: 'users', name }, ...(uid ? [{ resource: 'uids', name: uid }] : [])] },
      eachOf(
        groups.map((group) => ({ resource: 'groups', name: group })),
        { resource: 'groups', name: '*' },
      ),
      eachOf(extras, { resource: 'userextras', subresource: '*', name: '*' }),
    ],
  };
}

/** A node or a service account is had by its name alone, so that the right to be one brings no groups of the caller's choice. */
function modesFor(caller: User, wanted: User): Mode[] {
  const isNameAlone = !wanted.uid && wanted.groups.length === 0 && Object.keys(wanted.extra ?? {}).length === 0;
  const groups = ['system:nodes'];
  const node = nodeNameOf({ name: wanted.name, groups });
  const account = serviceAccountOf(wanted.name);
  if (account) return isNameAlone ? [{ name: 'serviceaccount', needs: only({ resource: 'serviceaccounts', ...account }) }] : [];
  if (node === undefined) return [userInfoMode(wanted)];
  if (!isNameAlone || !isDnsSubdomain(node)) return [];
  const isOwnNode = serviceAccountOf(caller.name) && caller.extra?.[NODE_NAME]?.join() === node;
  return [
    ...(isOwnNode ? [{ name: 'associated-node', groups, needs: only({ resource: 'nodes', name: '*' }) }] : []),
    { name: 'arbitrary-node', groups, needs: only({ resource: 'nodes', name: node }) },
  ];
}

async function denialOf(core: Core, exchange: Exchange, { name, needs, objection }: Mode): Promise<Denial | undefined> {
  async function ask(access: Attributes): Promise<Denial | undefined> {
    const decision = await core.use(authorizer).authorize(access);
    return decision.verdict === 'allow' ? undefined : { access, decision };
  }
  const toBe = (right: Right): Attributes =>
    accessTo(exchange.user, { verb: `impersonate:${name}`, group: 'authentication.k8s.io', version: 'v1', ...right });

  const request = accessOf(core, exchange);
  const ofRequest = await ask({ ...request, verb: `impersonate-on:${name}:${request.verb}` });
  if (ofRequest) return ofRequest;
  if (objection) return { access: toBe(objection[0]), decision: noOpinion(objection[1]) };
  for (const { rights, wildcard } of needs) {
    if (wildcard && !(await ask(toBe(wildcard)))) continue;
    for (const right of rights) {
      const denial = await ask(toBe(right));
      if (denial) return denial;
    }
  }
  return undefined;
}

/** The user and the verb by which it was granted. Otherwise the first denial, or nothing when no mode applies. */
export async function tryConstrained(
  core: Core,
  exchange: Exchange,
  wanted: User,
): Promise<{ user: User; constraint: string } | Denial | undefined> {
  let first: Denial | undefined;
  for (const mode of modesFor(exchange.user, wanted)) {
    const denial = await denialOf(core, exchange, mode);
    if (!denial) return { user: { ...wanted, groups: mode.groups ?? wanted.groups }, constraint: `impersonate:${mode.name}` };
    first ??= denial;
  }
  return first;
}
