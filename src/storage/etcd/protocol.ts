// The methods, fields and errors of etcd's v3 API that the store uses. The numbers are those of its rpc.proto and kv.proto.

import type { Service } from '../../http/grpc/connection.ts';
import type { Fields, Message } from '../../http/grpc/wire.ts';
import type { Int64 } from '../../model/schema/schema.ts';

export const RANGE = '/etcdserverpb.KV/Range';
export const TXN = '/etcdserverpb.KV/Txn';
export const COMPACT = '/etcdserverpb.KV/Compact';
export const WATCH = '/etcdserverpb.Watch/Watch';
export const LEASE_GRANT = '/etcdserverpb.Lease/LeaseGrant';
export const LEASE_TIME_TO_LIVE = '/etcdserverpb.Lease/LeaseTimeToLive';
export const STATUS = '/etcdserverpb.Maintenance/Status';

interface KeySpan {
  readonly start: string;
  /** The first key that is past it. */
  readonly end: Buffer;
}

export const ALL_KEYS: KeySpan = { start: '\0', end: Buffer.from([0]) };

export function keysUnder(prefix: string, from = prefix): KeySpan {
  const end = Buffer.from(prefix);
  const start = Buffer.compare(Buffer.from(from), end) > 0 ? from : prefix;
  // No byte of UTF-8 is 0xff, so this cannot overflow.
  end.writeUInt8(end.readUInt8(end.length - 1) + 1, end.length - 1);
  return { start, end };
}

/** Every response begins with the store's revision. */
export const revisionOf = (response: Fields): number => response.message(1).number(3);

export interface KeyValue {
  readonly key: string;
  readonly revision: number;
  /** How often it has been written. */
  readonly version: number;
  readonly value: Buffer;
  /** 0 for none. */
  readonly lease: Int64;
}

function readKeyValue(fields: Fields): KeyValue {
  // The copy lets the response be freed.
  const value = Buffer.from(fields.bytes(5));
  return { key: fields.text(1), revision: fields.number(3), version: fields.number(4), value, lease: fields.int64(6) };
}

export function rangeRequest({ start, end }: KeySpan, limit: number, revision = 0): Message {
  return { 1: start, 2: end, 3: limit, 4: revision };
}

export const getRequest = (key: string, revision: number): Message => ({ 1: key, 4: revision });

/** The cheapest linearizable read: the count of one key. */
export const countRequest = (key: string): Message => ({ 1: key, 9: 1 });

export function readRange(response: Fields): { values: KeyValue[]; hasMore: boolean } {
  return { values: response.messages(2).map(readKeyValue), hasMore: response.number(3) === 1 };
}

export const hasRevision = (key: string, revision: number): Message => ({ 2: 2, 3: key, 6: revision });
export const hasVersion = (key: string, version: number): Message => ({ 2: 0, 3: key, 4: version });
export const getOperation = (key: string): Message => ({ 1: { 1: key } });
export const countOperation = (key: string): Message => ({ 1: countRequest(key) });
export const putOperation = (key: string, value: Buffer, lease?: Int64): Message => ({ 2: { 1: key, 2: value, 3: lease } });
export const deleteOperation = (key: string): Message => ({ 3: { 1: key } });

export function txnRequest(conditions: Message[], ifMet: Message[], otherwise?: Message[]): Message {
  return { 1: conditions, 2: ifMet, 3: otherwise };
}

export const hasSucceeded = (txn: Fields): boolean => txn.number(2) === 1;
/** What a transaction's only operation, a get, found. */
export const readGet = (txn: Fields): KeyValue | undefined => readRange(txn.message(3).message(1)).values[0];

export const compactRequest = (revision: number): Message => ({ 1: revision });

export const grantRequest = (ttlSeconds: number): Message => ({ 1: ttlSeconds });
export const grantedLease = (response: Fields): Int64 => response.int64(2);
export const timeToLiveRequest = (lease: Int64): Message => ({ 1: lease });
/** In seconds, or -1 once the lease has expired. */
export const timeToLive = (response: Fields): number => response.number(3);

export const serverVersion = (status: Fields): string => status.text(2);
export const databaseBytes = (status: Fields): number => status.number(3);

/** It asks for periodic progress too, as kine checks only such watches for pending events before it reports progress. */
export function watchRequest({ start, end }: KeySpan, revision: number): Message {
  return { 1: { 1: start, 2: end, 3: revision, 4: 1 } };
}
export const PROGRESS_REQUEST: Message = { 3: {} };

export interface WatchResponse {
  readonly revision: number;
  readonly isCreated: boolean;
  readonly isCancelled: boolean;
  readonly isCompacted: boolean;
  readonly cancelReason: string;
  readonly events: readonly { key: string; revision: number; value: Buffer | undefined }[];
}

function readWatchState(response: Fields): Omit<WatchResponse, 'events'> {
  return {
    revision: revisionOf(response),
    isCreated: response.number(3) === 1,
    isCancelled: response.number(4) === 1,
    isCompacted: response.number(5) > 0,
    cancelReason: response.text(6),
  };
}

export function readWatchResponse(response: Fields): WatchResponse {
  return {
    ...readWatchState(response),
    events: response.messages(11).map((event) => {
      const { key, revision, value } = readKeyValue(event.message(2));
      return { key, revision, value: event.number(1) === 1 ? undefined : value };
    }),
  };
}

/** A watch whose events have the earlier value too, and whose long responses come in fragments. */
export const pastRequest = ({ start, end }: KeySpan, revision: number): Message => ({
  1: { 1: start, 2: end, 3: revision, 4: 1, 6: 1, 8: 1 },
});

interface PastResponse extends Omit<WatchResponse, 'events'> {
  /** Whether more of the same response follows. */
  readonly isFragment: boolean;
  readonly events: readonly { key: string; revision: number; current: KeyValue | undefined; previous: KeyValue | undefined }[];
}

export function readPastResponse(response: Fields): PastResponse {
  const events = response.messages(11).map((event) => {
    const found = readKeyValue(event.message(2));
    const previous = event.bytes(3).length > 0 ? readKeyValue(event.message(3)) : undefined;
    return { key: found.key, revision: found.revision, current: event.number(1) === 1 ? undefined : found, previous };
  });
  return { ...readWatchState(response), isFragment: response.number(7) === 1, events };
}

/** A call that failed. Without a `code`, etcd gave no answer at all. */
export class CallError extends Error {
  readonly code: number | undefined;

  constructor(message: string, code?: number) {
    super(message);
    this.code = code;
  }

  /** Whether the call was turned away before it could have any effect, and may well work in a moment. */
  get isPassingRefusal(): boolean {
    return this.message === 'etcdserver: no leader' || this.message === 'etcdserver: too many requests';
  }

  /** Whether the same call may work later, or on another member. */
  get isPassing(): boolean {
    if (this.isUnsupported) return false;
    return this.code === undefined || PASSING_CODES.includes(this.code) || this.isPassingRefusal;
  }

  /** Whether kine, which has only a part of etcd's API, has refused the call. */
  get isUnsupported(): boolean {
    return / is not supported$|unsupported operations in txn/.test(this.message);
  }

  get isCompacted(): boolean {
    return this.message.endsWith('required revision has been compacted');
  }

  /** Whether etcd's authentication keeps the call from this user. */
  get isDenied(): boolean {
    return this.message.endsWith(': permission denied');
  }

  get isLeaseMissing(): boolean {
    return this.message === 'etcdserver: requested lease not found';
  }

  get isTooLarge(): boolean {
    return /request is too large|too many operations in txn|message larger than max/.test(this.message);
  }

  get isOutOfSpace(): boolean {
    return this.message.endsWith('database space exceeded');
  }
}

/** gRPC's Cancelled, Unknown, DeadlineExceeded and Unavailable. */
const PASSING_CODES = [1, 2, 4, 14];

export const ETCD: Service = {
  // This makes a member that has lost its leader refuse calls and end watches, where it would leave them hanging.
  metadata: { hasleader: 'true' },
  failure: (message, code) => new CallError(message, code),
};
