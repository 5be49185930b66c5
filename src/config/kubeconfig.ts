// The kubeconfig files that say where a webhook is, and how to sign in to it.
import { dirname, resolve } from 'node:path';
import { type ConnectionOptions, createSecureContext } from 'node:tls';
import { fileError, readTextFile } from './files.ts';
import { anything, boolean, listOf, needed, record, type TypeOf, text } from './shape.ts';
import { readYamlFile } from './yaml-file.ts';

export interface Endpoint {
  readonly url: URL;
  readonly tls: ConnectionOptions;
  /** The Authorization header. A token file is read each time, as it may be rotated. */
  authorization(): string | undefined;
}

interface Credentials extends Pick<Endpoint, 'authorization'> {
  readonly cert?: string;
  readonly key?: string;
}

const cluster = record(
  {
    server: needed(text),
    'certificate-authority': text,
    'certificate-authority-data': text,
    'tls-server-name': text,
    'insecure-skip-tls-verify': boolean,
    'proxy-url': anything,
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

function credentialsOf(user: User, read: Read): Credentials {
  if (user.exec || user['auth-provider'] || user.as) throw new Error('exec, auth-provider and as are not supported');
  const authorization = (): string | undefined => authorizationOf(user, read);
  authorization(); // A missing token file stops the start, not the first call.
  return {
    cert: pemOf(read, user['client-certificate-data'], user['client-certificate']),
    key: pemOf(read, user['client-key-data'], user['client-key']),
    authorization,
  };
}

function endpointOf(config: Kubeconfig, read: Read): Endpoint {
  const context = named(config.contexts, config['current-context'])?.context;
  const cluster = named(config.clusters, context?.cluster)?.cluster;
  if (!cluster) throw new Error('its current-context leads to no cluster');
  if (!/^https?:\/\//.test(cluster.server) || !URL.canParse(cluster.server))
    throw new Error('its server must be an http or https URL');
  if (cluster['proxy-url']) throw new Error('proxy-url is not supported');
  const { cert, key, authorization } = credentialsOf(named(config.users, context?.user)?.user ?? {}, read);
  const ca = pemOf(read, cluster['certificate-authority-data'], cluster['certificate-authority']);
  const tls = {
    secureContext: createSecureContext({ ca, cert, key }),
    rejectUnauthorized: !cluster['insecure-skip-tls-verify'],
    ...(cluster['tls-server-name'] && { servername: cluster['tls-server-name'] }),
  };
  return { url: new URL(cluster.server), tls, authorization };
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
