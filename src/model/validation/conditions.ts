// The standard list of conditions that many kinds have in their status.
import type { Condition } from '../schema/types/meta-v1.ts';
import type { Rule } from './field.ts';
import { distinctBy } from './lists.ts';
import { qualifiedName } from './names.ts';
import { all, each, fields, maxBytes, nonNegative, oneOf, required, satisfies } from './rules.ts';

const REASON = /^[A-Za-z](?:[\w,:]*\w)?$/;

const reason: Rule<string> = satisfies(
  (text) => REASON.test(text),
  "must begin with a letter, go on with letters, digits, '_', ',' or ':', and not end with ',' or ':'",
);

const condition = fields<Condition>({
  type: qualifiedName,
  status: oneOf('False', 'True', 'Unknown'),
  observedGeneration: nonNegative,
  lastTransitionTime: required(),
  reason: required(reason, maxBytes(1024)),
  message: maxBytes(32 * 1024),
});

export const conditions: Rule<readonly Condition[]> = all(distinctBy('type'), each(condition));
