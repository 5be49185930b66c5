// The three reviews that ask whether someone may do something.

import type { User } from '../../../base/caller.ts';
import { invalid } from '../../../base/errors.ts';
import { isObject } from '../../../base/json.ts';
import { NEEDS_VALUES, NO_SUBJECT, OTHER_NAMESPACE, TAKES_NO_VALUES } from '../../../base/phrases/fields.ts';
import type {
  LabelSelectorAttributes,
  ResourceAttributes,
  SubjectAccessReview,
  SubjectAccessReviewSpec,
} from '../../../model/schema/types/authorization-v1.ts';
import type { LabelSelectorRequirement, ObjectMeta } from '../../../model/schema/types/meta-v1.ts';
import { Field, type Rule } from '../../../model/validation/field.ts';
import { labelValue, qualifiedName } from '../../../model/validation/names.ts';
import { each, fields, isBlank, required } from '../../../model/validation/rules.ts';
import { defineKind, type Kind, type Operation } from '../../../rest/kind.ts';
import { type Attributes, accessTo, accessToPath } from '../../authz/attributes.ts';
import { authorizer } from '../../authz/index.ts';
import { parseSelectors } from '../../authz/selectors.ts';

type Review = SubjectAccessReview;
type Requirement = LabelSelectorRequirement;

const hasValues = ({ operator }: Requirement): boolean => operator === 'In' || operator === 'NotIn';
const hasNoValues = ({ operator }: Requirement): boolean => operator === 'Exists' || operator === 'DoesNotExist';

/** An operator that is not known is accepted, as it may be one of a later release. */
const valuesFitOperator: Rule<Requirement> = (requirement) => {
  const values = requirement.at('values');
  if (hasValues(requirement.value) && isBlank(values.value)) values.required(NEEDS_VALUES);
  if (hasNoValues(requirement.value) && !isBlank(values.value)) values.forbidden(TAKES_NO_VALUES);
};

function selector(requirement: Rule<Requirement>): Rule<LabelSelectorAttributes> {
  return fields<LabelSelectorAttributes>({ requirements: each(requirement, valuesFitOperator) }, (field) => {
    const { rawSelector, requirements } = field.value;
    if (rawSelector && !isBlank(requirements)) field.at('rawSelector').invalid('give rawSelector or requirements, not both');
    if (!rawSelector && isBlank(requirements)) field.at('requirements').required('give rawSelector or requirements');
  });
}

const question = fields<SubjectAccessReviewSpec>(
  {
    resourceAttributes: fields<ResourceAttributes>({
      fieldSelector: selector(fields<Requirement>({ key: required() })),
      labelSelector: selector(fields<Requirement>({ key: qualifiedName, values: each(labelValue) })),
    }),
  },
  (spec) => {
    const { resourceAttributes, nonResourceAttributes } = spec.value;
    if (resourceAttributes && nonResourceAttributes)
      spec.at('nonResourceAttributes').invalid('cannot be given with resourceAttributes');
    if (!resourceAttributes && !nonResourceAttributes)
      spec.at('resourceAttributes').invalid('give this or nonResourceAttributes');
  },
);

const hasSubject: Rule<Review> = (review) => {
  const { user, groups } = review.value.spec;
  if (!user && isBlank(groups)) review.at('spec').child('user', '').invalid(NO_SUBJECT);
};

const staysInNamespace: Rule<Review> = (review) => {
  const { resourceAttributes, nonResourceAttributes } = review.value.spec;
  const spec = review.at('spec');
  if (resourceAttributes && resourceAttributes.namespace !== review.value.metadata.namespace) {
    spec.at('resourceAttributes').at('namespace').invalid(OTHER_NAMESPACE);
  }
  if (nonResourceAttributes) spec.at('nonResourceAttributes').invalid('a review in a namespace cannot ask about a path');
};

const emptyMetadata: Rule<ObjectMeta> = (metadata) => {
  const given = Object.values({ ...metadata.value, namespace: undefined, managedFields: undefined });
  const isEmpty = (value: unknown): boolean => isBlank(value) || (isObject(value) && Object.keys(value).length === 0);
  if (!given.every(isEmpty)) metadata.invalid('must be empty, as a review is never stored');
};

/** A requirement that no selector could express is left out, which only makes the question wider. */
function accessOf(user: User, { resourceAttributes, nonResourceAttributes }: SubjectAccessReviewSpec): Attributes {
  if (!resourceAttributes) return accessToPath(user, nonResourceAttributes?.verb ?? '', nonResourceAttributes?.path ?? '');
  const { verb = '', resource = '', version, fieldSelector, labelSelector } = resourceAttributes;
  const raw = parseSelectors(fieldSelector?.rawSelector, labelSelector?.rawSelector);
  return accessTo(user, {
    ...resourceAttributes,
    verb,
    resource,
    version: version || '*',
    fieldSelector: raw.fieldSelector ?? fieldSelector?.requirements?.filter((one) => hasValues(one) && one.values?.length === 1),
    labelSelector: raw.labelSelector ?? labelSelector?.requirements?.filter((one) => hasValues(one) || hasNoValues(one)),
  });
}

function ignoredSelectors({ resourceAttributes }: SubjectAccessReviewSpec, access: Attributes): string[] {
  return (['fieldSelector', 'labelSelector'] as const).flatMap((name) => {
    const { rawSelector, requirements = [] } = resourceAttributes?.[name] ?? {};
    const isWhole = rawSelector ? access[name] !== undefined : requirements.length === (access[name]?.length ?? 0);
    return isWhole ? [] : `what is not valid in spec.resourceAttributes.${name} was ignored`;
  });
}

async function judge(review: Review, user: User, { core }: Operation, ...rules: Rule<Review>[]): Promise<Review> {
  const field = new Field(review, { object: review, old: undefined, features: core.features, problems: [] });
  field.check(fields<Review>({ metadata: emptyMetadata, spec: question }), ...rules);
  if (field.scope.problems.length > 0) throw invalid({ group: 'authorization.k8s.io', kind: '' }, '', field.scope.problems);

  const access = accessOf(user, review.spec);
  const { verdict, reason, error: failure } = await core.use(authorizer).authorize(access);
  const error = [failure, ...ignoredSelectors(review.spec, access)].filter(Boolean).join('; ');
  const notes = {
    ...(verdict === 'deny' && { denied: true }),
    ...(reason && { reason }),
    ...(error && { evaluationError: error }),
  };
  return { ...review, status: { allowed: verdict === 'allow', ...notes } };
}

const subjectOf = ({ spec: { user = '', uid, groups = [], extra } }: Review): User => ({ name: user, uid, groups, extra });

function accessReview(kind: string, isNamespaced: boolean, answer: Kind<Review>['answer']): Kind {
  return defineKind<Review>({
    apiVersion: 'authorization.k8s.io/v1',
    kind,
    resource: `${kind.toLowerCase()}s`,
    isNamespaced,
    answer,
  });
}

export const accessReviews: Kind[] = [
  accessReview('LocalSubjectAccessReview', true, (review, operation) =>
    judge(review, subjectOf(review), operation, hasSubject, staysInNamespace),
  ),
  accessReview('SelfSubjectAccessReview', false, (review, operation) => judge(review, operation.caller.user, operation)),
  accessReview('SubjectAccessReview', false, (review, operation) => judge(review, subjectOf(review), operation, hasSubject)),
];
