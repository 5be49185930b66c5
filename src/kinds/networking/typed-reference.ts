import type { TypedLocalObjectReference } from '../../model/schema/types/core-v1.ts';
import type { Rule } from '../../model/validation/field.ts';
import { dnsSubdomain, pathSegment } from '../../model/validation/names.ts';
import { fields, required } from '../../model/validation/rules.ts';

/** Names an object of any kind. */
export const typedReference: Rule<TypedLocalObjectReference> = fields<TypedLocalObjectReference>({
  apiGroup: dnsSubdomain,
  kind: required(pathSegment),
  name: required(pathSegment),
});
