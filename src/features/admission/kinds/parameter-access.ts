// A policy's messages can reveal its parameters, so whoever chooses those must be allowed to read them.

import { accessTo } from '../../../access/authz/attributes.ts';
import { authorizer } from '../../../access/authz/index.ts';
import { splitApiVersion } from '../../../model/object.ts';
import type { ParamKind, ParamRef } from '../../../model/schema/types/admissionregistration-v1.ts';
import type { Field } from '../../../model/validation/field.ts';
import type { Operation } from '../../../rest/kind.ts';
import { resourceOfKind } from '../policy/parameters.ts';

/** What is not known yet, such as the kind of a missing policy, could be anything. */
export async function checkParameterAccess(
  field: Field<unknown>,
  { core, caller }: Operation,
  kind: ParamKind | undefined,
  reference: ParamRef = {},
): Promise<void> {
  if (field.scope.problems.length > 0 || caller.user.groups.includes('system:masters')) return;
  const { group, version } = kind ? splitApiVersion(kind.apiVersion ?? '') : { group: '*', version: '*' };
  const resource = (kind && resourceOfKind(core, kind)?.resource) ?? '*';
  const target = { verb: 'get', group, version, resource, name: reference.name || '*', namespace: reference.namespace || '*' };
  const { verdict } = await core.use(authorizer).authorize(accessTo(caller.user, target));
  if (verdict === 'allow') return;
  field.forbidden(
    `user "${caller.user.name}" needs permission to get the parameters: "${target.name}" of resource "${resource}" in group "${group}"`,
  );
}
