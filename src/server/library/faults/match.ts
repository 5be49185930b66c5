// Which requests a fault is for.
import { ConfigurationError, type GroupResource, qualifiedName } from '../../../base/errors.ts';
import type { Exchange } from '../../../http/exchange.ts';
import type { Catalog } from '../../../rest/catalog.ts';
import { aName, aString, asList, type Check, expecting, oneOrMany } from '../checks.ts';
import type { RequestMatch } from '../types.ts';

const VERBS = ['get', 'list', 'watch', 'create', 'update', 'patch', 'delete', 'deletecollection'];

export const isNamed = (target: GroupResource, name: string): boolean =>
  name === target.resource || name === qualifiedName(target);

/** A misspelt name would match nothing, and its test would pass. A group that is not served may yet come, with a CRD. */
function servedResource(catalog: Catalog): Check {
  return (value, where) => {
    aName(value, where);
    const [name = '', subresource] = String(value).split('/');
    const resources = catalog.resources();
    const group = /\.(.+)/.exec(name)?.[1];
    if (group && !resources.some((resource) => resource.group === group)) return;
    if (resources.some((resource) => isNamed(resource, name) && (!subresource || resource.subresources.has(subresource)))) return;
    const examples = 'pods, deployments.apps or pods/status';
    throw new ConfigurationError(`${where}: ${JSON.stringify(value)} is not served; give a plural name, such as ${examples}`);
  };
}

export function matchChecks(catalog: Catalog): Record<keyof RequestMatch, Check> {
  return {
    verb: oneOrMany(expecting(`one of ${VERBS.join(', ')}`, (value) => VERBS.includes(value as string))),
    resource: oneOrMany(servedResource(catalog)),
    user: oneOrMany(aName),
    namespace: oneOrMany(aString),
    name: oneOrMany(aString),
  };
}

const admits = (wanted: RequestMatch['verb'], fits: (item: string) => boolean): boolean =>
  wanted === undefined || asList(wanted).some(fits);

export function matches(match: RequestMatch, { info, user }: Exchange): boolean {
  function isResource(text: string): boolean {
    const [name = '', subresource = ''] = text.split('/');
    return isNamed(info, name) && subresource === info.subresource;
  }
  return (
    admits(match.verb, (verb) => verb === info.verb) &&
    admits(match.resource, isResource) &&
    admits(match.user, (name) => name === user.name) &&
    admits(match.namespace, (namespace) => namespace === info.namespace) &&
    admits(match.name, (name) => name === info.name)
  );
}
