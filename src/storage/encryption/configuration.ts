// Reads an EncryptionConfiguration. No message here may quote a secret.
import { parseDuration } from '../../base/go-duration.ts';
import type { Json } from '../../base/json.ts';
import { listOf, needed, record, type TypeOf, text, wholeNumber, word } from '../../config/shape.ts';
import { parseYaml } from '../../model/codec/yaml.ts';
import type { KmsSettings } from './kms.ts';
import { type CipherName, ciphers, identity, keyedProvider, type Provider } from './providers.ts';
import { resourceOfKey } from './resource-of-key.ts';

/** The providers of a stored key. The first writes, and any may read. */
export type ProvidersOf = (key: string) => readonly Provider[];

/** This very list stands for a key that the configuration does not speak of. */
export const UNENCRYPTED: readonly Provider[] = [identity];
/** A server keeps its own records plain, even under a wildcard. */
const NEVER_ENCRYPTED = /^\/registry\/(masterleases|ranges|pinnace)\//;
const NOT_RESOURCES = ['apiserveripinfo', 'serviceipallocations', 'servicenodeportallocations'];

const keys = record({ keys: listOf(record({ name: needed(text), secret: needed(text) })) });
const provider = record({
  aescbc: keys,
  aesgcm: keys,
  secretbox: keys,
  identity: record({}),
  kms: record({
    apiVersion: word('v1', 'v2'),
    name: needed(text),
    endpoint: needed(text),
    timeout: text,
    cachesize: wholeNumber(),
  }),
});
const configuration = record({
  apiVersion: needed(word('apiserver.config.k8s.io/v1', 'v1')),
  kind: needed(word('EncryptionConfiguration', 'EncryptionConfig')),
  resources: listOf(record({ resources: listOf(text), providers: listOf(provider) })),
});

/** Makes a KMS provider, or finds the one that an earlier reading of the file has made. */
type KmsFor = (settings: KmsSettings) => Provider;

export function parseEncryptionConfiguration(contents: string, kmsFor: KmsFor): ProvidersOf {
  const kmsNames = new Set<string>();
  function distinctKms(settings: KmsSettings): Provider {
    if (kmsNames.has(settings.name)) throw new Error(`the KMS provider ${JSON.stringify(settings.name)} may stand only once`);
    kmsNames.add(settings.name);
    return kmsFor(settings);
  }
  const { resources } = needed(configuration)(parseQuietly(contents), '');
  const byName = new Map<string, Provider[]>();
  for (const [entry, path] of itemsOf(resources, 'resources')) {
    const providers = itemsOf(entry.providers, `${path}.providers`).flatMap((item) => readProvider(...item, distinctKms));
    const names = itemsOf(entry.resources, `${path}.resources`).map((item) => readResourceName(...item));
    for (const name of names) {
      const wildcard = wildcardsOver(name).find((wider) => byName.has(wider) || names.includes(wider));
      if (wildcard)
        throw new Error(`${path}.resources: ${name} is already covered by ${wildcard}; give it an earlier entry of its own`);
    }
    for (const name of names) byName.set(name, [...(byName.get(name) ?? []), ...providers]);
  }
  return (key) => {
    if (NEVER_ENCRYPTED.test(key)) return UNENCRYPTED;
    const { group, resource } = resourceOfKey(key);
    return byName.get(`${resource}.${group}`) ?? byName.get(`*.${group}`) ?? byName.get('*.*') ?? UNENCRYPTED;
  };
}

/** A parser's own message shows the text around the mistake, which may be a key. */
function parseQuietly(contents: string): Json {
  try {
    return parseYaml(contents);
  } catch (error) {
    const line = /line \d+/.exec(String(error))?.[0];
    throw new Error(`it is not valid YAML or JSON${line ? ` (${line})` : ''}`);
  }
}

function wildcardsOver(name: string): string[] {
  return ['*.*', `*${name.slice(name.indexOf('.'))}`].filter((wildcard) => wildcard !== name);
}

/** Returns `resource.group`, with the dot even for the core group. */
function readResourceName(value: string, path: string): string {
  if (!/^(\*\.\*|\*\.[a-z0-9.-]*|[a-z0-9][a-z0-9.-]*)$/.test(value)) {
    throw new Error(
      `${path} must be a resource in lower case, such as secrets or deployments.apps, or one of *.group, *. and *.*`,
    );
  }
  if (NOT_RESOURCES.includes(value)) throw new Error(`${path}: ${value} has no API, so it cannot be named here`);
  if (value.endsWith('.events.k8s.io')) throw new Error(`${path}: these are stored as core Events, so write "events"`);
  if (value.endsWith('.extensions')) throw new Error(`${path}: the extensions group no longer exists`);
  return value.includes('.') ? value : `${value}.`;
}

function readProvider(given: NonNullable<TypeOf<typeof provider>>, path: string, kmsFor: KmsFor): Provider[] {
  const [name, ...others] = (Object.keys(given) as (keyof typeof given)[]).filter((field) => given[field]);
  if (name === undefined || others.length > 0) throw new Error(`${path} must hold exactly one provider, such as "identity: {}"`);
  if (name === 'identity') return [identity];
  if (name === 'kms') return [kmsFor(readKms(given.kms, `${path}.kms`))];
  return itemsOf(given[name]?.keys, `${path}.${name}.keys`).map((item) => readKey(name, ...item));
}

function readKms(given: NonNullable<TypeOf<typeof provider>>['kms'], path: string): KmsSettings {
  const { apiVersion, name = '', endpoint = '', timeout = '3s', cachesize } = given ?? {};
  if (apiVersion !== 'v2')
    throw new Error(
      `${path}: the KMS provider ${JSON.stringify(name)} needs apiVersion: v2. KMS v1 is deprecated, and not supported`,
    );
  if (name === '' || name.includes(':')) throw new Error(`${path}.name is required, and may hold no colon`);
  if (cachesize !== undefined) throw new Error(`${path}.cachesize belongs to KMS v1: leave it out`);
  const socket = /^unix:(?:\/\/)?(\/.+)$/.exec(endpoint)?.[1]?.replace(/^\/@/, '@');
  if (!socket) throw new Error(`${path}.endpoint must be a Unix socket, such as unix:///run/kms.sock`);
  const timeoutMs = Math.ceil(parseDuration(timeout) ?? 0);
  if (timeoutMs <= 0) throw new Error(`${path}.timeout must be a duration, such as 3s`);
  return { name, socket, timeoutMs };
}

function readKey(cipher: CipherName, { name, secret }: { name: string; secret: string }, path: string): Provider {
  if (name === '') throw new Error(`${path}.name is required`);
  const encoded = secret.replaceAll('\n', '');
  const bytes = Buffer.from(encoded, 'base64');
  const { keyLengths } = ciphers[cipher];
  if (encoded.length % 4 !== 0 || !/^[A-Za-z0-9+/]+={0,2}$/.test(encoded) || !keyLengths.includes(bytes.length)) {
    throw new Error(`${path}.secret must be ${keyLengths.join(' or ')} bytes in base64: try head -c 32 /dev/urandom | base64`);
  }
  return keyedProvider(cipher, name, bytes);
}

function itemsOf<T>(list: readonly T[] | undefined, path: string): [item: T, path: string][] {
  if (!list?.length) throw new Error(`${path} must be a list of at least one item`);
  return list.map((item, index) => [item, `${path}[${index}]`]);
}
