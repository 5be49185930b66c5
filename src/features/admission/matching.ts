// Which requests a webhook, a policy or a binding applies to.
import { notFound } from '../../base/errors.ts';
import type { ApiObject } from '../../model/object.ts';
import type { MatchResources, NamedRuleWithOperations } from '../../model/schema/types/admissionregistration-v1.ts';
import { matchesLabels, type Requirement, requirementsOf } from '../../model/selectors.ts';
import type { AdmissionRequest } from '../../rest/admission.ts';
import type { Core } from '../../rest/core.ts';
import type { Resource } from '../../rest/resource.ts';

type Rules = readonly NamedRuleWithOperations[];

const lists = (words: readonly string[] | undefined, word: string): boolean =>
  words?.some((each) => each === '*' || each === word) ?? false;

function namesResource(pattern: string, resource: string, subresource: string): boolean {
  const slash = pattern.indexOf('/');
  if (slash < 0) return subresource === '' && (pattern === '*' || pattern === resource);
  return lists([pattern.slice(0, slash)], resource) && lists([pattern.slice(slash + 1)], subresource);
}

function matchesRule(
  rule: NamedRuleWithOperations,
  request: AdmissionRequest,
  { group, version, resource, id }: Resource,
): boolean {
  const scope = request.namespace === '' || id === 'namespaces' ? 'Cluster' : 'Namespaced';
  return (
    lists(rule.apiGroups, group) &&
    lists(rule.operations, request.operation) &&
    lists(rule.apiVersions, version) &&
    lists([rule.scope ?? '*'], scope) &&
    (rule.resources ?? []).some((pattern) => namesResource(pattern, resource, request.subresource)) &&
    (!rule.resourceNames?.length || rule.resourceNames.includes(request.name))
  );
}

export class Matcher {
  readonly #namespaces: readonly Requirement[];
  readonly #objects: readonly Requirement[];

  /** Without `resourceRules` it matches every resource. */
  constructor(
    private readonly core: Core,
    private readonly criteria: MatchResources,
  ) {
    this.#namespaces = requirementsOf(criteria.namespaceSelector ?? {});
    this.#objects = requirementsOf(criteria.objectSelector ?? {});
  }

  /** The version of the resource in which the request is wanted, if it is. Throws 404 when its namespace is missing. */
  match(request: AdmissionRequest): Resource | undefined {
    const { resourceRules, excludeResourceRules } = this.criteria;
    const version = resourceRules ? this.#versionFor(resourceRules, request) : request.resource;
    if (!version || (excludeResourceRules && this.#versionFor(excludeResourceRules, request))) return undefined;
    return this.#selectsObject(request) && this.#selectsNamespace(request) ? version : undefined;
  }

  #versionFor(rules: Rules, request: AdmissionRequest): Resource | undefined {
    const { resource, subresource } = request;
    if (rules.some((rule) => matchesRule(rule, request, resource))) return resource;
    if (this.criteria.matchPolicy === 'Exact') return undefined;
    const others = this.core.catalog
      .versionsOf(resource)
      .filter((other) => other !== resource && (!subresource || other.subresources.has(subresource)));
    for (const rule of rules) {
      const equivalent = others.find((other) => matchesRule(rule, request, other));
      if (equivalent) return equivalent;
    }
    return undefined;
  }

  #selectsObject({ object, old }: AdmissionRequest): boolean {
    // The options of a CONNECT have no metadata.
    const isSelected = (each: ApiObject | undefined): boolean =>
      each?.metadata !== undefined && matchesLabels(this.#objects, each.metadata.labels);
    return this.#objects.length === 0 || isSelected(object) || isSelected(old);
  }

  #selectsNamespace({ resource, subresource, namespace, object }: AdmissionRequest): boolean {
    const isNamespace = resource.id === 'namespaces';
    if (this.#namespaces.length === 0 || (namespace === '' && !isNamespace)) return true;
    const owner =
      isNamespace && object && !subresource ? object : this.core.objects.view<ApiObject>('namespaces').get('', namespace);
    if (!owner) throw notFound({ group: '', resource: 'namespaces' }, namespace);
    return matchesLabels(this.#namespaces, owner.metadata.labels);
  }
}
