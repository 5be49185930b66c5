// The rules, selectors and conditions by which webhooks and policies choose their requests.
import type {
  MatchCondition,
  MatchResources,
  NamedRuleWithOperations,
  RuleWithOperations,
} from '../../../model/schema/types/admissionregistration-v1.ts';
import type { Rule } from '../../../model/validation/field.ts';
import { labelSelector } from '../../../model/validation/labels.ts';
import { pathSegment, qualifiedName } from '../../../model/validation/names.ts';
import { all, each, fields, maxItems, oneOf, required, satisfies, unique, uniqueBy } from '../../../model/validation/rules.ts';

export const API_VERSION = 'admissionregistration.k8s.io/v1';
const MAX_CONDITIONS = 64;
export const MAX_ANNOTATION_EXPRESSION_BYTES = 5 * 1024;

export const isTooLongForAnnotation = (source: string): boolean =>
  Buffer.byteLength(source.trim()) > MAX_ANNOTATION_EXPRESSION_BYTES;

const wildcardStandsAlone = satisfies<readonly string[]>(
  (words) => words.length === 1 || !words.includes('*'),
  "'*' must stand alone",
);

export const notBlank: Rule<string> = required((field) => {
  if (field.value.trim() === '') field.required();
});

/** No entry may be covered by an earlier wildcard. */
const resourcePatterns: Rule<readonly string[]> = (field) => {
  const earlier = new Set<string>();
  for (const item of field.items()) {
    const slash = item.value.indexOf('/');
    if (item.value === '') item.required();
    if (slash < 0) continue;
    const covering = [`${item.value.slice(0, slash)}/*`, `*${item.value.slice(slash)}`].find((pattern) => earlier.has(pattern));
    if (covering) item.invalid(`'${covering}' covers it already`);
    earlier.add(item.value);
  }
  const patterns = field.value;
  if (patterns.length > 1 && patterns.includes('*/*')) field.invalid("'*/*' must stand alone");
  const lastPlain = patterns.findLast((pattern) => pattern !== '' && !pattern.includes('/'));
  if (patterns.includes('*') && lastPlain !== '*') field.invalid("beside '*' there may only be subresources");
};

export const requestRule: Rule<RuleWithOperations> = fields<RuleWithOperations>({
  operations: required(wildcardStandsAlone, each(oneOf('*', 'CONNECT', 'CREATE', 'DELETE', 'UPDATE'))),
  apiGroups: required(wildcardStandsAlone),
  apiVersions: required(wildcardStandsAlone, each(required())),
  resources: required(resourcePatterns),
  scope: oneOf('*', 'Cluster', 'Namespaced'),
});

export const failurePolicy: Rule<string> = oneOf('Fail', 'Ignore');
export const matchPolicy: Rule<string> = oneOf('Equivalent', 'Exact');

const namedRules = each(
  fields<NamedRuleWithOperations>({ resourceNames: all<readonly string[]>(each(pathSegment), unique) }, requestRule),
);

export const matchResources: Rule<MatchResources> = fields<MatchResources>({
  matchPolicy,
  namespaceSelector: labelSelector,
  objectSelector: labelSelector,
  resourceRules: namedRules,
  excludeResourceRules: namedRules,
});

export const matchConditions: Rule<readonly MatchCondition[]> = all<readonly MatchCondition[]>(
  maxItems(MAX_CONDITIONS),
  each(fields<MatchCondition>({ name: required(qualifiedName), expression: notBlank })),
  uniqueBy('name'),
);

export function defaultMatching(criteria: MatchResources, rules = [criteria.resourceRules, criteria.excludeResourceRules]): void {
  criteria.matchPolicy ??= 'Equivalent';
  criteria.namespaceSelector ??= {};
  criteria.objectSelector ??= {};
  for (const rule of rules.flatMap((list) => list ?? [])) rule.scope ??= '*';
}
