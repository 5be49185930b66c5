// The authenticators, token binding and audiences, and impersonation.
import type { Guarded } from './guard.ts';

const GENERAL = ['access/authentication'];
const ACCOUNTS = ['access/service-accounts'];
const OIDC = ['access/oidc'];

export const AUTHENTICATION: readonly Guarded[] = [
  {
    file: 'access/authn/certificates.ts',
    tests: [...GENERAL, 'access/certificates'],
    guards: [
      ['TLS has verified the chain', 'socket.authorized ? chainTo(roots, peer) : undefined', 'chainTo(roots, peer)'],
      [
        'the chain ends at these authorities',
        'roots.some((root) => root.raw.equals(link.raw) || isSignedBy(certificate, root))',
        'true',
      ],
      ['each link is signed by the next', 'below && !isSignedBy(below, certificate)', 'false'],
      ['a signature counts, not a name', '&& certificate.verify(issuer.publicKey)', ''],
      ['a chain is short', '&& chain.length < MAX_CHAIN_LENGTH', '&& chain.length < 100'],
      ['a certificate has a name', 'if (!name)', 'if (false)'],
      ['a certificate has one UID', "uid.length > 1 || uid[0] === ''", 'false'],
      ['expiry is checked on each request', 'core.clock.now() > finding.expiresAt', 'false'],
      ["an intermediate's expiry counts", 'Math.min(...chain.map(', 'Math.max(...chain.map('],
      ['a removed authority stops counting', 'finding?.roots !== roots', '!finding'],
    ],
  },
  {
    file: 'access/authn/front-proxy.ts',
    tests: GENERAL,
    guards: [
      ['headers need a certificate', 'verify(exchange.socket)', "{ name: 'proxy' }"],
      ["a proxy's name is allowed", '!allowedNames.includes(proxy.name)', 'false'],
    ],
  },
  {
    file: 'access/authn/index.ts',
    tests: [...GENERAL, ...OIDC, 'http/strangers'],
    guards: [
      ['anonymous access can be off', '!user && !allowsAnonymous(exchange.path)', 'false'],
      ['a wrong credential is not anonymous', 'dismiss(exchange); throw unauthorized();', 'accept(exchange, undefined);'],
      ['an anonymous caller is told to go', '!user || isStranger(user)', 'user && isStranger(user)'],
      ['an unauthenticated group is told to go', '!user || isStranger(user)', '!user'],
    ],
  },
  {
    file: 'access/authn/bearer.ts',
    tests: GENERAL,
    guards: [
      ['the scheme is Bearer', 'header.slice(0, SCHEME.length).toLowerCase() !== SCHEME', 'false'],
      ['each request shows its own token', 'latest?.header === header', 'latest'],
      ['a WebSocket has one token', 'more.length > 0 ||', ''],
      ['a WebSocket has another protocol', '|| others.length === 0', ''],
    ],
  },
  {
    file: 'access/authn/token-file.ts',
    tests: GENERAL,
    guards: [['a fixed token is for this server', "sharedAudiences(audiences, core.flags['api-audiences'])", 'audiences']],
  },
  {
    file: 'access/authn/bootstrap-tokens.ts',
    tests: GENERAL,
    guards: [
      ['the password is right', "!holdsToken(secret, 'token-secret', password)", 'false'],
      ['the Secret is not being deleted', 'if (secret.metadata.deletionTimestamp)', 'if (false)'],
      ['the Secret has its type', "secret.type !== 'bootstrap.kubernetes.io/token'", 'false'],
      ['the id is the same', "secretText(secret, 'token-id') !== id", 'false'],
      ['it has not expired', '(parseTime(expiration) ?? 0) < now', 'false'],
      ['an unreadable expiry has passed', 'parseTime(expiration) ?? 0', 'parseTime(expiration) ?? Infinity'],
      ['it is for authentication', "secretText(secret, 'usage-bootstrap-authentication') !== 'true'", 'false'],
      ['its groups are for bootstrappers', 'GROUP.test(group)', 'true'],
      ['it is for this server', "sharedAudiences(audiences, core.flags['api-audiences'])", 'audiences'],
    ],
  },
  {
    file: 'access/authn/jwt.ts',
    tests: [...ACCOUNTS, ...OIDC],
    guards: [
      ['the named key is the one that is tried', '!kid || id === kid', 'true'],
      ['only the named algorithms count', '{ algorithms: [...algorithms] }', '{}'],
      ['a time is a number', 'mayBeQuoted && typeof', 'typeof'],
    ],
  },
  {
    file: 'access/authn/service-accounts/authenticator.ts',
    tests: ACCOUNTS,
    guards: [
      ['the issuer is ours', 'issuers.some((issuer) => issuer === claims.iss)', 'true'],
      ['the signature is ours', 'await isSignedByOneOf(token, verifying)', 'true'],
      ['the audience is wanted', 'sharedAudiences(audiences, verified.audiences)', 'audiences'],
      ['a known token is judged again', 'if (verified) return holderOf(verified, question);', 'if (verified) return verified;'],
    ],
  },
  {
    file: 'access/authn/service-accounts/bound-token.ts',
    tests: ACCOUNTS,
    guards: [
      ['it has begun', 'now < startsAt', 'false'],
      ['it has not expired', 'now > endsAt', 'false'],
      ['its account exists', "{ ...serviceaccount, id: 'serviceaccounts', namespace },", ''],
      ['its Secret exists', '...(secret ?', '...(false ?'],
      ['its pod exists', '...(pod ?', '...(false ?'],
      ['its node exists', 'node && !pod', 'false'],
      ['its owner is the same one', '|| life.uid !== uid', ''],
      ["its owner's deletion is not overdue", '|| now > life.endsAt', ''],
    ],
  },
  {
    file: 'access/authn/service-accounts/legacy-token.ts',
    tests: ACCOUNTS,
    guards: [
      ['its subject is its account', 'claims.sub !== name', 'false'],
      ['its Secret is not being deleted', '|| secret.metadata.deletionTimestamp', ''],
      ['its Secret holds it', "|| !holdsToken(secret, 'token', token)", ''],
      ['its account is the same one', 'account?.metadata.uid !== uid', '!account'],
      ['its account is not being deleted', '|| account.metadata.deletionTimestamp', ''],
      ['it is not marked invalid', 'secret.metadata.labels?.[INVALID_SINCE]', 'false'],
    ],
  },
  {
    file: 'access/authn/service-accounts/keys.ts',
    tests: ACCOUNTS,
    guards: [['a key is strong', '&& modulusLength >= 2048', '']],
  },
  {
    file: 'access/kinds/authentication/token-request.ts',
    tests: ACCOUNTS,
    guards: [
      ['the pod runs as the account', 'object.spec.serviceAccountName !== operation.name', 'false'],
      ['the bound object is the same one', 'uid && uid !== object.metadata.uid', 'false'],
      ['the account is the same one', 'metadata.uid && metadata.uid !== uid', 'false'],
      ['the body names the account', 'metadata.name && metadata.name !== name', 'false'],
      ['a life is not endless', '|| asked > LONGEST_SECONDS', ''],
      ['a life is cut to the flag', 'Math.min(Number(asked), longest)', 'Number(asked)'],
      ["only a pod's token is stretched", 'binding.pod !== undefined', 'true'],
      [
        'only a token for this server is stretched',
        "audiences.every((audience) => flags['api-audiences'].includes(audience))",
        'true',
      ],
    ],
  },
  {
    file: 'access/authn/oidc/issuer.ts',
    tests: OIDC,
    guards: [
      ['the audience is ours', 'audiences.includes(audience)', 'true'],
      ['it has not expired', 'expiresAt < now', 'false'],
      ['it has an expiry', "'exp', { mayBeQuoted: true }) ?? 0", "'exp', { mayBeQuoted: true }) ?? Infinity"],
      ['it has begun', '> now + NOT_BEFORE_LEEWAY_MS', '> Infinity'],
      ['the issuer signed it', 'if (!isSigned)', 'if (false)'],
      ['it is not remembered past its expiry', 'Math.min(REMEMBERED_MS, expiresAt - clock.now())', 'REMEMBERED_MS'],
    ],
  },
  {
    file: 'access/authn/oidc/published-keys.ts',
    tests: OIDC,
    guards: [['discovery names the issuer', 'discovery.issuer !== url', 'false']],
  },
  {
    file: 'access/authn/oidc/mapping.ts',
    tests: OIDC,
    guards: [
      ['an address is verified', '&& claims.email_verified !== true', '&& false'],
      ['an expression looks at email_verified', 'await checkUseOfEmail(settings);', ''],
      ['a required claim has its value', "getMember(claims, claim) !== (requiredValue ?? '')", 'false'],
      ['a rule in CEL is met', 'evaluate(subject) !== true', 'false'],
      ['rules about the user apply', 'for (const check of userChecks) check(user);', ''],
      ['distributed groups are not passed over', '&& isDistributed(claims, claim)', '&& false'],
      ["extras stay out of Kubernetes' domains", '/(^|\\.)(k8s|kubernetes)\\.io$/.test(domain)', 'false'],
      ['a name gets its prefix', "username.prefix ?? ''", "''"],
      ['a group gets its prefix', "groups?.prefix ?? ''", "''"],
    ],
  },
  {
    file: 'access/authn/oidc/index.ts',
    tests: OIDC,
    guards: [
      ['an issuer is not that of service accounts', "|| core.flags['service-account-issuer'].includes(url)", ''],
      ['an ID token is for this server', "sharedAudiences(audiences, core.flags['api-audiences'])", 'audiences'],
      ['a changed issuer answers first', 'await Promise.all(untried.map(([, { keys }]) => keys.refresh()));', ''],
    ],
  },
  {
    file: 'access/authn/token-webhook.ts',
    tests: ['access/webhooks'],
    guards: [
      ['the webhook said yes', 'if (!authenticated) return undefined;', ''],
      ["the webhook's audiences count", 'audiences?.length ? audiences :', ''],
      ['its error does not quote the token', "error.replaceAll(token, '<token>')", 'error'],
    ],
  },
  {
    file: 'http/client/review-client.ts',
    tests: ['access/webhooks', 'http/outgoing'],
    guards: [
      ['an error is no answer', 'reply.status < 200 || reply.status > 299', 'false'],
      ['an answer is for its own question', '.update(body)', ".update('')"],
      ['an answer is forgotten', 'this.#settings.lifetimeMs(status)', 'Infinity'],
      ['a passing failure is asked again', '&& !isPassingFailure(answer.status)', ''],
    ],
  },
  {
    file: 'access/authn/impersonation.ts',
    tests: GENERAL,
    guards: [
      ['a user needs the right', "{ resource: 'users', name },", "{ resource: 'users', name: 'mia' },"],
      ['an account needs the right over it', "account ? { resource: 'serviceaccounts', ...account } :", ''],
      ['a group needs the right', "...groups.map((group) => ({ resource: 'groups', name: group })),", ''],
      ['an extra needs the right', '...Object.entries(extra).flatMap(', '...[].flatMap('],
      ['a UID needs the right', '...(uid ?', '...(false ?'],
      ['groups alone are refused', 'if (rights.length > 1) sendFilterFailure', 'if (false) sendFilterFailure'],
      [
        "the caller's own rights are gone",
        '...withImpliedGroups(granted?.user ?? wanted),',
        '...withImpliedGroups(wanted), groups: [...exchange.user.groups],',
      ],
      ['the anonymous user is not authenticated', 'groups: [...groups, UNAUTHENTICATED]', "groups: ['system:authenticated']"],
    ],
  },
];
