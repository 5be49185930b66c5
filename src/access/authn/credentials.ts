// What every way of authenticating has in common.
import type { Caller, User } from '../../base/caller.ts';
import type { MaybePromise } from '../../model/object.ts';

/** A credential that was recognized and refused. The message is logged, so it never quotes the credential. */
export class CredentialError extends Error {}

/** Gives nothing for a credential that is not of its sort, and throws for one that is but cannot be accepted. */
export type Authenticator<Input, Result> = (input: Input) => MaybePromise<Result | undefined>;

export interface TokenQuestion {
  readonly token: string;
  /** The token must be meant for one of these. */
  readonly audiences: readonly string[];
  readonly caller: Caller;
}

export interface TokenHolder {
  readonly user: User;
  /** Those of the wanted audiences for which the token is meant. */
  readonly audiences: readonly string[];
}

export type TokenAuthenticator = Authenticator<TokenQuestion, TokenHolder>;

/** The wanted audiences that a token has. Throws when there is none, unless none was wanted. */
export function sharedAudiences(wanted: readonly string[], own: readonly string[]): readonly string[] {
  if (wanted === own) return own;
  const shared = wanted.filter((audience) => own.includes(audience));
  if (shared.length > 0 || wanted.length === 0) return shared;
  throw new CredentialError(
    `token audiences ${JSON.stringify(own)} is invalid for the target audiences ${JSON.stringify(wanted)}`,
  );
}

/** Tries each in turn until one accepts. If none does, the first refusal is thrown. */
export function firstOf<Input, Result>(authenticators: readonly Authenticator<Input, Result>[]): Authenticator<Input, Result> {
  function tryFrom(first: number, input: Input, earlier?: unknown): MaybePromise<Result | undefined> {
    let refusal = earlier;
    for (let index = first; index < authenticators.length; index++) {
      try {
        const answer = authenticators[index]?.(input);
        if (answer instanceof Promise) return resume(answer, index + 1, input, refusal);
        if (answer) return answer;
      } catch (error) {
        refusal ??= error;
      }
    }
    if (refusal) throw refusal;
    return undefined;
  }

  function resume(
    answer: Promise<Result | undefined>,
    next: number,
    input: Input,
    refusal: unknown,
  ): Promise<Result | undefined> {
    return answer.then(
      (result) => result ?? tryFrom(next, input, refusal),
      (error) => tryFrom(next, input, refusal ?? error),
    );
  }

  return (input) => tryFrom(0, input);
}
