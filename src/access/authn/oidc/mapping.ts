// Turns the claims of a verified ID token into a user, by an issuer's rules.
import type { User } from '../../../base/caller.ts';
import { getMember, isObject, type JsonObject } from '../../../base/json.ts';
import type { IssuerSettings } from '../configuration.ts';
import { CredentialError } from '../credentials.ts';
import { stringsIn } from '../jwt.ts';
import { asAuthenticated, CREDENTIAL_ID } from '../users.ts';
import type { Expression } from './expressions.ts';

type Mappings = IssuerSettings['claimMappings'];
type Source = Mappings['username'];
type Check = (subject: JsonObject) => void;

/** CEL is loaded only for a file that uses it. */
async function compile(source: string, variable: 'claims' | 'user', wanted?: 'bool'): Promise<Expression> {
  return (await import('./expressions.ts')).compileExpression(source, variable, wanted);
}

async function condition(expression: string, variable: 'claims' | 'user', message = expression): Promise<Check> {
  const { evaluate } = await compile(expression, variable, 'bool');
  return (subject) => {
    if (evaluate(subject) !== true) throw new CredentialError(`oidc: a rule about the ${variable} is not met: ${message}`);
  };
}

async function claimCheck({
  claim,
  requiredValue,
  expression,
  message,
}: NonNullable<IssuerSettings['claimValidationRules']>[number]): Promise<Check> {
  if (expression && !claim && !requiredValue) return condition(expression, 'claims', message);
  if (!claim || expression || message)
    throw new Error('a claim validation rule takes claim and requiredValue, or expression and message');
  return (claims) => {
    if (getMember(claims, claim) !== (requiredValue ?? ''))
      throw new CredentialError(`oidc: the claim ${claim} lacks its required value`);
  };
}

/** Where the token says that a claim is to be fetched. Null when it names a source that it does not describe. */
export function sourceOf(
  { _claim_names: names, _claim_sources: sources }: JsonObject,
  claim: string,
): JsonObject | null | undefined {
  const name = isObject(names) && getMember(names, claim);
  if (!name) return undefined;
  const source = isObject(sources) && getMember(sources, String(name));
  return isObject(source) ? source : null;
}

/** To go on without such a claim could evade a rule about groups. */
function isDistributed(claims: JsonObject, claim: string): boolean {
  const source = sourceOf(claims, claim);
  return source === null || Boolean(source?.endpoint);
}

async function reader(what: string, { claim, prefix, expression }: Source = {}): Promise<(claims: JsonObject) => unknown> {
  if (expression && (claim || prefix !== undefined))
    throw new Error(`claimMappings.${what} takes claim and prefix, or expression`);
  if (expression) return (await compile(expression, 'claims')).evaluate;
  if (claim && prefix === undefined && what !== 'uid')
    throw new Error(`claimMappings.${what}.prefix is required with claim; "" adds none`);
  return (claims) => {
    if (!claim) return undefined;
    const value = getMember(claims, claim);
    if (value === undefined && isDistributed(claims, claim)) {
      throw new CredentialError(`oidc: the claim ${claim} is a distributed claim that cannot be had`);
    }
    return value;
  };
}

async function extraReader(mappings: NonNullable<Mappings['extra']>): Promise<(claims: JsonObject) => Record<string, string[]>> {
  const readers = new Map<string, Expression>();
  for (const { key, valueExpression } of mappings) {
    const domain = /^([a-z0-9.-]+)\/[^A-Z\s]+$/.exec(key)?.[1];
    if (!domain || /(^|\.)(k8s|kubernetes)\.io$/.test(domain) || readers.has(key)) {
      throw new Error(
        `the extra key ${JSON.stringify(key)} must be unique, in lower case, and a path under a domain of your own`,
      );
    }
    readers.set(key, await compile(valueExpression, 'claims'));
  }
  return (claims) => {
    const extras = [...readers].map(
      ([key, { evaluate }]) => [key, stringsIn(evaluate(claims), `the extra ${key}`).filter(Boolean)] as const,
    );
    if (typeof claims.jti === 'string' && claims.jti) extras.push([CREDENTIAL_ID, [`JTI=${claims.jti}`]]);
    return Object.fromEntries(extras.filter(([, values]) => values.length > 0));
  };
}

/** Anyone can claim an address, so a name that is made from one must look at whether it was verified. */
async function checkUseOfEmail({
  claimMappings: { username, extra = [] },
  claimValidationRules = [],
}: IssuerSettings): Promise<void> {
  if (!username.expression || !(await compile(username.expression, 'claims')).reads('email')) return;
  for (const source of [
    username.expression,
    ...extra.map((one) => one.valueExpression),
    ...claimValidationRules.map((one) => one.expression),
  ]) {
    if (source && (await compile(source, 'claims')).reads('email_verified')) return;
  }
  throw new Error('a user name from claims.email needs an expression that checks claims.email_verified');
}

function textIn(value: unknown, what: string, mayBeEmpty = false): string {
  if (typeof value !== 'string' || (value === '' && !mayBeEmpty)) throw new CredentialError(`oidc: the token gives no ${what}`);
  return value;
}

export async function compileMapping(settings: IssuerSettings): Promise<(claims: JsonObject) => User> {
  const { claimValidationRules = [], userValidationRules = [] } = settings;
  const { username, groups, uid, extra = [] } = settings.claimMappings;
  if (!username.claim && !username.expression) throw new Error('claimMappings.username needs a claim or an expression');
  await checkUseOfEmail(settings);
  const [nameIn, groupsIn, uidIn] = await Promise.all([
    reader('username', username),
    reader('groups', groups),
    reader('uid', uid),
  ]);
  const extraIn = await extraReader(extra);
  const claimChecks = await Promise.all(claimValidationRules.map(claimCheck));
  const userChecks = await Promise.all(
    userValidationRules.map(({ expression, message }) => condition(expression, 'user', message)),
  );

  return (claims) => {
    if (username.claim === 'email' && claims.email_verified !== undefined && claims.email_verified !== true) {
      throw new CredentialError('oidc: the email address is not verified');
    }
    for (const check of claimChecks) check(claims);
    const user = {
      username: `${username.prefix ?? ''}${textIn(nameIn(claims), 'user name')}`,
      uid: uid?.claim || uid?.expression ? textIn(uidIn(claims), 'uid', true) : '',
      groups: stringsIn(groupsIn(claims), 'the groups')
        .filter((group) => group || groups?.claim)
        .map((group) => `${groups?.prefix ?? ''}${group}`),
      extra: extraIn(claims),
    };
    for (const check of userChecks) check(user);
    return asAuthenticated({ name: user.username, uid: user.uid, groups: user.groups, extra: user.extra });
  };
}
