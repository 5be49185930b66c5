// The metrics of requests, under kube-apiserver's names and labels.

import type { TLSSocket } from 'node:tls';
import { isStranger } from '../../../access/authn/users.ts';
import { type Family, type Histogram, metrics, type Value } from '../../../base/metrics.ts';
import type { Exchange } from '../../../http/exchange.ts';
import type { Core } from '../../../rest/core.ts';
import { scopeOf, verbOf } from '../request-labels.ts';

const SLI_SECONDS = [0.05, 0.1, 0.2, 0.4, 0.6, 0.8, 1, 1.25, 1.5, 2, 3, 4, 5, 6, 8, 10, 15, 20, 30, 45, 60];
const SECONDS = [0.005, 0.025, ...SLI_SECONDS];
const BYTES = [1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9];
const CERTIFICATE_SECONDS = [
  0, 1800, 3600, 7200, 21_600, 43_200, 86_400, 172_800, 345_600, 604_800, 2_592_000, 7_776_000, 15_552_000, 31_104_000,
];
const LABELS = ['component', 'group', 'resource', 'scope', 'subresource', 'verb', 'version'];
const NAMED_PATH = /^\/(healthz|livez|readyz|metrics|metrics\/slis|version|api|apis|openapi\/v[23])$/;
const MAX_REMEMBERED = 5000;
/** Where the store's name for what it does is not the verb. */
const STORE_OPERATIONS = new Map([
  ['patch', 'update'],
  ['deletecollection', 'delete'],
  ['watch', 'list'],
]);

/** The series that one sort of request feeds, found once so that each request costs one look-up. */
interface RequestSeries {
  readonly labels: string[];
  readonly dryRun: string;
  readonly totals: Map<number, Value>;
  readonly duration: Histogram;
  readonly size: Histogram;
  /** Undefined for long-running requests, to which no latency objective applies. */
  readonly sli: Histogram | undefined;
  /** Set when such a request has first waited for the store. */
  storage?: Histogram;
}

export class RequestMetrics {
  readonly #core: Core;
  readonly #remembered = new Map<string, RequestSeries>();
  readonly #certificateExpiry = new WeakMap<TLSSocket, number>();
  readonly #total: Family<Value>;
  readonly #terminations: Family<Value>;
  readonly #longRunning: Family<Value>;
  readonly #duration: Family<Histogram>;
  readonly #sli: Family<Histogram>;
  readonly #size: Family<Histogram>;
  readonly #certificates: Histogram;
  readonly #reading: Value;
  readonly #writing: Value;

  constructor(core: Core) {
    const registry = core.use(metrics);
    this.#core = core;
    this.#total = registry.counter('apiserver_request_total', 'Finished requests.', ['code', 'dry_run', ...LABELS]);
    this.#terminations = registry.counter('apiserver_request_terminations_total', 'Requests shed or timed out.', [
      'code',
      ...LABELS,
    ]);
    this.#longRunning = registry.gauge('apiserver_longrunning_requests', 'Open watches and streams.', LABELS);
    this.#duration = registry.histogram(
      'apiserver_request_duration_seconds',
      'How long requests took.',
      ['dry_run', ...LABELS],
      SECONDS,
    );
    this.#sli = registry.histogram(
      'apiserver_request_sli_duration_seconds',
      'How long requests took, less queueing and admission.',
      LABELS,
      SLI_SECONDS,
    );
    this.#size = registry.histogram('apiserver_response_sizes', 'The bytes of replies.', LABELS, BYTES);
    this.#certificates = registry
      .histogram(
        'apiserver_client_certificate_expiration_seconds',
        "The life left in each request's client certificate.",
        [],
        CERTIFICATE_SECONDS,
      )
      .with();
    const inFlight = registry.gauge('apiserver_current_inflight_requests', 'Unfinished requests that are not long-running.', [
      'request_kind',
    ]);
    this.#reading = inFlight.with('readOnly');
    this.#writing = inFlight.with('mutating');
  }

  begin(exchange: Exchange): void {
    this.#observeCertificate(exchange);
    if (!exchange.info.isLongRunning) this.#inFlight(exchange).add();
  }

  /** Only now does a request get series of its own. Otherwise anyone could make thousands, by trying every path. */
  beginServing(exchange: Exchange): void {
    if (!exchange.info.isLongRunning) return;
    const open = this.#longRunning.with(...this.#labelsOf(exchange));
    open.add();
    exchange.onEnd(() => open.add(-1));
  }

  end(exchange: Exchange, elapsedMs: number): void {
    const { status, spent } = exchange;
    const isTerminated = status === 504 || (status === 429 && !exchange.error);
    if (!exchange.info.isLongRunning) this.#inFlight(exchange).add(-1);
    if (isTerminated && !exchange.isAuthorized) this.#countShed(exchange);
    if (!exchange.isAuthorized) return;
    const series = this.#seriesOf(exchange);
    if (!series.totals.has(status)) series.totals.set(status, this.#total.with(String(status), series.dryRun, ...series.labels));
    series.totals.get(status)?.add();
    series.duration.observe(elapsedMs / 1000);
    series.sli?.observe(Math.max(0, elapsedMs - spent.queue - spent.admission) / 1000);
    series.size.observe(exchange.bytesSent);
    if (spent.storage > 0) {
      series.storage ??= this.#storageSeries(exchange, series.labels);
      series.storage.observe(spent.storage / 1000);
    }
    if (isTerminated) this.#terminations.with(String(status), ...series.labels).add();
  }

  #inFlight({ method }: Exchange): Value {
    return method === 'GET' ? this.#reading : this.#writing;
  }

  /** Flow control comes before authorization. What it sheds is counted, but a stranger's path is not named. */
  #countShed(exchange: Exchange): void {
    const labels = isStranger(exchange.user) ? ['', '', '', '', '', verbOf(exchange), ''] : this.#labelsOf(exchange);
    this.#total.with(String(exchange.status), '', ...labels).add();
    this.#terminations.with(String(exchange.status), ...labels).add();
  }

  #storageSeries({ info }: Exchange, [, group = '', resource = '']: string[]): Histogram {
    return this.#core
      .use(metrics)
      .histogram(
        'etcd_request_duration_seconds',
        'How long requests waited for the store.',
        ['group', 'operation', 'resource'],
        SECONDS,
      )
      .with(group, STORE_OPERATIONS.get(info.verb) ?? info.verb, resource);
  }

  #observeCertificate({ socket, receivedAt }: Exchange): void {
    let expiry = this.#certificateExpiry.get(socket);
    if (expiry === undefined) {
      expiry = socket.authorized ? Date.parse(socket.getPeerCertificate()?.valid_to) : 0;
      this.#certificateExpiry.set(socket, expiry);
    }
    if (expiry) this.#certificates.observe((expiry - receivedAt) / 1000);
  }

  /** Only what is served is named, so that no caller can mint series by inventing URLs. */
  #labelsOf(exchange: Exchange): string[] {
    const { isResource, group, version, resource, subresource, path } = exchange.info;
    const served = isResource ? this.#core.catalog.find(group, version, resource) : undefined;
    if (!served) return ['', '', '', '', NAMED_PATH.test(path) ? path : '', verbOf(exchange), ''];
    const part = served.subresources.has(subresource) ? subresource : '';
    return ['apiserver', group, resource, scopeOf(exchange), part, verbOf(exchange), version];
  }

  #seriesOf(exchange: Exchange): RequestSeries {
    const labels = this.#labelsOf(exchange);
    const dryRun = exchange.method !== 'GET' && exchange.query.has('dryRun') ? 'All' : '';
    const key = labels.join() + dryRun;
    let series = this.#remembered.get(key);
    if (series) return series;
    const sli = exchange.info.isLongRunning ? undefined : this.#sli.with(...labels);
    series = {
      labels,
      dryRun,
      totals: new Map(),
      duration: this.#duration.with(dryRun, ...labels),
      size: this.#size.with(...labels),
      sli,
    };
    if (this.#remembered.size < MAX_REMEMBERED) this.#remembered.set(key, series);
    return series;
  }
}
