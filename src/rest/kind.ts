import type { Caller } from '../base/caller.ts';
import type { Json } from '../base/json.ts';
import type { Exchange } from '../http/exchange.ts';
import type { ApiObject, MaybePromise, TypeName } from '../model/object.ts';
import type { Conditional, Feature } from '../model/release/features.ts';
import type { History } from '../model/release/history.ts';
import type { ObjectSchema } from '../model/schema/schema.ts';
import type { Field, Rule } from '../model/validation/field.ts';
import type { Conversion } from './conversion.ts';
import type { Core } from './core.ts';
import type { GatedFields } from './gated-fields.ts';

/** The request for which a hook of a kind runs. */
export interface Operation {
  readonly core: Core;
  readonly caller: Caller;
  readonly namespace: string;
  /** Empty on a create. */
  readonly name: string;
  readonly isDryRun: boolean;
}

export interface Write<T> extends Operation {
  /** The stored object, which must not be changed. Undefined on a create. */
  readonly old: T | undefined;
}

export interface Update<T> extends Write<T> {
  readonly old: T;
}

type Paths = readonly (readonly string[])[];

/**
 * What a kind declares: Kubernetes' strategy for it. The verbs in rest/ do everything else, and call its hooks in this order:
 *
 *   decode → defaults → track fields → mutating admission → authorize → reserve → prepare → validate → validating admission → commit
 *
 * A hook may change the new object, and never the stored one. When another write gets in between, the hooks run again
 * on the newer object, so only `reserve` and `deletion.after` may have effects elsewhere. A hook refuses a write by
 * adding a problem to its `Field` or by throwing an ApiError, and then nothing is stored.
 *
 * A kind is declared with every feature on. `needs`, `gated`, `without` and `versions` say what a server's Features take
 * away, and are applied once, at its start.
 */
export interface Kind<T extends ApiObject = ApiObject> extends TypeName, Conditional {
  /** The plural name, such as `deployments`. */
  readonly resource: string;
  /** Defaults to the kind in lower case. */
  readonly singular?: string;
  /** Defaults to the kind with `List`. */
  readonly listKind?: string;
  readonly shortNames?: readonly string[];
  readonly categories?: readonly string[];
  readonly isNamespaced: boolean;
  /** Whether only the server itself uses this version: it has no URL and is not in discovery. */
  readonly isHidden?: boolean;
  /** A warning for every request to it. */
  readonly deprecation?: string;

  /** The fields of its types that are behind a gate. They are dropped wherever those types occur, in other kinds too. */
  readonly gated?: GatedFields;
  /** What is different about it while a feature is off. */
  readonly without?: { readonly [Name in Feature]?: Partial<Kind<T>> };
  /** For a kind that has had several versions, the newest first. Any of them can be read from the store. */
  readonly versions?: readonly KindVersion[];

  /** The rule for `metadata.name` and `generateName`. Every name must also be usable as a path segment. */
  readonly name?: Rule<string>;
  /** An update holds `generateName` only to being part of a URL, and not to the rule for `name`. */
  readonly checksNamesOnce?: boolean;
  /** Whether a new object's metadata is judged only once the rest of it is valid. */
  readonly checksMetadataLast?: boolean;
  /** Replaces the usual checks of metadata, for a kind that has fewer. */
  readonly metadata?: Rule<T['metadata']>;
  /** Whether finalizers without a domain are refused, as for most core kinds. Elsewhere they get a warning. */
  readonly needsQualifiedFinalizers?: boolean;
  /** The group that a 422 names, when that is not its own. */
  readonly invalidGroup?: string;
  /** Whether PUT creates a missing object. */
  readonly createsOnUpdate?: boolean;
  /** Whether PUT is refused without a resourceVersion. */
  readonly needsResourceVersion?: boolean;

  /** Fills in what was left out. Runs on every decoded body, on every endpoint of the kind. */
  defaults?(object: T): void;
  /** Throws unless the caller may write this content. It comes before any conflict or invalid field. */
  authorize?(object: T, write: Write<T>): Promise<void>;
  /** Takes what the object needs from a shared pool. What it returns is told whether the write was committed. */
  reserve?(object: T, write: Write<T>): Promise<((isCommitted: boolean) => MaybePromise<void>) | undefined>;
  /** Sets and drops what is the server's to decide, on create and update. `status` has been reset already. */
  prepare?(object: T, write: Write<T>): void;
  /** Runs on create and update. Metadata is checked for every kind. */
  validate?(object: Field<T>, write: Write<T>): MaybePromise<void>;
  /** Runs on update, after `validate`. */
  validateUpdate?(object: Field<T>, old: T, write: Update<T>): void;
  /** For a create or update that is valid. */
  warnings?(object: T, write: Write<T>): readonly string[];
  /** The part whose change raises `metadata.generation`, which then starts at 1. */
  generation?(object: T): unknown;

  /** What a manager does not come to own by writing the object itself. With a status subresource it defaults to `status`. */
  readonly ignored?: Paths;
  /** Gives it a status subresource. That keeps all but `status` and `metadata` as stored; other writes keep `status`. */
  readonly status?: Part<T> & { readonly isKeptOnCreate?: boolean };
  readonly scale?: Scaling<T>;
  readonly subresources?: Readonly<Record<string, Subresource<T>>>;
  readonly deletion?: Deletion<T>;

  /** The fields that a selector may name, besides the name and namespace. */
  readonly selectable?: Readonly<Record<string, (object: T) => string>>;
  /** One of `selectable`, by which lists and watches are indexed. */
  readonly indexedBy?: string;
  /** The whole table, Name and Age included. Without it the table has Name and Created At. */
  readonly columns?: readonly Column<T>[];
  /** Annotations that stand for fields which this version lacks. A reply of metadata alone leaves them out. */
  readonly standIns?: readonly string[];
  /** The `conditions` of the object's table row. */
  rowConditions?(object: T): Json[] | undefined;

  readonly storage?: Storage<T>;
  /** Set for a kind that is made from a CustomResourceDefinition. It is stored as JSON, and has no protobuf. */
  readonly custom?: Custom<T>;
  /** Makes it a kind that is posted and answered, never stored, such as a review. Throws its own 422. */
  answer?(object: T, operation: Operation): MaybePromise<object>;
  /** Makes it a kind that is computed for each get and list, never stored. */
  compute?(operation: Operation): Promise<T[]>;
}

export interface KindVersion {
  readonly version: string;
  /** The releases that serve it by default: `{}` for all. */
  readonly served?: History;
  /** Those in which --runtime-config can turn it on. */
  readonly optional?: History;
  /** Those that write objects in it. The first version for which this holds is used. */
  readonly stored?: History;
  /** The releases that its warning names. */
  readonly deprecated?: { readonly since: number; readonly goneIn: number };
  /** Left out when it has the fields of the declared version. */
  readonly conversion?: Conversion;
}

/** A new version is first stored a release after it is first served, so that a cluster can roll back. */
export const stable = (since: number, storedSince = since + 1): KindVersion => ({
  version: 'v1',
  served: { since },
  stored: { since: storedSince },
});

/** A beta is off by default. It is deprecated three releases after its first, and gone after six. */
export const beta = (version: string, since: number, more?: Partial<KindVersion>): KindVersion => ({
  version,
  optional: { since, until: since + 5 },
  stored: {},
  deprecated: { since: since + 3, goneIn: since + 6 },
  ...more,
});

/** A subresource that reads and writes the whole object under rules of its own, such as `status` or `resize`. */
export interface Part<T> extends Conditional {
  /** Defaults to get, patch and update. */
  readonly verbs?: readonly string[];
  /** Whether a request for a Table is refused, as the real server does for a few subresources. */
  readonly hasNoTable?: boolean;
  /** Whether `generateName` is held to the rule for a name here too. */
  readonly checksNames?: boolean;
  /** Whether a finalizer may lack a domain here, though the kind needs one. */
  readonly takesPlainFinalizers?: boolean;
  /** Takes back from `write.old` whatever this endpoint may not change. */
  prepare?(object: T, write: Update<T>): void;
  /** In place of the kind's own `validate` and `validateUpdate`. */
  validate?(object: Field<T>, old: T, write: Update<T>): MaybePromise<void>;
  warnings?(object: T, write: Update<T>): readonly string[];
  /** What a manager does not come to own by writing here. For `status` it defaults to `spec`. */
  readonly ignored?: Paths;
}

/** A subresource to which another kind is posted, such as `binding` or `token`. */
export interface Action<Body extends ApiObject = ApiObject> {
  readonly accepts: TypeName & { readonly formerApiVersion?: string };
  defaults?(body: Body): void;
  /** Completes and checks the body, between mutating and validating admission. */
  prepare?(body: Body, operation: Operation): MaybePromise<void>;
  /** Runs after admission. The answer goes out with 201, or with its own `code` when it is a Status. */
  run(body: Body, operation: Operation): MaybePromise<object>;
}

/** A subresource that takes over the exchange, such as `log`, `exec` or `proxy`. */
export interface Connector {
  /** The kind and verbs that discovery shows. */
  readonly kind: string;
  readonly verbs: readonly string[];
  /** Whether the URL may go on past the subresource. */
  readonly takesPath?: boolean;
  /** Calls `admit` with its options object to run CONNECT admission, which may change them. */
  connect(exchange: Exchange, operation: Operation, admit: <T extends object>(options: T) => Promise<T>): Promise<void>;
}

export type Subresource<T> = Part<T> | Action | Connector;

export interface Scaling<T> {
  /** Where the wanted count is, such as `['spec', 'replicas']`. */
  readonly replicasPath: readonly string[];
  /** The `status` of its Scale. */
  status(object: T): { replicas: number; selector?: string };
}

interface Deletion<T> {
  /** Whether DELETE answers with the object, not with a Status. */
  readonly answersWithObject?: boolean;
  readonly orphansByDefault?: boolean;
  /** The warning for a delete that names no propagation policy. */
  readonly policyWarning?: string;
  /** Whether a propagation policy adds no finalizer. */
  readonly hasNoDependents?: boolean;
  /** Whether delete-collection is not served. */
  readonly isOneByOne?: boolean;
  /** Throws for an object that may never be deleted. */
  check?(name: string): void;
  /** Makes deletion graceful: the seconds to wait, given those that were asked for. */
  gracePeriod?(object: T, requested: number | undefined): number;
  /** Makes the first DELETE only mark the object: it gets a deletionTimestamp and this change. */
  terminate?(object: T, operation: Operation): void;
  /** Whether something besides `metadata.finalizers` keeps a marked object. */
  isHeld?(object: T): boolean;
  /** Runs once the object is gone, and not for a dry run. */
  after?(object: T, operation: Operation): MaybePromise<void>;
}

export interface Column<T> extends Conditional {
  /** Empty for a cell that the real server sends with no column. */
  readonly name: string;
  /** Defaults to `string`. */
  readonly type?: string;
  readonly format?: string;
  /** 1 for a column that only `-o wide` shows. */
  readonly priority?: number;
  readonly description: string;
  cell(object: T, now: number): Json;
}

export interface Storage<T> {
  /** What follows `/registry/` in its keys, when that is not the resource's name. Kinds that share it are one stored object. */
  readonly prefix?: string;
  /** Whether it is deleted after `--event-ttl`. */
  readonly expires?: boolean;
  /** For a kind that kube-apiserver stores as JSON: what it writes, which tools that read etcd expect. */
  toEtcdJson?(object: T): object;
  /** The version in which it is stored, when that is another. */
  readonly apiVersion?: string;
  /** Neither conversion may change its argument's members. Only a custom kind's may be asynchronous. */
  toStored?(object: T, caller?: Caller): MaybePromise<ApiObject>;
  /** For a custom kind this also prunes and defaults, and its objects may be in any version that was once stored. */
  fromStored?(objects: ApiObject[]): MaybePromise<T[]>;
  /** A custom kind converts straight to another version, and prunes nothing, for admission and field tracking. */
  toVersion?(object: T, apiVersion: string, caller: Caller): MaybePromise<ApiObject>;
  /** Whether `fromStored` may be asynchronous. Its results are then kept for lists and watches, while the object is unchanged. */
  readonly isRemote?: boolean;
}

/** What decoding a custom object leaves in, and would usually prune. */
export type Kept = 'nulls' | 'unknown fields';

export interface Custom<T> {
  /** The name of its CustomResourceDefinition. */
  readonly definition: string;
  /** Compiled on first use. */
  readonly schema: ObjectSchema;
  /** A fresh object from a request's JSON: checked for its metadata's types, pruned, and with unknown fields reported. */
  decode(value: Json, report?: (problem: string) => void, kept?: Kept): T;
  /** Whether its definition is being deleted. */
  isTerminating?(): boolean;
}

/** Checks a declaration against its own type, and then forgets that type so that all kinds fit in one list. */
export function defineKind<T extends ApiObject>(kind: Kind<T>): Kind {
  return kind as unknown as Kind;
}

export function defineAction<Body extends ApiObject>(action: Action<Body>): Action {
  return action as unknown as Action;
}
