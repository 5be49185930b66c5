// The opt-in plugins, ABAC, tunnels, KMS, the external signer and tracing.
import type { Guarded } from './guard.ts';

const plugin = (name: string, ...guards: Guarded['guards']): Guarded => ({
  file: `features/admission/plugins/${name}.ts`,
  tests: ['features/admission/opt-in'],
  guards,
});

export const DISTRIBUTIONS: readonly Guarded[] = [
  plugin('deny-service-external-ips', ['no new external address', 'added !== undefined', 'false']),
  plugin('anti-affinity-topology', ['anti-affinity is by host', 'if (wider)', 'if (false)']),
  plugin('event-rate-limit', ['Events are limited', 'reached.length > 0', 'false']),
  plugin(
    'pod-node-selector',
    ['a selector agrees with its namespace', 'if (clash)', 'if (false)'],
    ['a selector is listed', 'beyond && allowed.size > 0', 'false'],
  ),
  plugin(
    'pod-toleration-restriction',
    ['a toleration is listed', 'if (!beyond)', 'if (true)'],
    ['tolerations are few', 'all.length > MAX_TOLERATIONS', 'false'],
  ),
  plugin(
    'image-policy-webhook',
    ['a denied image is refused', 'if (why)', 'if (false)'],
    ['a failure refuses', '!settings?.defaultAllow', 'false'],
  ),
  {
    file: 'access/authz/abac.ts',
    tests: ['access/abac'],
    guards: [
      ['a policy has a subject', 'Boolean(user || group) &&', ''],
      ['readonly only reads', 'policy.readonly && !READING.includes(access.verb)', 'false'],
      ['a spec needs its version', 'isObject(line) && line.spec !== undefined', 'false'],
    ],
  },
  {
    file: 'storage/encryption/kms.ts',
    tests: ['storage/kms'],
    guards: [
      ['a seed expires', 'this.#clock.now() + SEED_LIFETIME_MS', 'Infinity'],
      ['a seed is under the named key', 'reply.text(2) !== keyId', 'false'],
    ],
  },
  {
    file: 'access/authn/oidc/issuer.ts',
    tests: ['access/oidc'],
    guards: [
      ['distributed groups are signed', '!(await providerKeys.haveSigned(token))', 'false'],
      ['distributed groups are for this audience', 'checkStandardClaims(fetched, audiences, clock.now());', ''],
    ],
  },
  {
    file: 'features/observe/tracing.ts',
    tests: ['features/observe/tracing'],
    guards: [['only the trusted continue a trace', 'MAY_CONTINUE_TRACES.includes(group)', 'true']],
  },
];
