// The authorizers that the file of --authorization-config lists.

import { parseDuration } from '../../base/go-duration.ts';
import { requireGate } from '../../config/features.ts';
import { fileError, watchFiles } from '../../config/files.ts';
import { readKubeconfig } from '../../config/kubeconfig.ts';
import { boolean, listOf, needed, record, type Shape, type TypeOf, text, word } from '../../config/shape.ts';
import { readYamlFile } from '../../config/yaml-file.ts';
import { isDnsSubdomain } from '../../model/validation/names.ts';
import type { Core } from '../../rest/core.ts';
import type { Authorizer } from './attributes.ts';
import type { AuthorizerChain } from './chain.ts';
import { LOCAL_MODES } from './modes.ts';
import { type WebhookSettings, webhookAuthorizer } from './webhook/authorizer.ts';

const FLAG = 'authorization-config';
const MAX_TIMEOUT_MS = 30_000;
const MAX_CONDITIONS = 64;

const duration: Shape<number | undefined> = (value, path) => {
  const given = text(value, path);
  if (given === undefined) return undefined;
  const milliseconds = parseDuration(given);
  if (milliseconds === undefined || milliseconds < 0) throw new Error(`${path} must be a duration, such as 30s`);
  return milliseconds;
};

const webhook = record({
  timeout: needed(duration),
  authorizedTTL: duration,
  unauthorizedTTL: duration,
  cacheAuthorizedRequests: boolean,
  cacheUnauthorizedRequests: boolean,
  subjectAccessReviewVersion: needed(word('v1', 'v1beta1')),
  matchConditionSubjectAccessReviewVersion: word('v1'),
  failurePolicy: needed(word('NoOpinion', 'Deny')),
  connectionInfo: needed(record({ type: needed(word('KubeConfigFile')), kubeConfigFile: needed(text) })),
  matchConditions: listOf(record({ expression: needed(text) })),
});

const entry = record({ type: needed(word('Node', 'RBAC', 'Webhook', 'AlwaysAllow', 'AlwaysDeny')), name: needed(text), webhook });

const configuration = record({
  apiVersion: needed(word('apiserver.config.k8s.io/v1', 'apiserver.config.k8s.io/v1beta1', 'apiserver.config.k8s.io/v1alpha1')),
  kind: needed(word('AuthorizationConfiguration')),
  authorizers: needed(listOf(entry)),
});

type Entry = NonNullable<TypeOf<typeof entry>>;

async function settingsOf(given: NonNullable<Entry['webhook']>): Promise<WebhookSettings> {
  const conditions = (given.matchConditions ?? []).map(({ expression }) => expression);
  if (given.timeout === 0 || given.timeout > MAX_TIMEOUT_MS)
    throw new Error("a webhook's timeout must be more than 0s and at most 30s");
  if (conditions.length > MAX_CONDITIONS) throw new Error(`a webhook may have at most ${MAX_CONDITIONS} match conditions`);
  return {
    endpoint: readKubeconfig(FLAG, given.connectionInfo.kubeConfigFile),
    version: given.subjectAccessReviewVersion,
    timeoutMs: given.timeout,
    allowedLifetimeMs: given.cacheAuthorizedRequests === false ? 0 : given.authorizedTTL || 5 * 60_000,
    refusedLifetimeMs: given.cacheUnauthorizedRequests === false ? 0 : given.unauthorizedTTL || 30_000,
    onFailure: given.failurePolicy === 'Deny' ? 'deny' : 'no-opinion',
    matches:
      conditions.length > 0 ? (await import('./webhook/match-conditions.ts')).compileMatchConditions(conditions) : undefined,
  };
}

async function authorizerOf(core: Core, { type, name, webhook: given }: Entry): Promise<Authorizer> {
  const local = LOCAL_MODES.get(type);
  if (!isDnsSubdomain(name)) throw new Error(`the name ${JSON.stringify(name)} must be a lowercase DNS subdomain`);
  if (local && !given) return core.use(local);
  if (!local && given) return webhookAuthorizer(core, await settingsOf(given));
  throw new Error(`${name}: webhook must be given for the type Webhook, and for no other`);
}

const localTypes = (entries: readonly Entry[]): string[] =>
  entries
    .map(({ type }) => type)
    .filter((type) => type !== 'Webhook')
    .sort();
const hasRepeats = (words: readonly string[]): boolean => new Set(words).size < words.length;

/** Sets the chain's authorizers, now and whenever the file changes. */
export async function followConfiguration(core: Core, chain: AuthorizerChain): Promise<void> {
  requireGate(core.features, 'StructuredAuthorizationConfiguration', `--${FLAG}`);
  const path = core.flags[FLAG];
  let typesAtStart: string | undefined;

  async function build(entries: readonly Entry[]): Promise<Authorizer[]> {
    const types = localTypes(entries);
    if (entries.length === 0) throw new Error('it must list at least one authorizer');
    if (hasRepeats(types) || hasRepeats(entries.map(({ name }) => name)))
      throw new Error('a name may be used only once, and so may any type but Webhook');
    typesAtStart ??= types.join();
    if (types.join() !== typesAtStart) throw new Error('only webhooks can be added or removed without a restart');
    return Promise.all(entries.map((one) => authorizerOf(core, one)));
  }

  async function load(): Promise<void> {
    const { authorizers } = readYamlFile(FLAG, path, configuration);
    chain.authorizers = await build(authorizers).catch((error) => Promise.reject(fileError(FLAG, path, error)));
  }

  await load();
  core.onStop(watchFiles([path], core, load));
}
