import { compareText, getMember, isEqual } from '../../base/json.ts';
import { CONFLICTING_SCOPES, IMMUTABLE, NOT_AN_OPERATOR } from '../../base/phrases/fields.ts';
import type {
  ResourceQuota,
  ResourceQuotaSpec,
  ResourceQuotaStatus,
  ScopedResourceSelectorRequirement,
} from '../../model/schema/types/core-v1.ts';
import type { Field, Rule } from '../../model/validation/field.ts';
import { dnsSubdomain } from '../../model/validation/names.ts';
import { fields, isBlank } from '../../model/validation/rules.ts';
import { ageColumn, column, nameColumn } from '../../rest/columns.ts';
import { defineKind } from '../../rest/kind.ts';
import { isStandardResource, type ResourceList, resourceAmount, resourceName, roundResources } from '../pod-spec/resources.ts';

const OF_PODS = ['pods', 'cpu', 'memory', 'requests.cpu', 'requests.memory', 'limits.cpu', 'limits.memory'];

/** The standard resources that each scope can limit. */
const SCOPES: Readonly<Record<string, readonly string[]>> = {
  Terminating: OF_PODS,
  NotTerminating: OF_PODS,
  BestEffort: ['pods'],
  NotBestEffort: OF_PODS,
  PriorityClass: OF_PODS,
  CrossNamespacePodAffinity: OF_PODS,
  VolumeAttributesClass: ['persistentvolumeclaims', 'requests.storage'],
};
const SCOPES_WITH_VALUES = ['PriorityClass', 'VolumeAttributesClass'];
const UNKNOWN_SCOPE = `must be one of ${Object.keys(SCOPES).join(', ')}`;

const amounts: Rule<ResourceList> = (list) => {
  for (const name in list.value) {
    resourceName(list.index(name, name));
    if (name === 'storage') list.index(name, name).invalid('is called requests.storage in a quota');
    list.index(name, list.value[name]).check(resourceAmount(name));
  }
};

/** Reports at `field` what is wrong with these scopes taken together. */
function checkScopes(field: Field<unknown>, names: readonly string[], { hard = {} }: ResourceQuotaSpec): void {
  const scopes = new Set(names);
  const limited = Object.keys(hard).filter((name) => isStandardResource(name) && name !== 'storage');
  for (const scope of scopes) {
    const allowed = getMember(SCOPES, scope);
    if (allowed && limited.some((name) => !allowed.includes(name)))
      field.invalid(`the scope ${scope} can limit only ${allowed.join(', ')}`);
    if (allowed && scopes.has(`Not${scope}`)) field.invalid(`${CONFLICTING_SCOPES}: ${scope} and Not${scope} exclude each other`);
  }
}

const requirement: Rule<ScopedResourceSelectorRequirement> = (field) => {
  const { scopeName, operator, values } = field.value;
  if (!Object.hasOwn(SCOPES, scopeName)) field.at('scopeName').invalid(UNKNOWN_SCOPE);
  else if (!SCOPES_WITH_VALUES.includes(scopeName) && operator !== 'Exists')
    field.at('operator').invalid(`must be Exists for ${scopeName}`);
  if (operator === 'In' || operator === 'NotIn') {
    if (isBlank(values)) field.at('values').required(`the operator ${operator} needs at least one value`);
  } else if (operator === 'Exists' || operator === 'DoesNotExist') {
    if (!isBlank(values)) field.at('values').invalid(`the operator ${operator} takes no values`);
  } else {
    field.at('operator').invalid(`${NOT_AN_OPERATOR}: use In, NotIn, Exists or DoesNotExist`);
  }
};

const scopes: Rule<ResourceQuotaSpec> = (spec) => {
  const { scopes: listed = [], scopeSelector } = spec.value;
  if (listed.some((scope) => !Object.hasOwn(SCOPES, scope))) spec.at('scopes').invalid(`each ${UNKNOWN_SCOPE}`);
  checkScopes(spec.at('scopes'), listed, spec.value);

  const expressions = scopeSelector?.matchExpressions ?? [];
  const field = spec.at('scopeSelector').at('matchExpressions');
  for (const expression of expressions) requirement(field.with(expression));
  checkScopes(
    field,
    expressions.map(({ scopeName }) => scopeName),
    spec.value,
  );
};

function formatUsage({ status: { hard = {}, used } }: ResourceQuota, ofLimits: boolean): string {
  return Object.keys(hard)
    .filter((name) => name.startsWith('limits.') === ofLimits)
    .sort(compareText)
    .map((name) => `${name}: ${getMember(used, name) ?? 0}/${hard[name]}`)
    .join(', ');
}

const scopeSet = ({ spec }: ResourceQuota): string[] => [...new Set(spec.scopes)].sort();
const statusRules = fields<ResourceQuotaStatus>({ hard: amounts, used: amounts });

export const resourceQuota = defineKind<ResourceQuota>({
  apiVersion: 'v1',
  kind: 'ResourceQuota',
  resource: 'resourcequotas',
  shortNames: ['quota'],
  isNamespaced: true,
  name: dnsSubdomain,
  checksNamesOnce: true,
  needsQualifiedFinalizers: true,

  defaults: ({ spec, status }) => [spec.hard, status.hard, status.used].forEach(roundResources),

  validate: fields<ResourceQuota>({ spec: fields<ResourceQuotaSpec>({ hard: amounts }, scopes) }),
  validateUpdate(object, old) {
    if (!isEqual(scopeSet(object.value), scopeSet(old))) object.at('spec').at('scopes').invalid(IMMUTABLE);
  },

  status: { validate: (object) => statusRules(object.at('status')) },
  deletion: { answersWithObject: true },

  columns: [
    nameColumn,
    { ...ageColumn, unless: 'quotaAgeColumnLast' },
    column('Request', 'How much is used of each quota on requests and counts.', (object) => formatUsage(object, false)),
    column('Limit', 'How much is used of each quota on limits.', (object) => formatUsage(object, true)),
    { ...ageColumn, needs: 'quotaAgeColumnLast' },
  ],
});
