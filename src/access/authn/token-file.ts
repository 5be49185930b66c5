// The fixed bearer tokens of --token-auth-file.
import { parse as parseCsv } from 'csv-parse/sync';
import type { User } from '../../base/caller.ts';
import { parseFile } from '../../config/files.ts';
import type { Core } from '../../rest/core.ts';
import { sharedAudiences, type TokenAuthenticator } from './credentials.ts';
import { asAuthenticated } from './users.ts';

/** Undefined for a line that is not CSV. The parser's own message would quote a token. */
function cellsOf(line: string): string[] | undefined {
  try {
    return parseCsv(line)[0];
  } catch {
    return undefined;
  }
}

function parseTokens(text: string, { log }: Core): Map<string, User> {
  const users = new Map<string, User>();
  for (const [index, line] of text.split('\n').entries()) {
    if (line.trim() === '') continue;
    const [token, name = '', uid, groups] = cellsOf(line) ?? [];
    if (uid === undefined) throw new Error(`line ${index + 1} must have the form token,user,uid or token,user,uid,"group,group"`);
    if (!token || users.has(token)) log.warn('The token file has an empty or repeated token', { line: index + 1 });
    if ([token, name, uid, ...(groups?.split(',') ?? [])].some((value) => value !== value?.trim()))
      log.warn('A value in the token file begins or ends with a space, which counts as part of it', { line: index + 1 });
    if (token) users.set(token, asAuthenticated({ name, uid, groups: groups?.split(',') ?? [] }));
  }
  return users;
}

export function tokenFile(core: Core): TokenAuthenticator {
  const users = parseFile('token-auth-file', core.flags['token-auth-file'], (text) => parseTokens(text, core));
  return ({ token, audiences }) => {
    const user = users.get(token);
    return user && { user, audiences: sharedAudiences(audiences, core.flags['api-audiences']) };
  };
}
