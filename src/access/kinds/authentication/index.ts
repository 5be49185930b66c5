// The reviews that say who someone is. They are answered, never stored.
import { badRequest, messageOf } from '../../../base/errors.ts';
import { formatTime } from '../../../model/codec/time.ts';
import type { SelfSubjectReview, TokenReview, TokenReviewStatus } from '../../../model/schema/types/authentication-v1.ts';
import { beta, defineKind, type Kind, type Operation, stable } from '../../../rest/kind.ts';
import { tokenAuthenticator } from '../../authn/tokens.ts';
import { userInfoOf } from '../../authn/users.ts';

const apiVersion = 'authentication.k8s.io/v1';

async function review(
  { spec: { token, audiences }, status: sent }: TokenReview,
  { core, caller }: Operation,
): Promise<TokenReviewStatus> {
  if (!token) throw badRequest('token is required for TokenReview in authentication');
  const checkToken = await core.use(tokenAuthenticator);
  try {
    const holder = await checkToken?.({ token, audiences: audiences?.length ? audiences : core.flags['api-audiences'], caller });
    if (!holder) return { ...sent, authenticated: undefined };
    return {
      error: sent.error,
      authenticated: true,
      user: userInfoOf(holder.user),
      ...(holder.audiences.length > 0 && { audiences: [...holder.audiences] }),
    };
  } catch (error) {
    return { ...sent, authenticated: undefined, error: messageOf(error) };
  }
}

const tokenReview = defineKind<TokenReview>({
  apiVersion,
  kind: 'TokenReview',
  resource: 'tokenreviews',
  isNamespaced: false,
  answer: async (asked, operation) => ({ ...asked, status: await review(asked, operation) }),
});

const selfSubjectReview = defineKind<SelfSubjectReview>({
  apiVersion,
  kind: 'SelfSubjectReview',
  resource: 'selfsubjectreviews',
  isNamespaced: false,
  versions: [stable(28, 28), beta('v1beta1', 27)],
  answer: (_asked, { core, caller }) => ({
    metadata: { creationTimestamp: formatTime(core.clock.now()) },
    status: { userInfo: userInfoOf(caller.user) },
  }),
});

export const authenticationKinds: Kind[] = [selfSubjectReview, tokenReview];
