import { choice, duration, integer, list, path, text, toggle, withoutEffect } from '../flag.ts';

const PROTOBUF = 'application/vnd.kubernetes.protobuf';
const ALWAYS_CACHED = 'every resource is always served from the cache, whose history sizes itself';

export const storage = {
  'data-dir': path('The folder of the embedded store. Give this or --etcd-servers.'),
  'etcd-servers': list([], 'The URLs of the etcd members to store data in.'),
  'etcd-servers-overrides': list([], 'Another etcd for particular built-in resources: group/resource#url;url.'),
  'etcd-prefix': text('/registry', 'What every stored key begins with.'),
  'etcd-cafile': path("The CA that etcd's certificates are checked against."),
  'etcd-certfile': path('The client certificate shown to etcd.'),
  'etcd-keyfile': path('The private key of --etcd-certfile.'),
  'etcd-compaction-interval': duration('5m', 'How often old revisions are dropped from the store. 0 never drops them.'),
  'etcd-healthcheck-timeout': duration('2s', 'How long the etcd health check waits for the store.'),
  'etcd-readycheck-timeout': duration('2s', 'How long the etcd-readiness check waits for the store.'),
  'encryption-provider-config': path(
    'An EncryptionConfiguration that says which resources are encrypted at rest, and with which keys.',
  ),
  'encryption-provider-config-automatic-reload': toggle(false, 'Reload --encryption-provider-config when it changes.'),
  'snapshot-dir': path('A folder in which the server saves snapshots of its store on a schedule.'),
  'snapshot-interval': {
    ...duration('1h', 'How often a snapshot is saved in --snapshot-dir.'),
    problem: (value: number) => (value >= 1000 ? undefined : 'must be 1s or more'),
  },
  'snapshot-keep': {
    ...integer(24, "How many of this cluster's snapshots are kept in --snapshot-dir."),
    problem: (value: number) => (Number.isInteger(value) && value >= 1 ? undefined : 'must be a whole number, 1 or more'),
  },
  'event-ttl': duration('1h', 'How long Events are kept.'),
  'lease-reuse-duration-seconds': integer(60, 'Expiring keys that are written within this many seconds share one etcd lease.'),
  'storage-backend': choice('', ['etcd3'], 'The protocol of --etcd-servers.'),
  'storage-media-type': withoutEffect(
    choice(PROTOBUF, [PROTOBUF, 'application/json'], 'The format of stored objects.'),
    'built-in kinds are read in either format and written as protobuf, which kube-apiserver reads whatever this says',
  ),
  'storage-initialization-timeout': withoutEffect(
    duration('1m', 'How long readiness waits for the caches to fill.'),
    'the server is ready only once its cache is full',
  ),
  'etcd-count-metric-poll-period': withoutEffect(
    duration('1m', 'How often objects are counted for metrics.'),
    'objects are counted in the cache at each scrape',
  ),
  'etcd-db-metric-poll-interval': withoutEffect(
    duration('30s', "How often the store's size is read for metrics."),
    'nothing is polled between scrapes',
  ),
  'watch-cache': withoutEffect(toggle(true, 'Serve reads and watches from a cache.'), ALWAYS_CACHED),
  'watch-cache-sizes': withoutEffect(list([], 'Turns the cache off for particular resources.'), ALWAYS_CACHED),
  'delete-collection-workers': withoutEffect(
    integer(1, 'How many objects of a collection are deleted at once.'),
    'the server chooses this itself',
  ),
};
