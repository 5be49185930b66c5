import { choice, duration, integer, list, pairs, path, refused, text, toggle, withoutEffect } from '../flag.ts';

const UNBUFFERED = 'log lines are not buffered';
const GO_PROFILER = "Go's profiler does not exist here; use node --cpu-prof";
const BOUNDED_LABELS = 'label values are not filtered, and each metric has a fixed limit of series';
const infoBuffer = withoutEffect(text('', 'The size of the buffer for informational lines.'), UNBUFFERED);

export const logging = {
  v: integer(0, 'How much to log. From 3, every request is logged.'),
  'logging-format': choice('text', ['text', 'json'], "The format of log lines: klog's text, or one JSON object a line."),
  'log-text-split-stream': toggle(false, 'In text format, write informational lines to standard output.'),
  'log-json-split-stream': toggle(false, 'In JSON format, write informational lines to standard output.'),
  'disabled-metrics': list([], 'The names of metrics to leave out of /metrics.'),
  'record-requests': toggle(true, 'Remember recent requests in memory, for "pinnace why". kube-apiserver has no such flag.'),
  profiling: toggle(true, "Serve the debug endpoints of priority and fairness. Go's /debug/pprof is never served."),
  vmodule: withoutEffect(text('', 'Verbosity for particular Go source files.'), 'it names Go source files; use -v'),
  'log-flush-frequency': withoutEffect(duration('5s', 'How often buffered log lines are written.'), UNBUFFERED),
  'log-text-info-buffer-size': infoBuffer,
  'log-json-info-buffer-size': infoBuffer,
  'contention-profiling': withoutEffect(toggle(false, 'Profile blocked goroutines.'), GO_PROFILER),
  'debug-socket-path': withoutEffect(path('A socket that serves profiles.'), GO_PROFILER),
  'show-hidden-metrics-for-version': withoutEffect(text('', 'Show the metrics that a release hid.'), 'no metric is hidden'),
  'allow-metric-labels': withoutEffect(pairs('The label values that metrics may have.'), BOUNDED_LABELS),
  'allow-metric-labels-manifest': withoutEffect(path('A file of the label values that metrics may have.'), BOUNDED_LABELS),
  'tracing-config-file': path('A TracingConfiguration: where OpenTelemetry spans of requests are sent, and how many.'),
  'enable-logs-handler': refused(toggle(false, "Serve the host's /var/log under /logs."), "the host's files are never served"),
};
