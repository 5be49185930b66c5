import { choice, decimal, duration, integer, path, toggle } from '../flag.ts';

const MODES = ['batch', 'blocking', 'blocking-strict'];
const MODE_HELP = 'Whether requests wait for their events, and with blocking-strict fail when the first cannot be recorded.';
const BUFFER_HELP = 'In batch mode, how many events may wait. Further ones are dropped and counted.';
const SIZE_HELP = 'In batch mode, the most events in one batch.';
const WAIT_HELP = 'In batch mode, how long an unfilled batch waits.';
const THROTTLE_HELP = 'In batch mode, limit the rate of batches.';
const RATE_HELP = 'How many batches a second the limit allows.';
const BURST_HELP = 'How many batches at once the limit allows after a quiet time.';

const truncate = toggle(false, 'Drop the bodies of oversized events, and split oversized batches.');
const maxBatchBytes = integer(10_485_760, 'When truncating, the most bytes in one batch.');
const maxEventBytes = integer(102_400, 'When truncating, the most bytes in one event.');
const version = choice('audit.k8s.io/v1', ['audit.k8s.io/v1'], 'The API version of events.');

export const audit = {
  'audit-policy-file': path('A Policy that says which requests are audited, and in how much detail.'),
  'audit-log-path': path("The file that audit events are appended to; '-' for standard output."),
  'audit-log-format': choice('json', ['json', 'legacy'], 'The format of each line.'),
  'audit-log-maxsize': integer(0, 'The size in megabytes at which the file is rotated. 0 means 100.'),
  'audit-log-maxbackup': integer(0, 'How many rotated files are kept. 0 keeps all.'),
  'audit-log-maxage': integer(0, 'For how many days rotated files are kept. 0 keeps them for ever.'),
  'audit-log-compress': toggle(false, 'Compress rotated files with gzip.'),
  'audit-log-mode': choice('blocking', MODES, MODE_HELP),
  'audit-log-batch-buffer-size': integer(10_000, BUFFER_HELP),
  'audit-log-batch-max-size': integer(1, SIZE_HELP),
  'audit-log-batch-max-wait': duration('0', WAIT_HELP),
  'audit-log-batch-throttle-enable': toggle(false, THROTTLE_HELP),
  'audit-log-batch-throttle-qps': decimal(0, RATE_HELP),
  'audit-log-batch-throttle-burst': integer(0, BURST_HELP),
  'audit-log-truncate-enabled': truncate,
  'audit-log-truncate-max-batch-size': maxBatchBytes,
  'audit-log-truncate-max-event-size': maxEventBytes,
  'audit-log-version': version,
  'audit-webhook-config-file': path('A kubeconfig of a service that audit events are posted to.'),
  'audit-webhook-initial-backoff': duration('10s', 'The pause before a failed post is first tried again.'),
  'audit-webhook-mode': choice('batch', MODES, MODE_HELP),
  'audit-webhook-batch-buffer-size': integer(10_000, BUFFER_HELP),
  'audit-webhook-batch-max-size': integer(400, SIZE_HELP),
  'audit-webhook-batch-max-wait': duration('30s', WAIT_HELP),
  'audit-webhook-batch-throttle-enable': toggle(true, THROTTLE_HELP),
  'audit-webhook-batch-throttle-qps': decimal(10, RATE_HELP),
  'audit-webhook-batch-throttle-burst': integer(15, BURST_HELP),
  'audit-webhook-truncate-enabled': truncate,
  'audit-webhook-truncate-max-batch-size': maxBatchBytes,
  'audit-webhook-truncate-max-event-size': maxEventBytes,
  'audit-webhook-version': version,
};
