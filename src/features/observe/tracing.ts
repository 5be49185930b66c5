// Sends a span for each sampled request to an OpenTelemetry collector, by OTLP over gRPC.

import { defaultTextMapGetter, ROOT_CONTEXT, SpanKind, SpanStatusCode, trace } from '@opentelemetry/api';
import { ExportResultCode, W3CTraceContextPropagator } from '@opentelemetry/core';
import { ProtobufTraceSerializer } from '@opentelemetry/otlp-transformer';
import { resourceFromAttributes } from '@opentelemetry/resources';
import * as sdk from '@opentelemetry/sdk-trace-base';
import { messageOf } from '../../base/errors.ts';
import { urlOrNull } from '../../base/url.ts';
import { fileError } from '../../config/files.ts';
import { needed, record, text, wholeNumber, word } from '../../config/shape.ts';
import { readYamlFile } from '../../config/yaml-file.ts';
import type { Exchange, Filter } from '../../http/exchange.ts';
import { Connection } from '../../http/grpc/connection.ts';
import { PLAIN_SERVICE } from '../../http/grpc/plugin.ts';
import { socketFor } from '../../http/grpc/sockets.ts';
import type { Core } from '../../rest/core.ts';
import { tunnels } from '../../rest/tunnels.ts';

const FLAG = 'tracing-config-file';
const EXPORT = '/opentelemetry.proto.collector.trace.v1.TraceService/Export';
const [TIMEOUT_MS, TIMEOUT_AT_SHUTDOWN_MS] = [10_000, 1000];
const MAX_ATTRIBUTE_CHARACTERS = 1024;
/** Anyone else could have all their requests sampled, or write into another's trace. */
const MAY_CONTINUE_TRACES = ['system:masters', 'system:monitoring'];

const configuration = record({
  apiVersion: needed(word(...['v1', 'v1beta1', 'v1alpha1'].map((version) => `apiserver.config.k8s.io/${version}`))),
  kind: needed(word('TracingConfiguration')),
  endpoint: text,
  samplingRatePerMillion: wholeNumber(0, 1_000_000),
});

function urlOf(endpoint: string): string | undefined {
  const socket = /^unix:(?:\/\/)?(.+)$/.exec(endpoint)?.[1];
  if (socket) return `unix://${socket}`;
  const address = endpoint.replace(/^dns:\/*/, '');
  return address.includes('/') ? undefined : urlOrNull(`http://${address}`)?.origin;
}

/** It has the server's own gRPC, so that it follows the egress selector. */
function exporterTo(url: string, core: Core): sdk.SpanExporter {
  async function send(spans: sdk.ReadableSpan[]): Promise<void> {
    const connection = new Connection(url, {}, PLAIN_SERVICE, socketFor(url, {}, core.use(tunnels).controlplane));
    const signal = AbortSignal.timeout(core.stopping.aborted ? TIMEOUT_AT_SHUTDOWN_MS : TIMEOUT_MS);
    const request = Buffer.from(ProtobufTraceSerializer.serializeRequest(spans) ?? []);
    await connection.call(EXPORT, request, { signal }).finally(() => connection.destroy());
  }
  return {
    export: (spans, done) =>
      void send(spans)
        .catch((error) => core.log.error('Spans could not be sent, and are dropped', { err: messageOf(error) }))
        .then(() => done({ code: ExportResultCode.SUCCESS })),
    shutdown: async () => {},
  };
}

/** Without the parts that differ from one object to the next. */
function spanNameOf({ method, info }: Exchange): string {
  if (!info.isResource) return method;
  const root = info.group ? `apis/${info.group}` : 'api';
  const scope = info.namespace && info.resource !== 'namespaces' && 'namespaces/{:namespace}';
  const path = [root, info.version, scope, info.resource, info.name && '{:name}', info.subresource].filter(Boolean).join('/');
  return `${method} /${path}`.slice(0, MAX_ATTRIBUTE_CHARACTERS);
}

export function startTracing(core: Core): Filter | undefined {
  const { flags, log } = core;
  if (!core.features.has('APIServerTracing'))
    return void log.warn(`--${FLAG} has no effect while the gate APIServerTracing is off`);
  const { endpoint = 'localhost:4317', samplingRatePerMillion = 0 } = readYamlFile(FLAG, flags[FLAG], configuration);
  const url = urlOf(endpoint);
  if (!url) throw fileError(FLAG, flags[FLAG], 'its endpoint must be host:port, or a unix: socket');
  const provider = new sdk.BasicTracerProvider({
    resource: resourceFromAttributes({ 'service.name': 'apiserver', 'service.instance.id': core.advertised.address }),
    sampler: new sdk.ParentBasedSampler({ root: new sdk.TraceIdRatioBasedSampler(samplingRatePerMillion / 1_000_000) }),
    spanLimits: { attributeValueLengthLimit: MAX_ATTRIBUTE_CHARACTERS },
    spanProcessors: [new sdk.BatchSpanProcessor(exporterTo(url, core))],
  });
  core.onStop(() => provider.shutdown());
  const tracer = provider.getTracer('pinnace');
  const propagator = new W3CTraceContextPropagator();

  /** The span is made afterwards, when it is known who called. */
  function report(exchange: Exchange): void {
    const claimed = propagator.extract(ROOT_CONTEXT, exchange.headers, defaultTextMapGetter);
    const isTrusted = exchange.user.groups.some((group) => MAY_CONTINUE_TRACES.includes(group));
    const linked = isTrusted ? undefined : trace.getSpanContext(claimed);
    const startTime = Date.now() - (performance.now() - exchange.startedAt);
    const options = { kind: SpanKind.SERVER, startTime, links: linked && [{ context: linked }] };
    const span = tracer.startSpan(spanNameOf(exchange), options, isTrusted ? claimed : ROOT_CONTEXT);
    if (!span.isRecording()) return;
    const { queue, admission, storage } = exchange.spent;
    span.setAttributes({
      'http.request.method': exchange.method,
      'http.response.status_code': exchange.status,
      'url.path': exchange.path,
      'user_agent.original': exchange.header('user-agent'),
      'client.address': exchange.remoteAddress,
      'audit-id': exchange.auditId,
      'pinnace.queue_ms': queue,
      'pinnace.admission_ms': admission,
      'pinnace.storage_ms': storage,
    });
    if (exchange.status >= 500) span.setStatus({ code: SpanStatusCode.ERROR });
    span.end(Date.now());
  }
  return (exchange) => exchange.onEnd(() => report(exchange));
}
