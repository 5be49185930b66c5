// The `x-kubernetes-validations` of a CustomResourceDefinition's schema.

import type { Caller } from '../../../base/caller.ts';
import type { JsonObject } from '../../../base/json.ts';
import type { Problem } from '../../../base/problems.ts';
import type { MaybePromise } from '../../../model/object.ts';
import { type Extent, RuleCheck } from './check.ts';
import { type RuleNode, ruleTreeOf } from './rule-tree.ts';
import { type Verdict, validateByRules } from './validate.ts';

interface RuleSet {
  /** Give the stored object on an update. */
  validate(object: JsonObject, old?: JsonObject, caller?: Caller, showsValues?: boolean): MaybePromise<Verdict>;
}

function expressionsIn(node: RuleNode | undefined): (string | undefined)[] {
  if (!node) return [];
  const children = [node.items, node.values, ...node.properties.map(([, child]) => child)];
  return [...node.rules.flatMap(({ rule, messageExpression }) => [rule, messageExpression]), ...children.flatMap(expressionsIn)];
}

/**
 * What is wrong with the rules of a structural schema at `path`. Expressions that the `previous` schemas already held
 * may use any library; new ones only those that the `minor` release has. Rules above a `flawed` field are skipped.
 */
export async function checkRules(
  schema: JsonObject,
  path: string,
  options: {
    previous?: readonly JsonObject[];
    minor?: number;
    flawed?: readonly string[];
    caller?: Caller;
    isStored?: boolean;
    extent?: Extent;
    boundsNames?: boolean;
  } = {},
): Promise<Problem[]> {
  const tree = ruleTreeOf(schema, true);
  if (!tree) return [];
  const stored = new Set(options.previous?.flatMap((previous) => expressionsIn(ruleTreeOf(previous))));
  const check = new RuleCheck(
    (expression) => (stored.has(expression) ? undefined : options.minor),
    options.flawed,
    options.caller,
    options.isStored,
    options.boundsNames,
  );
  await check.run(tree, path, options.extent);
  return check.problems;
}

/** Each rule is compiled when a value first reaches it. */
export function compileRules(schema: JsonObject): RuleSet {
  const tree = ruleTreeOf(schema, true);
  return {
    validate: (object, old, caller, showsValues) =>
      tree ? validateByRules(tree, object, old, { caller, showsValues }) : { problems: [], warnings: [] },
  };
}
