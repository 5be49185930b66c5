// Asks an outside service, with a SubjectAccessReview.

import { messageOf } from '../../../base/errors.ts';
import type { JsonObject } from '../../../base/json.ts';
import type { Endpoint } from '../../../config/kubeconfig.ts';
import { boolean, needed, record, text } from '../../../config/shape.ts';
import { ReviewClient } from '../../../http/client/review-client.ts';
import type { SubjectAccessReviewSpec } from '../../../model/schema/types/authorization-v1.ts';
import type { Core } from '../../../rest/core.ts';
import { tunnels } from '../../../rest/tunnels.ts';
import { userInfoOf } from '../../authn/users.ts';
import { type Attributes, type Authorizer, type Decision, noOpinion } from '../attributes.ts';

export interface WebhookSettings {
  readonly endpoint: Endpoint;
  readonly version: string;
  readonly timeoutMs: number;
  readonly allowedLifetimeMs: number;
  readonly refusedLifetimeMs: number;
  /** The verdict when the webhook cannot be asked. */
  readonly onFailure: 'deny' | 'no-opinion';
  /** Whether the webhook is to be asked at all. Throws when that cannot be told. */
  matches?(spec: SubjectAccessReviewSpec): boolean;
}

const withoutBlanks = <T extends object>(members: T): Partial<T> =>
  Object.fromEntries(Object.entries(members).filter(([, value]) => value)) as Partial<T>;

function specOf({ user, isResource, path, fieldSelector, labelSelector, ...target }: Attributes): SubjectAccessReviewSpec {
  const { username, ...identity } = userInfoOf(user);
  if (!isResource) return { nonResourceAttributes: withoutBlanks({ path, verb: target.verb }), user: username, ...identity };
  const resourceAttributes = {
    ...withoutBlanks(target),
    ...(fieldSelector?.length && { fieldSelector: { requirements: [...fieldSelector] } }),
    ...(labelSelector?.length && { labelSelector: { requirements: [...labelSelector] } }),
  };
  return { resourceAttributes, user: username, ...identity };
}

function reviewOf({ groups, ...spec }: SubjectAccessReviewSpec, version: string): object {
  return {
    kind: 'SubjectAccessReview',
    apiVersion: `authorization.k8s.io/${version}`,
    metadata: {},
    spec: { ...spec, [version === 'v1beta1' ? 'group' : 'groups']: groups },
    status: { allowed: false },
  };
}

const reviewStatus = needed(record({ allowed: boolean, denied: boolean, reason: text }, 'ignored'));

/** Throws for a malformed status, which must not pass for having no opinion. */
function decisionOf(status: JsonObject): Decision {
  const { allowed, denied, reason = '' } = reviewStatus(status, 'status');
  if (denied) return { verdict: 'deny', reason, error: allowed ? 'the webhook both allowed and denied' : undefined };
  return { verdict: allowed ? 'allow' : 'no-opinion', reason };
}

export function webhookAuthorizer(core: Core, settings: WebhookSettings): Authorizer {
  const client = new ReviewClient(settings.endpoint, core.clock, {
    timeoutMs: settings.timeoutMs,
    tunnel: core.use(tunnels).controlplane,
    lifetimeMs: ({ allowed }) => (allowed === true ? settings.allowedLifetimeMs : settings.refusedLifetimeMs),
  });
  core.onStop(() => client.close());

  return {
    async authorize(access) {
      try {
        const spec = specOf(access);
        return settings.matches?.(spec) === false
          ? noOpinion()
          : decisionOf(await client.review(reviewOf(spec, settings.version)));
      } catch (error) {
        core.log.error('The authorization webhook could not be asked', { err: messageOf(error) });
        return {
          verdict: settings.onFailure,
          reason: '',
          error: `the authorization webhook could not be asked: ${messageOf(error)}`,
        };
      }
    },
    rulesFor: () => ({ rules: [], isIncomplete: true, error: 'what an authorization webhook allows cannot be listed' }),
  };
}
