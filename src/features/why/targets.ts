// From the words that people use for a resource to the resource, and from a request to what reports show of it.

import type { Attributes } from '../../access/authz/attributes.ts';
import type { User } from '../../base/caller.ts';
import type { Core } from '../../rest/core.ts';
import type { Resource } from '../../rest/resource.ts';
import type { Identity, Target } from './protocol.ts';

export interface NamedResource {
  readonly group: string;
  readonly resource: string;
  readonly subresource: string;
  /** Undefined when it is not served, as for the resources that exist only in roles. */
  readonly served: Resource | undefined;
}

/** Reads `pods`, `po`, `Pod`, `deployments.apps` or `pods/log`. */
export function resourceNamed({ catalog }: Core, text: string): NamedResource {
  const [qualified = '', subresource = ''] = text.split('/');
  const [word = '', ...domain] = qualified.toLowerCase().split('.');
  const group = domain.join('.');
  const candidates = catalog
    .resources()
    .filter(
      (one) => (!group || one.group === group) && [one.resource, one.singular, ...(one.kind.shortNames ?? [])].includes(word),
    );
  const served = candidates.find((one) => one.group === group) ?? candidates[0];
  return { group: served?.group ?? group, resource: served?.resource ?? word, subresource, served };
}

export const identityOf = ({ name, groups }: User): Identity => ({ name, groups });

export function targetOf({
  isResource,
  verb,
  path,
  group,
  resource,
  subresource,
  namespace,
  name,
}: Omit<Attributes, 'user'>): Target {
  if (!isResource) return { verb, path };
  return {
    verb,
    apiGroup: group,
    resource,
    subresource: subresource || undefined,
    namespace: namespace || undefined,
    name: name || undefined,
  };
}
