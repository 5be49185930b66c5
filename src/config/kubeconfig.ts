// The kubeconfig files that say where a webhook is, and how to sign in to it.
import { dirname, resolve } from 'node:path';
import { type ConnectionOptions, createSecureContext } from 'node:tls';
import { fileError, readTextFile } from './files.ts';
import { anything, boolean, listOf, needed, readYamlFile, record, type TypeOf, text } from './shape.ts';

export interface Endpoint {
  readonly url: URL;
  readonly tls: ConnectionOptions;
  /** The Authorization header. A token file is read each time, as it may be rotated. */
  authorization(): string | undefined;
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
    contexts: listOf(record({ name: text, context: record({ cluster: text, user: text }, 'ignored') })),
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

function authorizationOf(
  { token, tokenFile, username, password = '' }: User,
  read: (path: string) => string,
): string | undefined {
  if (tokenFile) return `Bearer ${read(tokenFile).trim()}`;
  if (token) return `Bearer ${token}`;
  return username ? `Basic ${Buffer.from(`${username}:${password}`).toString('base64')}` : undefined;
}

function endpointOf(config: Kubeconfig, read: (path: string) => string): Endpoint {
  const context = named(config.contexts, config['current-context'])?.context;
  const cluster = named(config.clusters, context?.cluster)?.cluster;
  const user: User = named(config.users, context?.user)?.user ?? {};
  if (!cluster) throw new Error('its current-context leads to no cluster');
  if (!/^https?:\/\//.test(cluster.server) || !URL.canParse(cluster.server))
    throw new Error('its server must be an http or https URL');
  if (user.exec || user['auth-provider'] || user.as || cluster['proxy-url'])
    throw new Error('exec, auth-provider, as and proxy-url are not supported');
  const pem = (data?: string, path?: string): string | undefined =>
    data ? Buffer.from(data, 'base64').toString() : path && read(path);
  const secureContext = createSecureContext({
    ca: pem(cluster['certificate-authority-data'], cluster['certificate-authority']),
    cert: pem(user['client-certificate-data'], user['client-certificate']),
    key: pem(user['client-key-data'], user['client-key']),
  });
  const tls = {
    secureContext,
    rejectUnauthorized: !cluster['insecure-skip-tls-verify'],
    ...(cluster['tls-server-name'] && { servername: cluster['tls-server-name'] }),
  };
  const authorization = (): string | undefined => authorizationOf(user, read);
  authorization(); // A missing token file stops the start, not the first call.
  return { url: new URL(cluster.server), tls, authorization };
}

/** The cluster and user of the current context. Paths in the file are relative to it. */
export function readKubeconfig(flag: string, path: string): Endpoint {
  const config = readYamlFile(flag, path, kubeconfig);
  try {
    return endpointOf(config, (named) => readTextFile(flag, resolve(dirname(path), named)));
  } catch (error) {
    throw fileError(flag, path, error);
  }
}
