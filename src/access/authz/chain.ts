import type { User } from '../../base/caller.ts';
import type { MaybePromise } from '../../model/object.ts';
import { isMaster } from '../authn/users.ts';
import { type Attributes, type Authorizer, allowed, type Decision, type HeldRules, noOpinion } from './attributes.ts';

const joined = (parts: readonly (string | undefined)[]): string => parts.filter(Boolean).join('; ');

function combine(earlier: Decision, latest: Decision): Decision {
  if (latest.verdict !== 'no-opinion' || !(earlier.reason || earlier.error)) return latest;
  return { ...noOpinion(joined([earlier.reason, latest.reason])), error: joined([earlier.error, latest.error]) || undefined };
}

function askInTurn(
  authorizers: readonly Authorizer[],
  access: Attributes,
  first: number,
  soFar: Decision,
): MaybePromise<Decision> {
  const authorizer = authorizers[first];
  if (!authorizer || soFar.verdict !== 'no-opinion') return soFar;
  const answer = authorizer.authorize(access);
  if (answer instanceof Promise)
    return answer.then((decision) => askInTurn(authorizers, access, first + 1, combine(soFar, decision)));
  return askInTurn(authorizers, access, first + 1, combine(soFar, answer));
}

/** Asks its authorizers in turn, until one allows or denies. Members of system:masters may do anything. */
export class AuthorizerChain implements Authorizer {
  authorizers: readonly Authorizer[] = [];

  authorize(access: Attributes): MaybePromise<Decision> {
    return isMaster(access.user) ? allowed() : askInTurn(this.authorizers, access, 0, noOpinion());
  }

  rulesFor(user: User, namespace: string): HeldRules {
    const answers = this.authorizers.map((authorizer) => authorizer.rulesFor(user, namespace));
    return {
      rules: answers.flatMap(({ rules }) => rules),
      isIncomplete: answers.some(({ isIncomplete }) => isIncomplete),
      error: joined(answers.map(({ error }) => error)),
    };
  }
}
