// The ABAC mode: a file with one JSON policy on each line, read once at start.

import type { User } from '../../base/caller.ts';
import { messageOf } from '../../base/errors.ts';
import { isObject, type Json } from '../../base/json.ts';
import { parseFile } from '../../config/files.ts';
import { boolean, needed, type OnUnknown, record, text, warnOfUnknown, word } from '../../config/shape.ts';
import type { PolicyRule } from '../../model/schema/types/rbac-v1.ts';
import type { Core } from '../../rest/core.ts';
import { type Attributes, type Authorizer, allowed, noOpinion } from './attributes.ts';

const FLAG = 'authorization-policy-file';
const GROUP = 'abac.authorization.kubernetes.io';
const READING = ['get', 'list', 'watch'];

interface Policy {
  readonly user?: string;
  readonly group?: string;
  readonly readonly?: boolean;
  readonly apiGroup?: string;
  readonly resource?: string;
  readonly namespace?: string;
  readonly nonResourcePath?: string;
}

const common = { user: text, group: text, readonly: boolean, resource: text, namespace: text };
const firstFormat = needed(record({ apiVersion: word(`${GROUP}/v0`), kind: word('Policy'), ...common }));
const currentFormat = needed(
  record({
    apiVersion: needed(word(`${GROUP}/v1beta1`)),
    kind: needed(word('Policy')),
    spec: record({ ...common, apiGroup: text, nonResourcePath: text }),
  }),
);

function readPolicy(line: Json, onUnknown: OnUnknown): Policy {
  const isCurrent = isObject(line) && line.apiVersion !== undefined && line.apiVersion !== `${GROUP}/v0`;
  if (isCurrent) return currentFormat(line, '', onUnknown).spec ?? {};
  // In the first format an absent field matches everything, so this line would give everyone every right.
  if (isObject(line) && line.spec !== undefined) throw new Error(`a policy with a spec needs the apiVersion ${GROUP}/v1beta1`);
  const { user, group, readonly, resource, namespace } = firstFormat(line, '', onUnknown);
  const nonResourcePath = resource || namespace ? '' : '*';
  const subject = user || group ? { user, group } : { user: '*' };
  return { ...subject, readonly, apiGroup: '*', resource: resource || '*', namespace: namespace || '*', nonResourcePath };
}

function parsePolicies(contents: string, onUnknown: OnUnknown): Policy[] {
  return contents.split('\n').flatMap((line, index) => {
    try {
      return /^\s*(#|$)/.test(line) ? [] : readPolicy(JSON.parse(line), (field) => onUnknown(`${field} in line ${index + 1}`));
    } catch (error) {
      throw new Error(`line ${index + 1}: ${messageOf(error)}`);
    }
  });
}

function isAbout({ user, group }: Policy, { name, groups }: User): boolean {
  if (user === '*' || group === '*') return groups.includes('system:authenticated');
  return Boolean(user || group) && (!user || user === name) && (!group || groups.includes(group));
}

const fits = (pattern: string | undefined, value: string): boolean => pattern === '*' || (pattern ?? '') === value;

function grants(policy: Policy, access: Attributes): boolean {
  if (policy.readonly && !READING.includes(access.verb)) return false;
  if (access.isResource)
    return (
      fits(policy.namespace, access.namespace) && fits(policy.apiGroup, access.group) && fits(policy.resource, access.resource)
    );
  const { nonResourcePath: path = '' } = policy;
  return path.endsWith('*') ? access.path.startsWith(path.replace(/\*+$/, '')) : path === access.path;
}

function rulesOf({ readonly, apiGroup = '', resource, nonResourcePath }: Policy): PolicyRule[] {
  const verbs = readonly ? READING : ['*'];
  return [
    ...(resource ? [{ verbs, apiGroups: [apiGroup], resources: [resource] }] : []),
    ...(nonResourcePath ? [{ verbs, nonResourceURLs: [nonResourcePath] }] : []),
  ];
}

export function abacAuthorizer({ flags, log }: Core): Authorizer {
  const policies = parseFile(FLAG, flags[FLAG], (contents) => parsePolicies(contents, warnOfUnknown(log, FLAG)));
  return {
    authorize: (access) =>
      policies.some((policy) => isAbout(policy, access.user) && grants(policy, access))
        ? allowed()
        : noOpinion('no ABAC policy allows it'),
    rulesFor: (user, namespace) => ({
      rules: policies.filter((policy) => isAbout(policy, user) && fits(policy.namespace, namespace)).flatMap(rulesOf),
    }),
  };
}
