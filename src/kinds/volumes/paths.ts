// Paths that must stay inside the folder that they start from.
import type { Rule } from '../../validation/field.ts';
import { required, satisfies } from '../../validation/rules.ts';

const BACKSTEP = /(?:^|\/)\.\.(?:\/|$)/;

export const noBacksteps: Rule<string> = satisfies((path) => !BACKSTEP.test(path), "must not contain '..'");

export const descendingPath: Rule<string> = (field) => {
  if (field.value.startsWith('/')) field.invalid('must be a relative path');
  noBacksteps(field);
};

/** A file that the kubelet writes into a volume. It keeps the names that begin with `..` for itself. */
export const filePath: Rule<string> = required(
  descendingPath,
  satisfies((path) => !path.startsWith('..') || path.startsWith('../'), "must not start with '..'"),
);
