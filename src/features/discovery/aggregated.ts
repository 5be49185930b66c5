// Aggregated discovery: all groups and resources in one reply, which every kubectl command revalidates.

import { covers, JSON_TYPE, PROTOBUF_TYPE, parseAccept } from '../../http/accept.ts';
import type { Exchange } from '../../http/exchange.ts';
import { ALL_TYPES, sendBytes } from '../../http/reply.ts';
import { encodeEnveloped } from '../../model/codec/envelope.ts';
import { stringifyJson } from '../../model/codec/json.ts';
import type { Conditional, Features } from '../../model/release/features.ts';
import { builtinSchema } from '../../model/schema/builtin.ts';
import type { Listing, ServedGroup } from './directory.ts';
import { aggregatedList } from './documents.ts';
import { answerIfUnchanged, digestOf } from './etag.ts';

const GROUP = 'apidiscovery.k8s.io';
const KIND = 'APIGroupDiscoveryList';
const VERSIONS: ReadonlyMap<string, Conditional> = new Map([
  ['v2', { needs: 'discoveryV2' }],
  ['v2beta1', { unless: 'AggregatedDiscoveryRemoveBetaType' }],
]);

interface AggregatedFormat {
  readonly type: string;
  readonly version: string;
}

interface Encoded {
  readonly bytes: Buffer;
  readonly hash: string;
}

/** The aggregated form that the client prefers, unless it would rather have the legacy one. */
export function aggregatedFormat(exchange: Exchange, features: Features): AggregatedFormat | undefined {
  for (const offer of parseAccept(exchange.header('accept'))) {
    const type = ALL_TYPES.find((candidate) => covers(offer, candidate));
    const { g: group, v: version = '', as: kind } = offer.parameters;
    if (type && !kind) return undefined;
    const served = VERSIONS.get(version);
    if (type && group === GROUP && kind === KIND && served && features.allows(served)) return { type, version };
  }
  return undefined;
}

async function encode(groups: readonly ServedGroup[], { type, version }: AggregatedFormat): Promise<Encoded> {
  const apiVersion = `${GROUP}/${version}`;
  const list = aggregatedList(groups, apiVersion);
  let bytes: Buffer;
  if (type === PROTOBUF_TYPE) bytes = encodeEnveloped(apiVersion, KIND, builtinSchema(apiVersion, KIND), list);
  else if (type === JSON_TYPE) bytes = Buffer.from(`${stringifyJson(list)}\n`);
  else bytes = Buffer.from((await import('../../model/codec/yaml.ts')).stringifyYaml(list));
  return { bytes, hash: digestOf(bytes) };
}

const groupsOf = ({ groups }: Listing, isCore: boolean): ServedGroup[] => groups.filter(({ name }) => (name === '') === isCore);

const encodings = new WeakMap<Listing, Map<string, Promise<Encoded>>>();

function encoded(listing: Listing, isCore: boolean, format: AggregatedFormat): Promise<Encoded> {
  const known = encodings.get(listing) ?? new Map<string, Promise<Encoded>>();
  const key = `${isCore} ${format.type} ${format.version}`;
  const encoding = known.get(key) ?? encode(groupsOf(listing, isCore), format);
  encodings.set(listing, known.set(key, encoding));
  return encoding;
}

/** Makes the document that kubectl and the controllers ask for, so that the first of them does not wait for it. */
export async function prepareAggregated(listing: Listing, features: Features): Promise<void> {
  const [version = ''] = [...VERSIONS].find(([, served]) => features.allows(served)) ?? [];
  await encoded(listing, false, { type: JSON_TYPE, version });
}

export async function sendAggregated(
  exchange: Exchange,
  listing: Listing,
  isCore: boolean,
  format: AggregatedFormat,
): Promise<void> {
  const contentType = `${format.type};g=${GROUP};v=${format.version};as=${KIND}`;
  const { bytes, hash } = await encoded(listing, isCore, format);
  exchange.setHeader('cache-control', 'public');
  exchange.setHeader('vary', 'Accept');
  if (answerIfUnchanged(exchange, hash)) return;
  if (exchange.recorder?.wantsResponse)
    exchange.recorder.response(aggregatedList(groupsOf(listing, isCore), `${GROUP}/${format.version}`));
  await sendBytes(exchange, 200, contentType, bytes);
}
