// The two paths that `pinnace why` reads. They show other people's objects, so the right to the path is not enough.

import { withImpliedGroups } from '../../access/authn/impersonation.ts';
import { accessTo, accessToPath } from '../../access/authz/attributes.ts';
import { demand } from '../../access/authz/index.ts';
import { ApiError, badRequest, methodNotAllowed, qualifiedName, unavailable } from '../../base/errors.ts';
import { nextTurn, shouldYield } from '../../base/runtime/scheduler.ts';
import { JSON_TYPE } from '../../http/accept.ts';
import type { Exchange } from '../../http/exchange.ts';
import { stringifyJson } from '../../model/codec/json.ts';
import type { Core } from '../../rest/core.ts';
import { explainAccess } from './access.ts';
import type { RequestReport } from './protocol.ts';
import { isRefusal, isWrite, type RecentRequests, type Recorded, unpack } from './recent.ts';
import { nameOf, reportRequest } from './report.ts';
import { type NamedResource, resourceNamed } from './targets.ts';

const MAX_REPORTS = 100;

async function admitAdministrator(core: Core, exchange: Exchange): Promise<void> {
  await demand(core, exchange, { verb: '*', group: '*', resource: '*' });
  if (exchange.method !== 'GET') throw methodNotAllowed();
  // A mistyped question must not become the last request that was refused.
  exchange.trail = undefined;
}

function needed(query: URLSearchParams, name: string): string {
  const value = query.get(name);
  if (!value) throw badRequest(`the parameter ${name} is required`);
  return value;
}

/** A client sends its namespace without knowing whether the resource has one. A Namespace counts as inside itself. */
function namespaceFor({ served }: NamedResource, query: URLSearchParams): string {
  if (served?.id === 'namespaces') return query.get('name') ?? '';
  return served?.kind.isNamespaced === false ? '' : (query.get('namespace') ?? '');
}

export async function answerAccess(core: Core, exchange: Exchange): Promise<void> {
  await admitAdministrator(core, exchange);
  await core.objects.catchUp(exchange);
  const { query } = exchange;
  const user = withImpliedGroups({ name: needed(query, 'user'), groups: [] });
  const member = { ...user, groups: [...new Set([...query.getAll('group'), ...user.groups])] };
  const [verb, target] = [needed(query, 'verb'), needed(query, 'resource')];
  const named = target.startsWith('/') ? undefined : resourceNamed(core, target);
  // A create is authorized before its body, and so its name, is read.
  if (verb === 'create' && !named?.subresource) query.delete('name');
  const access = named
    ? accessTo(member, { ...named, verb, version: '*', namespace: namespaceFor(named, query), name: query.get('name') ?? '' })
    : accessToPath(member, verb, target);
  const report = await explainAccess(core, access, exchange);
  const doubts =
    named && !named.served && named.resource !== '*' ? [`This server itself has no resource ${qualifiedName(named)}.`] : [];
  exchange.send(200, JSON_TYPE, stringifyJson({ ...report, notes: [...report.notes, ...doubts] }));
}

function isAbout(core: Core, query: URLSearchParams): (record: Recorded) => boolean {
  const named = resourceNamed(core, needed(query, 'resource'));
  const [namespace, name] = [namespaceFor(named, query), query.get('name')];
  return (record) => {
    const { info } = record;
    return (
      (isWrite(info) || isRefusal(record)) &&
      info.group === named.group &&
      info.resource === named.resource &&
      (!named.subresource || info.subresource === named.subresource) &&
      (!namespace || info.namespace === namespace || info.resource === 'namespaces') &&
      (!name || nameOf(record) === name)
    );
  };
}

export async function answerRequests(core: Core, exchange: Exchange, recent: RecentRequests | undefined): Promise<void> {
  await admitAdministrator(core, exchange);
  if (!recent) throw unavailable('this server remembers no requests, as it runs with --record-requests=false');
  const { query } = exchange;
  const last = Number(query.get('last') ?? 1);
  if (!Number.isInteger(last) || last < 1 || last > MAX_REPORTS) throw badRequest(`last must be from 1 to ${MAX_REPORTS}`);
  let records = recent.all();
  if (query.has('auditID')) records = records.filter(({ auditId }) => auditId === query.get('auditID'));
  if (query.has('user')) records = records.filter(({ user }) => user.name === query.get('user'));
  if (query.has('refused')) records = records.filter(isRefusal);
  if (query.has('resource')) records = records.filter(isAbout(core, query));
  if (records.length === 0) {
    throw new ApiError(404, 'NotFound', 'no such request is remembered: it is too long ago, or went to another server');
  }
  const requests: RequestReport[] = [];
  for (const record of records.slice(-last).map(unpack)) {
    if (shouldYield()) await nextTurn(exchange);
    requests.push(await reportRequest(core, record, exchange));
  }
  exchange.send(200, JSON_TYPE, stringifyJson({ requests }));
}
