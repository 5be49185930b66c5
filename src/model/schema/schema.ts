// The shape of a value, as decoding, pruning, patches, apply and CEL see it. Built-in kinds get theirs from the
// generated data, custom kinds from their CRD. A schema is immutable, and may refer to itself.
import type { Json } from '../../base/json.ts';

/** A 64-bit integer: a `number` when that is safe, else a `bigint`. */
export type Int64 = number | bigint;

export type Schema = ObjectSchema | MapSchema | ListSchema | ScalarSchema | AnySchema;

/** Named fields. Inlined Go structs are already flattened, as in JSON. */
export interface ObjectSchema {
  readonly type: 'object';
  /** The OpenAPI name of a built-in type, such as `io.k8s.api.core.v1.Pod`. */
  readonly name?: string;
  readonly fields: ReadonlyMap<string, FieldSchema>;
  /** The schema of members that `fields` lacks. Without it they are unknown fields. */
  readonly others?: Schema;
  /** Apply owns and replaces it as a whole. */
  readonly isAtomic: boolean;
}

export interface FieldSchema {
  readonly name: string;
  readonly schema: Schema;
  /**
   * What the field holds in a decoded object when it has its zero value.
   * - `optional`: absent unless set; a zero value that was set stays (a Go pointer, or any custom field).
   * - `omitted`: absent when zero, empty or null.
   * - `always`: present as `""`, `0`, `false`, a zero object, or `null` for a list, map, time or pointer.
   */
  readonly presence: 'optional' | 'omitted' | 'always';
  /** The declared default, which stands in for a missing key of a list item. */
  readonly default?: Json;
  /** Strategic merge: the list is merged, by this key when its items are objects. */
  readonly patchMerges?: boolean;
  readonly patchMergeKey?: string;
  /** Strategic merge: `$retainKeys` applies. */
  readonly patchRetainsKeys?: boolean;
  /** Strategic merge: the value is replaced as a whole. */
  readonly patchReplaces?: boolean;
  /** Built-in types: the field can be unset, which differs from its zero value. */
  readonly isPointer?: boolean;
  /** Built-in types: where protobuf keeps the field, if it does. */
  readonly protobuf?: {
    /** The numbers of the inlined messages around it, then its own. */
    readonly numbers: readonly number[];
    /** The list, or each list of the map, is field 1 of a message. */
    readonly wrapsLists: boolean;
  };
}

export interface MapSchema {
  readonly type: 'map';
  readonly values: Schema;
  readonly isAtomic: boolean;
}

export interface ListSchema {
  readonly type: 'list';
  readonly items: Schema;
  readonly listType: 'atomic' | 'set' | 'map';
  /** The fields that identify an item of a `map` list. */
  readonly keys: readonly string[];
}

/** Bytes (base64), times (RFC 3339 in UTC) and quantities are held as their canonical JSON text. */
export interface ScalarSchema {
  readonly type:
    | 'string'
    | 'boolean'
    | 'int32'
    | 'int64'
    | 'number'
    | 'bytes'
    | 'time'
    | 'microTime'
    | 'quantity'
    | 'intOrString';
}

/** Any JSON. Apply owns it as a whole when atomic; otherwise its objects are granular and its lists atomic. */
export interface AnySchema {
  readonly type: 'any';
  readonly isAtomic: boolean;
  /** Built-in types: which of Kubernetes' free-form values or unions it is, for the codecs. */
  readonly form?: 'fieldSet' | 'rawObject' | 'rawJson' | 'schemaOrSchemas' | 'schemaOrBoolean' | 'schemaOrNames';
}
