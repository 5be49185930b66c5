// Whether a rule of a flow schema describes a request.
import type { User } from '../../base/caller.ts';
import type { RequestInfo } from '../../http/request-info.ts';
import type {
  NonResourcePolicyRule,
  PolicyRulesWithSubjects,
  ResourcePolicyRule,
  Subject,
} from '../../model/schema/types/flowcontrol-v1.ts';

const allows = (list: readonly string[] | null | undefined, word: string): boolean =>
  list != null && (list[0] === '*' || list.includes(word));

function isSubject({ user: person, group, serviceAccount }: Subject, user: User): boolean {
  if (person) return person.name === '*' || person.name === user.name;
  if (group) return group.name === '*' || user.groups.includes(group.name);
  if (!serviceAccount || !user.name.startsWith('system:serviceaccount:')) return false;
  const prefix = `system:serviceaccount:${serviceAccount.namespace}:`;
  return serviceAccount.name === '*' ? user.name.startsWith(prefix) : user.name === prefix + serviceAccount.name;
}

function coversResource(rule: ResourcePolicyRule, info: RequestInfo): boolean {
  return (
    allows(rule.verbs, info.verb) &&
    allows(rule.apiGroups, info.group) &&
    allows(rule.resources, info.subresource ? `${info.resource}/${info.subresource}` : info.resource) &&
    (info.namespace ? allows(rule.namespaces, info.namespace) : rule.clusterScope === true)
  );
}

/** A URL stands for itself and for everything below it, whether or not it ends in `/*`. */
function coversPath(pattern: string, path: string): boolean {
  return pattern === '*' || pattern === path || path.startsWith(pattern.replace(/\/?\*?$/, '/'));
}

function coversUrl(rule: NonResourcePolicyRule, { verb, path }: RequestInfo): boolean {
  return allows(rule.verbs, verb) && (rule.nonResourceURLs ?? []).some((pattern) => coversPath(pattern, path));
}

export const isAbout = ({ subjects }: PolicyRulesWithSubjects, user: User): boolean =>
  Boolean(subjects?.some((subject) => isSubject(subject, user)));

export function covers({ resourceRules, nonResourceRules }: PolicyRulesWithSubjects, info: RequestInfo): boolean {
  return Boolean(
    info.isResource
      ? resourceRules?.some((rule) => coversResource(rule, info))
      : nonResourceRules?.some((rule) => coversUrl(rule, info)),
  );
}
