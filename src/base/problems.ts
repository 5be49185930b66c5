// What is wrong with one field of an object: a cause of a 422 reply.

const LABELS = {
  FieldValueRequired: 'Required value',
  FieldValueInvalid: 'Invalid value',
  FieldValueTypeInvalid: 'Invalid value',
  FieldValueNotSupported: 'Unsupported value',
  FieldValueDuplicate: 'Duplicate value',
  FieldValueNotFound: 'Not found',
  FieldValueForbidden: 'Forbidden',
  FieldValueTooLong: 'Too long',
  FieldValueTooMany: 'Too many',
  InternalError: 'Internal error',
} as const;

const MAX_SHOWN_CHARACTERS = 1024;

/** The field of a problem that belongs to no field. */
export const NO_FIELD = '<nil>';

export type ProblemReason = keyof typeof LABELS;

export interface Problem {
  reason: ProblemReason;
  /** The path, such as `spec.containers[0].name`. */
  field: string;
  /** The offending value, when it is to be shown. */
  value?: unknown;
  /** Our own words on what would be valid. */
  explanation?: string;
}

function show(value: unknown): string {
  if (typeof value === 'bigint') return String(value);
  const text = JSON.stringify(value, (_key, member) => (typeof member === 'bigint' ? Number(member) : member));
  return text.length > MAX_SHOWN_CHARACTERS ? `${text.slice(0, MAX_SHOWN_CHARACTERS)}…` : text;
}

/** `Invalid value: "x": explanation`: the frame that clients parse, without the field. */
export function describeProblem({ reason, value, explanation }: Problem): string {
  return [LABELS[reason], value !== undefined && show(value), explanation].filter(Boolean).join(': ');
}

/** One problem with its field, or several in brackets. */
export function describeProblems(problems: readonly Problem[]): string {
  const lines = [...new Set(problems.map((problem) => `${problem.field}: ${describeProblem(problem)}`))];
  return lines.length === 1 ? lines.join('') : `[${lines.join(', ')}]`;
}
