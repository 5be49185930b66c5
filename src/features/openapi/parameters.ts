// The parameters that operations take.
import type { Conditional, Feature } from '../../model/release/features.ts';

export interface Parameter extends Conditional {
  readonly name: string;
  readonly in: 'query' | 'path';
  readonly type: 'string' | 'integer' | 'boolean';
  readonly description: string;
}

const query = (name: string, type: Parameter['type'], description: string, needs?: Feature): Parameter => ({
  name,
  in: 'query',
  type,
  description,
  needs,
});
const inPath = (name: string, description: string): Parameter => ({ name, in: 'path', type: 'string', description });

export const NAME = inPath('name', 'The name of the object.');
export const NAMESPACE = inPath('namespace', 'The namespace to act in.');
export const REST_OF_PATH = inPath('path', 'The path to ask the target for.');
export const PRETTY = query('pretty', 'string', 'Whether to indent the reply. It is the default for browsers, curl and wget.');
export const RESOURCE_VERSION = query('resourceVersion', 'string', 'The revision to read at or after, or to watch from.');

const DRY_RUN = query('dryRun', 'string', 'With `All`, every step runs but nothing is stored.');

export const SELECTING: readonly Parameter[] = [
  query('continue', 'string', 'The token from the previous page, to get the next one.'),
  query('fieldSelector', 'string', 'Keeps the objects whose fields match.'),
  query('labelSelector', 'string', 'Keeps the objects whose labels match.'),
  query('limit', 'integer', 'The most objects for one page.'),
  RESOURCE_VERSION,
  query('resourceVersionMatch', 'string', 'How to take `resourceVersion`: `Exact` or `NotOlderThan`.'),
  query('sendInitialEvents', 'boolean', 'Starts a watch with an event for each present object, and then a bookmark.'),
  query('shardSelector', 'string', 'An alpha option to keep one shard of the objects, which is off.', 'shardOption'),
  query('timeoutSeconds', 'integer', 'Ends the list or watch after this long.'),
];

export const LISTING: readonly Parameter[] = [
  ...SELECTING,
  query('allowWatchBookmarks', 'boolean', 'Lets a watch tell its progress in BOOKMARK events.'),
  query('watch', 'boolean', 'Streams changes in place of a list.'),
];

export const WRITING: readonly Parameter[] = [
  DRY_RUN,
  query('fieldManager', 'string', 'Who makes this change, as `managedFields` will record it. Apply requires it.'),
  query(
    'fieldValidation',
    'string',
    'What to do about unknown and duplicate fields: `Ignore`, `Warn` (the default) or `Strict`.',
  ),
];

export const PATCHING: readonly Parameter[] = [
  ...WRITING,
  query('force', 'boolean', 'Lets an apply take over fields that others own.'),
];

export const DELETING: readonly Parameter[] = [
  DRY_RUN,
  query('gracePeriodSeconds', 'integer', 'How long the object has to shut down. Zero deletes it at once.'),
  query(
    'ignoreStoreReadErrorWithClusterBreakingPotential',
    'boolean',
    'An alpha option for unreadable objects, which is off.',
    'unsafeDeletionOption',
  ),
  query('orphanDependents', 'boolean', 'Deprecated in favour of `propagationPolicy`.'),
  query('propagationPolicy', 'string', 'What happens to dependents: `Orphan`, `Background` or `Foreground`.'),
];

const CONTAINER = query('container', 'string', 'The container, which may be left out when the pod has only one.');
const STREAMS = [
  CONTAINER,
  query('stderr', 'boolean', 'Whether to connect standard error.'),
  query('stdin', 'boolean', 'Whether to connect standard input.'),
  query('stdout', 'boolean', 'Whether to connect standard output.'),
  query('tty', 'boolean', 'Whether to use a terminal.'),
];

/** By subresource. */
export const CONNECTING: Readonly<Record<string, readonly Parameter[]>> = {
  attach: STREAMS,
  exec: [...STREAMS, query('command', 'string', 'The program and its arguments, one in each use. No shell is involved.')],
  portforward: [query('ports', 'integer', 'The ports to forward, which a WebSocket must name.')],
  proxy: [query('path', 'string', 'The path to ask the target for.')],
  log: [
    CONTAINER,
    PRETTY,
    query('follow', 'boolean', 'Keeps streaming new lines.'),
    query('insecureSkipTLSVerifyBackend', 'boolean', "Reads the log without checking the kubelet's certificate."),
    query('limitBytes', 'integer', 'Stops after about this many bytes.'),
    query('previous', 'boolean', "Reads the log of the container's previous run."),
    query('sinceSeconds', 'integer', 'Starts this many seconds ago.'),
    query('stream', 'string', 'Which output to read: `All`, `Stdout` or `Stderr`.', 'logStreamOption'),
    query('tailLines', 'integer', 'Starts this many lines before the end.'),
    query('timestamps', 'boolean', 'Puts the time before each line.'),
  ],
};
