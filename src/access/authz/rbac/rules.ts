// What the rules of a role allow.
import type { PolicyRule } from '../../../model/schema/types/rbac-v1.ts';
import type { Attributes } from '../attributes.ts';

export const RBAC_GROUP = 'rbac.authorization.k8s.io';

export const EVERY_RIGHT: readonly PolicyRule[] = [
  { verbs: ['*'], apiGroups: ['*'], resources: ['*'] },
  { verbs: ['*'], nonResourceURLs: ['*'] },
];

type Words = readonly string[] | null | undefined;

function hasWord(words: Words, wanted: string): boolean {
  if (words) for (const word of words) if (word === wanted || word === '*') return true;
  return false;
}

function hasResource(resources: Words, resource: string, subresource: string): boolean {
  if (!subresource) return hasWord(resources, resource);
  return hasWord(resources, `${resource}/${subresource}`) || hasWord(resources, `*/${subresource}`);
}

function hasName(names: Words, name: string | undefined): boolean {
  return !names?.length || (name !== undefined && names.includes(name));
}

function withoutTrailingStars(pattern: string): string {
  let end = pattern.length;
  while (pattern[end - 1] === '*') end--;
  return pattern.slice(0, end);
}

function hasPath(patterns: Words, path: string): boolean {
  return (patterns ?? []).some(
    (pattern) => pattern === path || (pattern.endsWith('*') && path.startsWith(withoutTrailingStars(pattern))),
  );
}

function ruleAllows(rule: PolicyRule, access: Attributes): boolean {
  if (!hasWord(rule.verbs, access.verb)) return false;
  if (!access.isResource) return hasPath(rule.nonResourceURLs, access.path);
  return (
    hasWord(rule.apiGroups, access.group) &&
    hasResource(rule.resources, access.resource, access.subresource) &&
    hasName(rule.resourceNames, access.name)
  );
}

/** The members of a rule that keep it from allowing the access. */
export function mismatchesOf(rule: PolicyRule, access: Attributes): (keyof PolicyRule)[] {
  const fits = access.isResource
    ? {
        apiGroups: hasWord(rule.apiGroups, access.group),
        resources: hasResource(rule.resources, access.resource, access.subresource),
        resourceNames: hasName(rule.resourceNames, access.name),
      }
    : { nonResourceURLs: hasPath(rule.nonResourceURLs, access.path) };
  const members = Object.entries({ verbs: hasWord(rule.verbs, access.verb), ...fits });
  return members.filter(([, isFitting]) => !isFitting).map(([member]) => member as keyof PolicyRule);
}

export function rulesAllow(rules: readonly PolicyRule[], access: Attributes): boolean {
  for (const rule of rules) if (ruleAllows(rule, access)) return true;
  return false;
}

/** A rule as single rights: one verb on one resource or path each. Their number is a product, so they are made one by one. */
export function* singleRights({
  verbs,
  apiGroups = [],
  resources = [],
  resourceNames,
  nonResourceURLs = [],
}: PolicyRule): Generator<PolicyRule> {
  for (const group of apiGroups) {
    for (const resource of resources) {
      for (const verb of verbs ?? []) {
        const right = { verbs: [verb], apiGroups: [group], resources: [resource] };
        if (!resourceNames?.length) yield right;
        for (const name of resourceNames ?? []) yield { ...right, resourceNames: [name] };
      }
    }
  }
  for (const path of nonResourceURLs) for (const verb of verbs ?? []) yield { verbs: [verb], nonResourceURLs: [path] };
}

/** Whether the held rules include one of `singleRights`. A star in the right is covered only by a star. */
export function covers(held: readonly PolicyRule[], right: PolicyRule): boolean {
  const [path] = right.nonResourceURLs ?? [];
  const [resource = ''] = right.resources ?? [];
  const ofAny = resource.includes('/') ? `*${resource.slice(resource.indexOf('/'))}` : '*';
  return held.some((rule) => {
    if (!hasWord(rule.verbs, right.verbs?.[0] ?? '')) return false;
    if (path !== undefined) return hasPath(rule.nonResourceURLs, path);
    return (
      hasWord(rule.apiGroups, right.apiGroups?.[0] ?? '') &&
      (hasWord(rule.resources, resource) || hasWord(rule.resources, ofAny)) &&
      hasName(rule.resourceNames, right.resourceNames?.[0])
    );
  });
}

/** The single rights in `wanted` that `held` does not include. */
export function* uncovered(held: readonly PolicyRule[], wanted: readonly PolicyRule[]): Generator<PolicyRule> {
  for (const rule of wanted) for (const right of singleRights(rule)) if (!covers(held, right)) yield right;
}
