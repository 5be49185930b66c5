// `authorizer.group("apps").resource("deployments").check("get").allowed()`
import type { User } from '../../../base/caller.ts';
import { isDnsLabel, isDnsSubdomain } from '../../validation/names.ts';
import { fail, Pending } from '../errors.ts';
import { BOOL, namedType, STRING, type Type } from '../types.ts';
import { Boxed, type Value } from '../values/value.ts';
import { method, type Overload, scan } from './overload.ts';

/** So high that an expression can make two checks at most. */
const CHECK_COST = 350_000;

/** It is about a resource unless it has a `path`. Selectors are as the expression wrote them. */
export interface AccessQuestion {
  readonly user: User;
  readonly verb?: string;
  readonly path?: string;
  readonly group?: string;
  readonly resource?: string;
  readonly subresource?: string;
  readonly namespace?: string;
  readonly name?: string;
  readonly fieldSelector?: string;
  readonly labelSelector?: string;
}

export interface AccessAnswer {
  readonly isAllowed: boolean;
  readonly reason: string;
  readonly error: string | undefined;
}

type Ask = (question: AccessQuestion) => AccessAnswer | Promise<AccessAnswer>;

export const AUTHORIZER = namedType<Check>('kubernetes.authorization.Authorizer');
export const RESOURCE_CHECK = namedType<Check>('kubernetes.authorization.ResourceCheck');
const GROUP_CHECK = namedType<Check>('kubernetes.authorization.GroupCheck');
const PATH_CHECK = namedType<Check>('kubernetes.authorization.PathCheck');
const DECISION = namedType<Decision>('kubernetes.authorization.Decision');

/** A question that is being put together. */
class Check extends Boxed {
  constructor(
    readonly typeName: string,
    readonly question: AccessQuestion,
    readonly answer: (question: AccessQuestion) => AccessAnswer,
  ) {
    super();
  }

  with(type: Type, more: Partial<AccessQuestion>): Check {
    return new Check(type.name, { ...this.question, ...more }, this.answer);
  }

  equals(): boolean {
    return fail('authorization checks cannot be compared');
  }
}

class Decision extends Boxed {
  readonly typeName: string = DECISION.name;

  constructor(readonly answer: AccessAnswer) {
    super();
  }

  equals(other: Value): boolean {
    return other instanceof Decision && other.answer === this.answer;
  }
}

/** Evaluation cannot wait, so an answer that takes time ends it, and is remembered for the next try. */
function remembering(ask: Ask): Check['answer'] {
  const answers = new Map<string, AccessAnswer>();
  return (question) => {
    const key = JSON.stringify(question);
    const answer = answers.get(key) ?? ask(question);
    if (answer instanceof Promise) throw new Pending(answer.then((settled) => answers.set(key, settled)));
    answers.set(key, answer);
    return answer;
  };
}

/** The values of `authorizer` and `authorizer.requestResource`, for one request. */
export function authorizerBindings(request: AccessQuestion, ask: Ask): Record<string, Boxed> {
  const authorizer = new Check(AUTHORIZER.name, { user: request.user }, remembering(ask));
  return { authorizer, 'authorizer.requestResource': authorizer.with(RESOURCE_CHECK, request) };
}

function asServiceAccount(check: Check, namespace: string, name: string): Check {
  if (!isDnsLabel(namespace) || !isDnsSubdomain(name)) fail("the service account's namespace or name is not valid");
  const groups = ['system:serviceaccounts', `system:serviceaccounts:${namespace}`];
  return check.with(AUTHORIZER, { user: { name: `system:serviceaccount:${namespace}:${name}`, groups } });
}

const filled = (text: string, what: string): string => (text.trim() === '' ? fail(`the ${what} may not be empty`) : text);
const decide = ({ answer, question }: Check, verb: string): Decision => new Decision(answer({ ...question, verb }));
const selectorCost = (_check: number, size: number): number => 10 + scan(size) + Math.ceil(size / 2) * 50;

export const authorizer: Overload[] = [
  method('serviceAccount', [AUTHORIZER, STRING, STRING], AUTHORIZER, asServiceAccount),
  method('path', [AUTHORIZER, STRING], PATH_CHECK, (check, path) => check.with(PATH_CHECK, { path: filled(path, 'path') })),
  method('group', [AUTHORIZER, STRING], GROUP_CHECK, (check, group) => check.with(GROUP_CHECK, { group })),
  method('resource', [GROUP_CHECK, STRING], RESOURCE_CHECK, (check, name) =>
    check.with(RESOURCE_CHECK, { resource: filled(name, 'resource') }),
  ),
  ...['subresource', 'namespace', 'name'].map((part) =>
    method(part, [RESOURCE_CHECK, STRING], RESOURCE_CHECK, (check, text) => check.with(RESOURCE_CHECK, { [part]: text })),
  ),
  ...['fieldSelector', 'labelSelector'].map((part) =>
    method(part, [RESOURCE_CHECK, STRING], RESOURCE_CHECK, (check, text) => check.with(RESOURCE_CHECK, { [part]: text }), {
      since: 31,
      cost: selectorCost,
    }),
  ),
  ...[PATH_CHECK, RESOURCE_CHECK].map((type) => method('check', [type, STRING], DECISION, decide, { cost: () => CHECK_COST })),
  method('allowed', [DECISION], BOOL, ({ answer }) => answer.isAllowed),
  method('reason', [DECISION], STRING, ({ answer }) => answer.reason),
  method('errored', [DECISION], BOOL, ({ answer }) => answer.error !== undefined),
  method('error', [DECISION], STRING, ({ answer }) => answer.error ?? ''),
];
