// The CEL expressions of an AuthenticationConfiguration.
import { messageOf } from '../../../base/errors.ts';
import type { JsonObject } from '../../../base/json.ts';
import {
  compile,
  DYN,
  EvaluationError,
  listOf,
  mapOf,
  objectOf,
  type Program,
  STRING,
  toJson,
} from '../../../model/cel/index.ts';
import { CredentialError } from '../credentials.ts';

const TYPES = {
  claims: mapOf(STRING, DYN),
  user: objectOf('kubernetes.UserInfo', {
    username: STRING,
    uid: STRING,
    groups: listOf(STRING),
    extra: mapOf(STRING, listOf(STRING)),
  }),
};

export interface Expression {
  evaluate(subject: JsonObject): unknown;
  /** Whether it looks at this member of its variable. */
  reads(member: string): boolean;
}

export function compileExpression(source: string, variable: keyof typeof TYPES, wanted?: 'bool'): Expression {
  let program: Program;
  try {
    program = compile(source, { variables: { [variable]: TYPES[variable] } });
  } catch (error) {
    throw new Error(`the expression ${JSON.stringify(source)} does not compile: ${messageOf(error)}`);
  }
  if (wanted && program.type.name !== wanted) throw new Error(`the expression ${JSON.stringify(source)} must give a ${wanted}`);
  return {
    evaluate(subject) {
      const outcome = program.evaluate({ [variable]: subject });
      if (outcome instanceof EvaluationError)
        throw new CredentialError(`oidc: the expression ${JSON.stringify(source)} failed: ${outcome.message}`);
      return toJson(outcome);
    },
    reads: (member) => program.selects(variable, member),
  };
}
