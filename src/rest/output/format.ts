// The form in which a client wants objects: a media type, and whole objects, a Table or only their metadata.
import { covers, JSON_TYPE, type MediaType, PROTOBUF_TYPE, parseAccept, YAML_TYPE } from '../../http/accept.ts';
import type { Exchange } from '../../http/exchange.ts';
import { ALL_TYPES, requireExactOffer, unacceptable } from '../../http/reply.ts';

const TEXT_TYPES = [JSON_TYPE, YAML_TYPE];
const MAX_REMEMBERED = 256;
const MAX_REMEMBERED_CHARACTERS = 512;

export interface Format {
  readonly type: string;
  readonly as?: 'Table' | 'PartialObjectMetadata' | 'PartialObjectMetadataList';
  /** The apiVersion of `as`. */
  readonly metaVersion: string;
}

function formatOf(offer: MediaType, type: string): Format | undefined {
  const { as, g: group, v: version, stream, sv: serverVersion } = offer.parameters;
  if ((stream && stream !== 'watch') || serverVersion) return undefined;
  if (!as && !group && !version) return { type, metaVersion: '' };
  if (group !== 'meta.k8s.io' || (version !== 'v1' && version !== 'v1beta1')) return undefined;
  const isPartial = as === 'PartialObjectMetadata' || as === 'PartialObjectMetadataList';
  return isPartial || (as === 'Table' && type !== PROTOBUF_TYPE) ? { type, as, metaVersion: `${group}/${version}` } : undefined;
}

function choose(accept: string, hasProtobuf: boolean, hasTable = true): Format | undefined {
  for (const offer of parseAccept(accept)) {
    for (const type of ALL_TYPES) {
      const format = covers(offer, type) ? formatOf(offer, type) : undefined;
      if (format?.as === 'Table' && !hasTable) continue;
      if (format && (hasProtobuf || type !== PROTOBUF_TYPE || format.as)) return format;
    }
  }
  return undefined;
}

// Clients send the same few headers all day.
const remembered = { builtIn: new Map<string, Format>(), custom: new Map<string, Format>() };

/** Throws 406 when no offer can be met. */
export function negotiate(exchange: Exchange, hasProtobuf: boolean, hasTable = true): Format {
  const accept = exchange.header('accept') ?? '';
  const known = hasProtobuf ? remembered.builtIn : remembered.custom;
  let format = known.get(accept);
  if (format && (hasTable || format.as !== 'Table')) return format;
  if (hasProtobuf) requireExactOffer(exchange, ALL_TYPES);
  format = choose(accept, hasProtobuf, hasTable);
  if (!format) throw unacceptable(hasProtobuf ? ALL_TYPES : TEXT_TYPES);
  if (!hasTable) return format;
  if (known.size >= MAX_REMEMBERED) known.clear();
  if (accept.length <= MAX_REMEMBERED_CHARACTERS) known.set(accept, format);
  return format;
}
