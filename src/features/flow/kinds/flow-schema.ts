import { getMember, isEqual } from '../../../base/json.ts';
import type {
  FlowSchema,
  FlowSchemaSpec,
  NonResourcePolicyRule,
  PolicyRulesWithSubjects,
  ResourcePolicyRule,
  ServiceAccountSubject,
  Subject,
} from '../../../model/schema/types/flowcontrol-v1.ts';
import type { Field, Rule } from '../../../model/validation/field.ts';
import { dnsLabel, dnsSubdomain } from '../../../model/validation/names.ts';
import { between, each, fields, isBlank, oneOf, required, satisfies } from '../../../model/validation/rules.ts';
import { ageColumn, column, nameColumn } from '../../../rest/columns.ts';
import { defineKind } from '../../../rest/kind.ts';
import { MANDATORY_SCHEMAS } from './built-in.ts';
import { API_VERSION, statusPart, tagged } from './common.ts';
import { flowControlVersions } from './versions.ts';

const VERBS = ['create', 'delete', 'deletecollection', 'get', 'list', 'patch', 'proxy', 'update', 'watch'];

/** Either `*` alone, or a list that passes the rules. */
function wildcardOr(...rules: Rule<string[]>[]): Rule<string[]> {
  return (field) => {
    if (!field.value.includes('*')) field.check(...rules);
    else if (field.value.length > 1) field.invalid("'*' must be the only item");
  };
}

const verbs = required(
  wildcardOr((field) => {
    if (!field.value.every((verb) => VERBS.includes(verb))) field.notSupported(VERBS);
  }),
);

const urlPattern = satisfies<string>(
  (url) => url.startsWith('/') && !url.includes(' ') && !url.includes('//') && !url.replace(/\/\*$/, '').includes('*'),
  "must be a path with no space or '//', which may end in '/*'",
);

const resourceRule = fields<ResourcePolicyRule>(
  { verbs, apiGroups: required(wildcardOr()), resources: required(wildcardOr()), namespaces: wildcardOr(each(dnsLabel)) },
  (rule) => {
    if (isBlank(rule.value.namespaces) && !rule.value.clusterScope)
      rule.at('namespaces').required('give namespaces, or set clusterScope');
  },
);

const named = required(fields<{ name: string }>({ name: required() }));
const accountName: Rule<string> = (field) => {
  if (field.value !== '*') field.check(dnsSubdomain);
};
const subject = tagged<Subject>('kind', {
  User: ['user', named],
  Group: ['group', named],
  ServiceAccount: [
    'serviceAccount',
    required(fields<ServiceAccountSubject>({ name: required(accountName), namespace: required(dnsLabel) })),
  ],
});

const policyRule = fields<PolicyRulesWithSubjects>(
  {
    subjects: required(each(subject)),
    resourceRules: each(resourceRule),
    nonResourceRules: each(fields<NonResourcePolicyRule>({ verbs, nonResourceURLs: required(wildcardOr(each(urlPattern))) })),
  },
  (rule) => {
    if (isBlank(rule.value.resourceRules) && isBlank(rule.value.nonResourceRules))
      rule.required('give resourceRules or nonResourceRules');
  },
);

const specRules = fields<FlowSchemaSpec>({
  matchingPrecedence: between(1, 10_000),
  distinguisherMethod: fields({ type: oneOf('ByNamespace', 'ByUser') }),
  priorityLevelConfiguration: fields({ name: required(dnsSubdomain) }),
  rules: each(policyRule),
});

function validate(object: Field<FlowSchema>): void {
  const spec = object.at('spec');
  const { name = '' } = object.value.metadata;
  const fixed = getMember(MANDATORY_SCHEMAS, name);
  spec.check(specRules);
  if (spec.value.matchingPrecedence === 1 && name !== 'exempt')
    spec.at('matchingPrecedence').invalid("1 is kept for the schema named 'exempt'");
  if (fixed && !isEqual(spec.value, fixed)) spec.invalid(`the spec of '${name}' is fixed`);
}

export const flowSchema = defineKind<FlowSchema>({
  apiVersion: API_VERSION,
  kind: 'FlowSchema',
  resource: 'flowschemas',
  isNamespaced: false,
  versions: flowControlVersions(),
  name: dnsSubdomain,
  needsQualifiedFinalizers: true,
  defaults({ spec }) {
    spec.matchingPrecedence ||= 1000;
  },
  validate,
  generation: ({ spec }) => spec,
  status: statusPart(),
  columns: [
    nameColumn,
    column('PriorityLevel', 'The priority level of matching requests.', ({ spec }) => spec.priorityLevelConfiguration.name),
    column('MatchingPrecedence', 'Of the schemas that match, the lowest number wins.', ({ spec }) => spec.matchingPrecedence),
    column('DistinguisherMethod', 'What tells one flow from another.', ({ spec }) => spec.distinguisherMethod?.type ?? '<none>'),
    ageColumn,
    column('MissingPL', 'Whether its priority level is missing.', ({ status }) => {
      const dangling = status.conditions?.find(({ type }) => type === 'Dangling');
      return dangling ? (dangling.status ?? '') : '?';
    }),
  ],
});
