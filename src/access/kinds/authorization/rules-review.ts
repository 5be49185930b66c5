import { badRequest } from '../../../base/errors.ts';
import type { SelfSubjectRulesReview } from '../../../model/schema/types/authorization-v1.ts';
import { defineKind } from '../../../rest/kind.ts';
import { authorizer } from '../../authz/index.ts';

export const selfSubjectRulesReview = defineKind<SelfSubjectRulesReview>({
  apiVersion: 'authorization.k8s.io/v1',
  kind: 'SelfSubjectRulesReview',
  resource: 'selfsubjectrulesreviews',
  isNamespaced: false,

  answer({ spec: { namespace } }, { core, caller }): SelfSubjectRulesReview {
    if (!namespace) throw badRequest('no namespace on request: set spec.namespace');
    const { rules, isIncomplete = false, error } = core.use(authorizer).rulesFor(caller.user, namespace);
    const status = {
      resourceRules: rules.filter(({ resources }) => resources?.length),
      nonResourceRules: rules.filter(({ nonResourceURLs }) => nonResourceURLs?.length),
      incomplete: isIncomplete,
      ...(error && { evaluationError: error }),
    };
    return { metadata: {}, spec: {}, status };
  },
});
