import type { RoleRef } from '../../../model/schema/types/rbac-v1.ts';
import type { Core } from '../../../rest/core.ts';
import { type Authorizer, noOpinion } from '../attributes.ts';
import { describeMissing, grants } from './grants.ts';
import { rulesAllow } from './rules.ts';

export function rbacAuthorizer(core: Core): Authorizer {
  const { find, rulesOf, heldBy } = core.use(grants);
  return {
    authorize(access) {
      let missing: RoleRef[] | undefined;
      const grant = find(access.user, access.namespace, ({ role, namespace }) => {
        const rules = rulesOf(role, namespace);
        if (rules) return rulesAllow(rules, access);
        missing ??= [];
        missing.push(role);
        return false;
      });
      return grant?.decision ?? noOpinion(missing && `RBAC: ${describeMissing(missing)}`);
    },

    rulesFor(user, namespace) {
      const { rules, missing } = heldBy(user, namespace);
      return { rules, error: describeMissing(missing) };
    },
  };
}
