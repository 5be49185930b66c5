// One entry of `x-kubernetes-validations`, compiled.

import { getMember } from '../../../base/json.ts';
import { CompileError } from '../../../model/cel/errors.ts';
import { compile, type Program } from '../../../model/cel/program.ts';
import { describeType, optionalOf, type Type } from '../../../model/cel/types.ts';
import { view } from '../../../model/cel/values/views.ts';
import { valuesOf } from '../../../model/custom-schema/node.ts';
import type { ValidationRule } from '../../../model/schema/types/apiextensions-v1.ts';
import type { Props } from './schema-types.ts';

const PATH_STEP = /\.('[^']*'|[^.[\]]+)|\['((?:[^'\\]|\\[abfnrtv'\\])*)'\]/y;
const CONTROLS: Readonly<Record<string, string>> = { a: '\x07', b: '\b', f: '\f', n: '\n', r: '\r', t: '\t', v: '\v' };

const MAX_REMEMBERED = 200;
const MAX_REMEMBERED_LENGTH = 200;

/** Short rules about plain scalars, such as `self == oldSelf`, come again and again. */
const remembered = new Map<string, Program | CompileError>();

type Part = 'rule' | 'messageExpression';

/** Compiles the rule's `rule` or `messageExpression`. */
export function compilePart(rule: ValidationRule, part: Part, self: Type, minor?: number): Program | CompileError {
  const source = rule[part] ?? '';
  const isPlain = self.parameters.length === 0 && !self.field && !self.read;
  if (!isPlain || source.length > MAX_REMEMBERED_LENGTH) return compileAfresh(rule, part, self, minor);
  const key = `${part} ${self.name} ${minor} ${rule.optionalOldSelf} ${source}`;
  const program = remembered.get(key) ?? compileAfresh(rule, part, self, minor);
  if (remembered.size >= MAX_REMEMBERED) remembered.clear();
  remembered.set(key, program);
  return program;
}

/** As in kube-apiserver, a message is checked with an optional `oldSelf`, and then given the plain value. */
function optionalOldType(self: Type, part: Part): Type {
  return part === 'rule' ? optionalOf(self) : { ...optionalOf(self), read: (json) => view(json, self) };
}

function compileAfresh(rule: ValidationRule, part: Part, self: Type, minor: number | undefined): Program | CompileError {
  const wanted = part === 'rule' ? 'bool' : 'string';
  try {
    const program = compile(rule[part] ?? '', {
      variables: { self, oldSelf: rule.optionalOldSelf ? optionalOldType(self, part) : self },
      minor,
    });
    return program.type.name === wanted
      ? program
      : new CompileError(`it must give a ${wanted}, not ${describeType(program.type)}`, 0);
  } catch (error) {
    if (error instanceof CompileError) return error;
    throw error;
  }
}

/** What a rule's `fieldPath`, such as `.a['b.c']`, adds to the path of its problem. Nothing if the schema lacks the field. */
export function resolveFieldPath(fieldPath: string, schema: Props): string | undefined {
  let suffix = '';
  let current: Props | undefined = schema;
  for (let position = 0; position < fieldPath.length; position = PATH_STEP.lastIndex) {
    PATH_STEP.lastIndex = position;
    const [, plain, quoted] = PATH_STEP.exec(fieldPath) ?? [];
    const name = plain ?? quoted?.replace(/\\(.)/g, (_, letter) => CONTROLS[letter] ?? letter);
    if (name === undefined) return undefined;
    suffix += current.properties ? `.${name}` : `[${name}]`;
    current = current.properties ? getMember(current.properties, name) : valuesOf(current);
    if (!current) return undefined;
  }
  return suffix;
}
