// Log lines about single requests.
import { randomInt } from 'node:crypto';
import { formatDuration } from '../../base/go-duration.ts';
import type { Logger } from '../../base/log/logger.ts';
import type { Exchange } from '../../http/exchange.ts';
import { scopeOf, verbOf } from './request-labels.ts';

const MAX_SHOWN_CHARACTERS = 1024;

const shortened = (text = ''): string => text.slice(0, MAX_SHOWN_CHARACTERS);
const oneLine = (text?: string): string => JSON.stringify(shortened(text)).slice(1, -1);

export function logRequest(log: Logger, exchange: Exchange, elapsedMs: number): void {
  log.info('HTTP', {
    verb: verbOf(exchange),
    URI: shortened(exchange.target),
    latency: formatDuration(elapsedMs),
    userAgent: shortened(exchange.header('user-agent')),
    'audit-ID': shortened(exchange.auditId),
    srcIP: exchange.remoteAddress,
    resp: exchange.status,
  });
}

/** For the last audit event of a slow request. */
export function annotateLatency(exchange: Exchange, total: number): void {
  const { queue, storage } = exchange.spent;
  for (const [step, ms] of Object.entries({ total, 'apf-queue-wait': queue, etcd: storage })) {
    if (ms > 0) exchange.annotate(`apiserver.latency.k8s.io/${step}`, formatDuration(ms));
  }
}

/** Says where a slow request's time went, in the form of kube-apiserver's `Trace[…]` blocks. */
export function logTrace(log: Logger, exchange: Exchange, elapsedMs: number): void {
  const { info } = exchange;
  const { queue, admission, storage } = exchange.spent;
  const facts = {
    accept: exchange.header('accept'),
    'audit-id': exchange.auditId,
    client: exchange.remoteAddress,
    'api-group': info.group,
    'api-version': info.version,
    name: info.name,
    subresource: info.subresource,
    namespace: info.namespace,
    protocol: exchange.isHttp2 ? 'HTTP/2.0' : 'HTTP/1.1',
    resource: info.resource,
    scope: scopeOf(exchange),
    url: info.path,
    'user-agent': exchange.header('user-agent'),
    verb: verbOf(exchange),
    code: String(exchange.status),
  };
  const steps = { queue, admission, storage, 'everything else': Math.max(0, elapsedMs - queue - admission - storage) };
  const title = oneLine(info.verb.charAt(0).toUpperCase() + info.verb.slice(1));
  const described = Object.entries(facts).map(([key, value]) => `${key}:${oneLine(value)}`);
  const lines = [
    `"${title}" ${described.join(',')} (${new Date(exchange.receivedAt).toISOString()}) (total time: ${Math.round(elapsedMs)}ms):`,
    ...Object.entries(steps).map(([step, ms]) => `---"Time in ${step}" ${Math.round(ms)}ms`),
    `[${formatDuration(elapsedMs)}] [${formatDuration(elapsedMs)}] END`,
  ];
  const prefix = `Trace[${randomInt(2 ** 31)}]: `;
  log.info(lines.map((line) => prefix + line).join('\n'));
}
