import type { TypedLocalObjectReference } from '../../schema/types/core-v1.ts';
import type { Rule } from '../../validation/field.ts';
import { dnsSubdomain, pathSegment } from '../../validation/names.ts';
import { fields, required } from '../../validation/rules.ts';

/** Names an object of any kind. */
export const typedReference: Rule<TypedLocalObjectReference> = fields<TypedLocalObjectReference>({
  apiGroup: dnsSubdomain,
  kind: required(pathSegment),
  name: required(pathSegment),
});
