// The kubeconfig files that say where a webhook is, and how to sign in to it.
import { dirname, resolve } from 'node:path';
import { createSecureContext } from 'node:tls';
import { fileError, readTextFile } from './files.ts';
import type { KeyPair } from './pki/certificates.ts';
import { parseProxyUrl } from './proxy-environment.ts';
import { anything, boolean, listOf, needed, record, type TypeOf, text } from './shape.ts';
import type { Trust } from './trust.ts';
import { readYamlFile } from './yaml-file.ts';

/** How to sign in. Both are read from their files each time, as they may be rotated. */
export interface Credentials {
  /** The Authorization header. */
  authorization?(): string | undefined;
  /** The client certificate: the same object until it changes. */
  identity?(): KeyPair | undefined;
}

export interface Endpoint extends Credentials, Trust {
  readonly url: URL;
  readonly serverName?: string;
  readonly proxy?: URL;
}

const cluster = record(
  {
    server: needed(text),
    'certificate-authority': text,
    'certificate-authority-data': text,
    'tls-server-name': text,
    'insecure-skip-tls-verify': boolean,
    'proxy-url': text,
  },
  'ignored',
);
const user = record(
  {
    'client-certificate': text,
    'client-certificate-data': text,
    'client-key': text,
    'client-key-data': text,
    token: text,
    tokenFile: text,
    username: text,
    password: text,
    exec: anything,
    'auth-provider': anything,
    as: anything,
  },
  'ignored',
);
const kubeconfig = record(
  {
    'current-context': text,
    contexts: listOf(record({ name: text, context: record({ cluster: text, user: text, namespace: text }, 'ignored') })),
    clusters: listOf(record({ name: text, cluster })),
    users: listOf(record({ name: text, user })),
  },
  'ignored',
);

type Kubeconfig = NonNullable<TypeOf<typeof kubeconfig>>;
type User = Partial<NonNullable<TypeOf<typeof user>>>;

function named<T extends { name?: string }>(items: readonly T[] | undefined, wanted = ''): T | undefined {
  return items?.find(({ name = '' }) => name === wanted);
}

type Read = (path: string) => string;

function authorizationOf({ token, tokenFile, username, password = '' }: User, read: Read): string | undefined {
  if (tokenFile) return `Bearer ${read(tokenFile).trim()}`;
  if (token) return `Bearer ${token}`;
  return username ? `Basic ${Buffer.from(`${username}:${password}`).toString('base64')}` : undefined;
}

function pemOf(read: Read, data?: string, path?: string): string | undefined {
  return data ? Buffer.from(data, 'base64').toString() : path && read(path);
}

function identityOf(user: User, read: Read): Credentials['identity'] {
  let pair: KeyPair | undefined;
  function reload(): void {
    const cert = pemOf(read, user['client-certificate-data'], user['client-certificate']);
    const key = pemOf(read, user['client-key-data'], user['client-key']);
    if (!cert || (cert === pair?.cert && key === pair.key)) return;
    if (!key) throw new Error('its client certificate has no key');
    createSecureContext({ cert, key });
    pair = { cert, key };
  }
  reload();
  return () => {
    try {
      reload();
    } catch {
      // The two files are not replaced in one step. Until they fit each other, the last good pair serves.
    }
    return pair;
  };
}

function credentialsOf(user: User, read: Read): Credentials {
  if (user.exec || user['auth-provider'] || user.as) throw new Error('exec, auth-provider and as are not supported');
  const authorization = (): string | undefined => authorizationOf(user, read);
  authorization(); // A missing token file stops the start, not the first call.
  return { authorization, identity: identityOf(user, read) };
}

function endpointOf(config: Kubeconfig, read: Read): Endpoint {
  const context = named(config.contexts, config['current-context'])?.context;
  const cluster = named(config.clusters, context?.cluster)?.cluster;
  if (!cluster) throw new Error('its current-context leads to no cluster');
  if (!/^https?:\/\//.test(cluster.server) || !URL.canParse(cluster.server))
    throw new Error('its server must be an http or https URL');
  return {
    ...credentialsOf(named(config.users, context?.user)?.user ?? {}, read),
    url: new URL(cluster.server),
    ca: pemOf(read, cluster['certificate-authority-data'], cluster['certificate-authority']),
    skipsVerification: cluster['insecure-skip-tls-verify'],
    serverName: cluster['tls-server-name'] || undefined,
    proxy: cluster['proxy-url'] ? parseProxyUrl(cluster['proxy-url'], 'its proxy-url') : undefined,
  };
}

/** Paths in the file are relative to it. */
function fromKubeconfig<T>(flag: string, path: string, pick: (config: Kubeconfig, read: Read) => T): T {
  const config = readYamlFile(flag, path, kubeconfig);
  try {
    return pick(config, (named) => readTextFile(flag, resolve(dirname(path), named)));
  } catch (error) {
    throw fileError(flag, path, error);
  }
}

/** The cluster and user of the current context. */
export const readKubeconfig = (flag: string, path: string): Endpoint => fromKubeconfig(flag, path, endpointOf);

/** A file's entries, with the paths in them made absolute. */
function readLocated(flag: string, path: string): Kubeconfig {
  const config = readYamlFile(flag, path, kubeconfig);
  function located<T extends object>(entry: T | undefined, ...members: (keyof T)[]): T | undefined {
    const paths = members
      .filter((member) => entry?.[member])
      .map((member) => [member, resolve(dirname(path), String(entry?.[member]))]);
    return entry && { ...entry, ...Object.fromEntries(paths) };
  }
  return {
    ...config,
    clusters: config.clusters?.map(({ name, cluster }) => ({ name, cluster: located(cluster, 'certificate-authority') })),
    users: config.users?.map(({ name, user }) => ({
      name,
      user: located(user, 'client-certificate', 'client-key', 'tokenFile'),
    })),
  };
}

/** Merges the files as kubectl does: the first to give a name, or the current context, decides it. */
export function readClientKubeconfig(
  flag: string,
  paths: readonly string[],
  context?: string,
): { endpoint: Endpoint; namespace: string } {
  const files = paths.map((path) => readLocated(flag, path));
  const merged = {
    'current-context': context || files.map((file) => file['current-context']).find(Boolean),
    contexts: files.flatMap(({ contexts = [] }) => contexts),
    clusters: files.flatMap(({ clusters = [] }) => clusters),
    users: files.flatMap(({ users = [] }) => users),
  };
  const chosen = named(merged.contexts, merged['current-context']);
  try {
    if (context && !chosen) throw new Error(`it has no context ${JSON.stringify(context)}`);
    return {
      endpoint: endpointOf(merged, (path) => readTextFile(flag, path)),
      namespace: chosen?.context?.namespace || 'default',
    };
  } catch (error) {
    throw fileError(flag, paths.join(', '), error);
  }
}

/** Finds a user by name, and without a name the user of the current context. */
export function readKubeconfigUsers(flag: string, path: string): (name?: string) => Credentials | undefined {
  return fromKubeconfig(flag, path, (config, read) => {
    const users = new Map(config.users?.map(({ name, user }) => [name, credentialsOf(user ?? {}, read)]));
    const current = named(config.contexts, config['current-context'])?.context?.user;
    return (name = current) => users.get(name);
  });
}
