// The audit policy: the first rule that matches a request says how much of it is recorded.

import type { User } from '../../base/caller.ts';
import type { Logger } from '../../base/log/logger.ts';
import { fileError } from '../../config/files.ts';
import { anything, boolean, listOf, needed, record, type TypeOf, text, warnOfUnknown, word } from '../../config/shape.ts';
import { readYamlFile } from '../../config/yaml-file.ts';
import type { RequestInfo } from '../../http/request-info.ts';

const FLAG = 'audit-policy-file';

const stage = word('RequestReceived', 'ResponseStarted', 'ResponseComplete', 'Panic');
const level = word('None', 'Metadata', 'Request', 'RequestResponse');
const texts = listOf(text);
const groupResources = record({ group: text, resources: texts, resourceNames: texts });
const rule = record({
  level: needed(level),
  users: texts,
  userGroups: texts,
  verbs: texts,
  resources: listOf(groupResources),
  namespaces: texts,
  nonResourceURLs: texts,
  omitStages: listOf(stage),
  omitManagedFields: boolean,
});
const policy = record({
  apiVersion: needed(word('audit.k8s.io/v1')),
  kind: needed(word('Policy')),
  metadata: anything,
  rules: listOf(rule),
  omitStages: listOf(stage),
  omitManagedFields: boolean,
});

export type Stage = NonNullable<TypeOf<typeof stage>>;
type Rule = NonNullable<TypeOf<typeof rule>>;
type GroupResources = NonNullable<TypeOf<typeof groupResources>>;

export interface Verdict {
  readonly level: Rule['level'];
  readonly omitStages: readonly Stage[];
  readonly omitManagedFields: boolean;
}

/** Undefined for a request that is not recorded. */
type Policy = (user: User, info: RequestInfo) => Verdict | undefined;

const isEmpty = (list: readonly unknown[] | undefined): list is undefined => !list?.length;
const admits = (list: readonly string[] | undefined, value: string): boolean => isEmpty(list) || list.includes(value);

function problemOf({ resources = [], namespaces, nonResourceURLs = [] }: Rule): string | undefined {
  if (nonResourceURLs.length > 0 && !(isEmpty(resources) && isEmpty(namespaces)))
    return 'a rule is for resources or for nonResourceURLs, not both';
  if (nonResourceURLs.some((url) => !/^(\*|\/[^*]*\*?)$/.test(url)))
    return "a URL must begin with '/', and may have '*' only at its end";
  if (resources.some(({ group = '' }) => !/^(\*|[a-z0-9.-]*)$/.test(group)))
    return 'a group must be the name of an API group, with no version';
  if (resources.some((entry) => isEmpty(entry.resources) && !isEmpty(entry.resourceNames)))
    return 'resourceNames needs resources';
  return undefined;
}

function coversResource({ group = '', resources, resourceNames }: GroupResources, info: RequestInfo): boolean {
  if (group !== info.group && group !== '*') return false;
  const { resource, subresource } = info;
  const patterns = ['*', `${resource}/*`, ...(subresource ? [`${resource}/${subresource}`, `*/${subresource}`] : [resource])];
  return isEmpty(resources) || (admits(resourceNames, info.name) && resources.some((pattern) => patterns.includes(pattern)));
}

const coversPath = (pattern: string, path: string): boolean =>
  pattern === path || (pattern.endsWith('*') && path.startsWith(pattern.slice(0, -1)));

function matches(
  { users, userGroups, verbs, resources, namespaces, nonResourceURLs }: Rule,
  user: User,
  info: RequestInfo,
): boolean {
  if (!admits(users, user.name) || !admits(verbs, info.verb)) return false;
  if (!isEmpty(userGroups) && !user.groups.some((group) => userGroups.includes(group))) return false;
  if (!isEmpty(nonResourceURLs)) return !info.isResource && nonResourceURLs.some((pattern) => coversPath(pattern, info.path));
  if (isEmpty(resources) && isEmpty(namespaces)) return true;
  return (
    info.isResource &&
    admits(namespaces, info.namespace) &&
    (isEmpty(resources) || resources.some((entry) => coversResource(entry, info)))
  );
}

export function readPolicy(path: string, log: Logger): Policy {
  const { rules, omitStages = [], omitManagedFields = false } = readYamlFile(FLAG, path, policy, warnOfUnknown(log, FLAG));
  if (isEmpty(rules)) throw fileError(FLAG, path, 'it has no rules');
  const verdicts = rules.map((rule, index) => {
    const problem = problemOf(rule);
    if (problem) throw fileError(FLAG, path, `rules[${index}]: ${problem}`);
    if (rule.level === 'None') return undefined;
    return {
      level: rule.level,
      omitStages: [...omitStages, ...(rule.omitStages ?? [])],
      omitManagedFields: rule.omitManagedFields ?? omitManagedFields,
    };
  });
  return (user, info) => verdicts[rules.findIndex((rule) => matches(rule, user, info))];
}
