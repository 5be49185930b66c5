// /metrics and /metrics/slis, with the gauges that are read only when somebody asks. Loaded at the first scrape.

import { monitorEventLoopDelay } from 'node:perf_hooks';
import { metrics, type Registry } from '../../../base/metrics.ts';
import { nextTurn, shouldYield } from '../../../base/runtime/scheduler.ts';
import type { Exchange } from '../../../http/exchange.ts';
import { sendBytes } from '../../../http/reply.ts';
import { GATES, type Gate } from '../../../model/release/gates.ts';
import { stateIn } from '../../../model/release/history.ts';
import { gitVersion } from '../../../model/release/version.ts';
import type { Core } from '../../../rest/core.ts';
import { reportApiServices } from './api-services.ts';

const CONTENT_TYPE = 'text/plain; version=0.0.4; charset=utf-8; escaping=underscores';
const SLI_METRICS = ['kubernetes_healthcheck', 'kubernetes_healthchecks_total', 'process_start_time_seconds'];
const LOOP_SAMPLE_MS = 20;

function collectProcess(registry: Registry): void {
  const { user, system } = process.cpuUsage();
  const { rss, heapUsed, external } = process.memoryUsage();
  registry
    .counter('process_cpu_seconds_total', 'CPU time used.')
    .with()
    .set((user + system) / 1e6);
  registry
    .gauge('process_start_time_seconds', 'When the process started.')
    .with()
    .set(performance.timeOrigin / 1000);
  registry.gauge('process_resident_memory_bytes', 'Resident memory.').with().set(rss);
  registry.gauge('nodejs_heap_size_used_bytes', 'The JavaScript heap in use.').with().set(heapUsed);
  registry
    .gauge('nodejs_external_memory_bytes', 'Memory outside the JavaScript heap, cached objects included.')
    .with()
    .set(external);
}

function collectObjectCounts({ catalog, objects }: Core, registry: Registry): void {
  const byId = registry.gauge('apiserver_storage_objects', 'Stored objects.', ['resource']);
  const byGroup = registry.gauge('apiserver_resource_objects', 'Stored objects.', ['group', 'resource']);
  byId.clear();
  byGroup.clear();
  for (const { id, group, resource } of catalog.resources().filter(({ isStored }) => isStored)) {
    const { size } = objects.view(id);
    byId.with(id).set(size);
    byGroup.with(group, resource).set(size);
  }
}

/** Each scrape asks for the next one: metrics are wanted most while the store does not answer, so none waits for it. */
function storeSizeCollector({ cache: { store } }: Core, registry: Registry): () => void {
  const gauge = registry.gauge('apiserver_storage_size_bytes', "The size of the store's database.", ['storage_cluster_id']);
  let isAsking = false;
  return async () => {
    if (isAsking || !store.sizeBytes) return;
    isAsking = true;
    const bytes = await store.sizeBytes().catch(() => undefined);
    if (bytes !== undefined) gauge.with('etcd-0').set(bytes);
    isAsking = false;
  };
}

/** Sampling wakes the process, so it begins only once metrics are known to be wanted. */
function measureLoopDelay(core: Core, registry: Registry): void {
  const delays = monitorEventLoopDelay({ resolution: LOOP_SAMPLE_MS });
  delays.enable();
  core.onStop(() => void delays.disable());
  registry.onScrape(() => {
    for (const [name, nanoseconds] of Object.entries({
      p50: delays.percentile(50),
      p99: delays.percentile(99),
      max: delays.max,
    })) {
      const gauge = registry.gauge(`nodejs_eventloop_lag_${name}_seconds`, 'How late the event loop ran since the last scrape.');
      gauge.with().set(Math.max(0, nanoseconds / 1e6 - LOOP_SAMPLE_MS) / 1000);
    }
    delays.reset();
  });
}

function reportGates({ features }: Core, registry: Registry): void {
  const enabled = registry.gauge('kubernetes_feature_enabled', 'Whether a feature gate is on.', ['name', 'stage']);
  for (const [name, history] of Object.entries(GATES)) {
    const { stage } = stateIn(history, features.release);
    if (stage !== undefined) enabled.with(name, stage).set(Number(features.has(name as Gate)));
  }
}

function scrapedRegistry(core: Core): Registry {
  const registry = core.use(metrics);
  const minor = core.features.release;
  registry
    .gauge('kubernetes_build_info', 'The release that is served.', ['git_version', 'major', 'minor', 'platform'])
    .with(gitVersion(minor), '1', String(minor), `${process.platform}/${process.arch.replace('x64', 'amd64')}`)
    .set(1);
  registry.onScrape(() => collectProcess(registry));
  registry.onScrape(() => collectObjectCounts(core, registry));
  registry.onScrape(storeSizeCollector(core, registry));
  reportApiServices(core, registry);
  reportGates(core, registry);
  measureLoopDelay(core, registry);
  return registry;
}

export async function answerScrape(core: Core, exchange: Exchange): Promise<void> {
  const isWanted = (name: string): boolean =>
    !core.flags['disabled-metrics'].includes(name) && (exchange.path === '/metrics' || SLI_METRICS.includes(name));
  const pieces: Buffer[] = [];
  for (const family of core.use(scrapedRegistry).scrape()) {
    for (const piece of isWanted(family.name) ? family.render() : []) {
      pieces.push(Buffer.from(piece));
      if (shouldYield()) await nextTurn(exchange);
    }
  }
  await sendBytes(exchange, 200, CONTENT_TYPE, Buffer.concat(pieces));
}
