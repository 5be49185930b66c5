// What the clients of a drill saw. The load writes it, and the checker reads nothing else.

export interface Operation {
  readonly verb: 'get' | 'create' | 'update' | 'delete';
  readonly key: string;
  /** What a create or update writes, which no other does, or what a get found. */
  readonly value?: string;
  /** The resourceVersion on which an update or delete insisted. */
  readonly expected?: number;
  /** After `unknown` a write may take effect at any later time, or never. */
  readonly outcome: 'ok' | 'absent' | 'conflict' | 'unknown';
  /** Of the object in the reply. */
  readonly revision?: number;
  readonly began: number;
  readonly ended: number;
}

export interface WatchEvent {
  readonly type: 'ADDED' | 'MODIFIED' | 'DELETED';
  readonly key: string;
  readonly value: string;
  readonly revision: number;
}

export interface History {
  readonly operations: readonly Operation[];
  /** All that each watcher got, from before the first operation until after the last, across all of its watches. */
  readonly watchers: readonly (readonly WatchEvent[])[];
}
