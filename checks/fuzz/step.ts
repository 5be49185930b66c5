// A case is a list of steps, and a step is one request as plain data, so that it can be sent again, shrunk and printed.
import { dump } from 'js-yaml';
import type { Json, JsonObject } from '../../src/base/json.ts';
import { conform, DecodeError } from '../../src/model/codec/decode.ts';
import { encodeEnveloped } from '../../src/model/codec/envelope.ts';
import { builtinSchema } from '../../src/model/schema/builtin.ts';

/** These stand for what differs between the two servers. The last three are of the object that the case last wrote. */
export const NAMESPACE = '{{ns}}';
export const UID = '{{uid}}';
export const VERSION = '{{resourceVersion}}';
export const CLUSTER_IP = '{{clusterIP}}';

/** The name of the object that a case is about. */
export const NAME = 'fuzzed';

export const JSON_TYPE = 'application/json';
export const YAML_TYPE = 'application/yaml';
export const PROTOBUF_TYPE = 'application/vnd.kubernetes.protobuf';
export const PATCH_TYPES = {
  json: 'application/json-patch+json',
  merge: 'application/merge-patch+json',
  strategic: 'application/strategic-merge-patch+json',
  apply: 'application/apply-patch+yaml',
};

export interface Step {
  readonly method: string;
  readonly path: string;
  readonly query?: Readonly<Record<string, string>>;
  readonly body?: Json;
  /** The body's media type, when it is not JSON. */
  readonly type?: string;
  readonly accept?: string;
  /** The kind that a body in protobuf is of. */
  readonly schema?: { readonly apiVersion: string; readonly kind: string };
}

export interface Case {
  readonly kind: string;
  /** The collection that its objects go to. */
  readonly collection: string;
  /** The CustomResourceDefinition that it needs. */
  readonly definition?: JsonObject;
  /** Whether a controller of the server writes to a new object, so that the next step has to wait for that. */
  readonly isRestless?: boolean;
  readonly steps: readonly Step[];
}

/** A number that is sent in exactly this spelling, which JSON.stringify would not keep. */
export const spelled = (number: string): string => `{{number ${number}}}`;
const withNumbers = (text: string): string => text.replace(/["']\{\{number ([^}]+)\}\}["']/g, '$1');

export function urlOf({ path, query = {} }: Step): string {
  const search = String(new URLSearchParams(query));
  return search ? `${path}?${search}` : path;
}

/** A body that protobuf cannot hold, such as one with a wrong type, goes as JSON. */
export function encodeBody({ body, type = JSON_TYPE, schema }: Step): { type: string; content: string | Buffer } | undefined {
  if (body === undefined) return undefined;
  if (type === YAML_TYPE) return { type, content: withNumbers(dump(body)) };
  const json = withNumbers(JSON.stringify(body));
  if (type !== PROTOBUF_TYPE || !schema) return { type, content: json };
  try {
    const shape = builtinSchema(schema.apiVersion, schema.kind);
    return { type, content: encodeEnveloped(schema.apiVersion, schema.kind, shape, conform(shape, body)) };
  } catch (error) {
    if (!(error instanceof DecodeError)) throw error;
    return { type: JSON_TYPE, content: json };
  }
}
