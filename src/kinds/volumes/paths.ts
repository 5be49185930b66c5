// Paths that must stay inside the folder that they start from.
import { LEADING_DOTS, NOT_RELATIVE } from '../../base/phrases/fields.ts';
import type { Rule } from '../../model/validation/field.ts';
import { required, satisfies } from '../../model/validation/rules.ts';

const BACKSTEP = /(?:^|\/)\.\.(?:\/|$)/;

export const noBacksteps: Rule<string> = satisfies((path) => !BACKSTEP.test(path), "must not contain '..'");

export const descendingPath: Rule<string> = (field) => {
  if (field.value.startsWith('/')) field.invalid(NOT_RELATIVE);
  noBacksteps(field);
};

/** A file that the kubelet writes into a volume. It keeps the names that begin with `..` for itself. */
export const filePath: Rule<string> = required(
  descendingPath,
  satisfies((path) => !path.startsWith('..') || path.startsWith('../'), LEADING_DOTS),
);
