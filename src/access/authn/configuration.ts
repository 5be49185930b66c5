// The file of --authentication-config, and the --oidc flags in the same form.

import { ConfigurationError } from '../../base/errors.ts';
import { requireGate } from '../../config/features.ts';
import type { Flags } from '../../config/flags.ts';
import { readCertificates } from '../../config/pem.ts';
import { boolean, listOf, needed, record, type TypeOf, text, word } from '../../config/shape.ts';
import { readYamlFile } from '../../config/yaml-file.ts';
import type { Core } from '../../rest/core.ts';

export const CONFIGURATION_FLAG = 'authentication-config';

const prefixedClaim = record({ claim: text, prefix: text, expression: text });

const jwtIssuer = record({
  issuer: needed(
    record({
      url: needed(text),
      discoveryURL: text,
      certificateAuthority: text,
      audiences: needed(listOf(text)),
      audienceMatchPolicy: word('', 'MatchAny'),
      egressSelectorType: word('', 'controlplane', 'cluster'),
    }),
  ),
  claimValidationRules: listOf(record({ claim: text, requiredValue: text, expression: text, message: text })),
  claimMappings: needed(
    record({
      username: needed(prefixedClaim),
      groups: prefixedClaim,
      uid: record({ claim: text, expression: text }),
      extra: listOf(record({ key: needed(text), valueExpression: needed(text) })),
    }),
  ),
  userValidationRules: listOf(record({ expression: needed(text), message: text })),
});

const configuration = record({
  apiVersion: needed(word('apiserver.config.k8s.io/v1', 'apiserver.config.k8s.io/v1beta1', 'apiserver.config.k8s.io/v1alpha1')),
  kind: needed(word('AuthenticationConfiguration')),
  jwt: listOf(jwtIssuer),
  anonymous: record({ enabled: boolean, conditions: listOf(record({ path: needed(text) })) }),
});

/** As a file gives it, but with absent members left out. */
type Loose<T> = T extends readonly (infer Item)[] ? readonly Loose<Item>[] : T extends object ? LooseMembers<T> : T;
type LooseMembers<T> = { [K in keyof T as undefined extends T[K] ? K : never]?: Loose<T[K]> } & {
  [K in keyof T as undefined extends T[K] ? never : K]: Loose<T[K]>;
};

export type IssuerSettings = Loose<NonNullable<TypeOf<typeof jwtIssuer>>>;

export function readConfiguration(flags: Flags): NonNullable<TypeOf<typeof configuration>> {
  return readYamlFile(CONFIGURATION_FLAG, flags[CONFIGURATION_FLAG], configuration);
}

/** Whether a caller without credentials may go on, to be authorized as system:anonymous. Undefined if the file does not say. */
export function anonymousPolicy({ flags, features }: Core): ((path: string) => boolean) | undefined {
  const { anonymous } = readConfiguration(flags);
  if (!anonymous) return undefined;
  requireGate(features, 'AnonymousAuthConfigurableEndpoints', `--${CONFIGURATION_FLAG}: anonymous`);
  const paths = (anonymous.conditions ?? []).map(({ path }) => path);
  if (!anonymous.enabled && paths.length > 0)
    throw new ConfigurationError(`--${CONFIGURATION_FLAG}: anonymous.conditions needs anonymous.enabled`);
  if (anonymous.enabled && !flags['anonymous-auth']) {
    throw new ConfigurationError(
      `--${CONFIGURATION_FLAG}: anonymous.enabled conflicts with --anonymous-auth=false and with the AlwaysAllow mode`,
    );
  }
  return (path) => anonymous.enabled === true && (paths.length === 0 || paths.includes(path));
}

export function issuerFromFlags(flags: Flags): IssuerSettings {
  const url = flags['oidc-issuer-url'];
  const claim = flags['oidc-username-claim'];
  const prefix = flags['oidc-username-prefix'] || (claim === 'email' ? '' : `${url}#`);
  const certificateAuthority = flags['oidc-ca-file'] && readCertificates('oidc-ca-file', flags['oidc-ca-file']).join('');
  return {
    issuer: { url, audiences: [flags['oidc-client-id']], certificateAuthority },
    claimValidationRules: Object.entries(flags['oidc-required-claim']).map(([name, requiredValue]) => ({
      claim: name,
      requiredValue,
    })),
    claimMappings: {
      username: { claim, prefix: prefix === '-' ? '' : prefix },
      groups: { claim: flags['oidc-groups-claim'], prefix: flags['oidc-groups-prefix'] },
    },
  };
}
