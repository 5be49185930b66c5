// One workload's run on one fresh server: its sizes, its timed phases, and the figures it records.
import { start } from '../harness/servers.mjs';
import { Cluster } from './cluster.mjs';
import { discard, makeRestartable } from './lifecycle.mjs';
import { drive, expectStatus, percentile } from './load.mjs';
import { cpuMeter, memory } from './usage.mjs';
import { within } from './waiting.mjs';

/** Five times the defaults: flow control still runs, but neither server is slowed by its queues. */
const FLAGS = { 'max-requests-inflight': 2000, 'max-mutating-requests-inflight': 1000 };
const CLIENTS_PER_CONNECTION = 8;
const WARM_UP_SHARE = 1 / 3;
const SAMPLE_EVERY = 53;
const MAX_SAMPLES = 50;
const TIME_LIMIT_MS = 600_000;

class Run extends Cluster {
  metrics = {};

  constructor(server, { scale, store }, startServer) {
    super(server);
    Object.assign(this, { scale, startServer, isOnEtcd: store === 'etcd' });
  }

  /** An amount of stored data: it follows --scale. */
  stored(count, least = 1) {
    return Math.max(least, Math.round(count * this.scale));
  }

  /** An amount of work: it shrinks with a --scale below 1, for a quick try, but never grows. */
  work(count, least = 1) {
    return Math.max(least, Math.round(count * Math.min(1, this.scale)));
  }

  record(name, value, unit) {
    this.metrics[name] = { value, unit };
  }

  /** A part of another figure, which the mean must not count twice. */
  recordPart(name, value, unit) {
    this.metrics[name] = { value, unit, isPart: true };
  }

  recordMemory() {
    const { rss, peak } = memory(this.server);
    this.record('rss', rss, 'MiB');
    this.record('peak', peak, 'MiB');
  }

  /** Records PHASE.ops, .p50, .p99 and .cpu, for one operation per latency. */
  recordPhase(phase, { latencies, ms, cpu, etcdCpu }, { hasTail = true } = {}) {
    this.record(`${phase}.ops`, latencies.length / (ms / 1000), '/s');
    this.record(`${phase}.p50`, percentile(latencies, 0.5), 'ms');
    if (hasTail) this.record(`${phase}.p99`, percentile(latencies, 0.99), 'ms');
    this.record(`${phase}.cpu`, cpu / latencies.length, 'µs/op');
    if (etcdCpu === undefined) return;
    this.recordPart(`${phase}.apiserver-cpu`, (cpu - etcdCpu) / latencies.length, 'µs/op');
    this.recordPart(`${phase}.etcd-cpu`, etcdCpu / latencies.length, 'µs/op');
  }

  /** Runs `drive` while metering the server's CPU, and etcd's share of it if both servers have one. */
  async metered(options, operate) {
    const cpuUsed = cpuMeter(this.server);
    const etcdUsed = this.isOnEtcd ? cpuMeter({ etcd: this.server.etcd }) : undefined;
    return { ...(await drive(options, operate)), etcdCpu: etcdUsed?.(), cpu: cpuUsed() };
  }

  /**
   * Warms up, times and verifies one phase. Resolves to the number of operations, the warm-up's included.
   *   count or seconds   writes go by count, so that both servers end up holding the same data; reads go by time
   *   send               (wire, index, options) => the reply; it passes `options` on to `wire.send`
   *   status             what every reply must have
   *   verify             (bytes, index) => void; called after the timing, on a sample of the replies
   *   hasTail            false for operations too slow to give a p99
   */
  async phase(name, { clients, count, seconds, send, status = 200, verify, hasTail }) {
    const wires = await this.wires(Math.ceil(clients / CLIENTS_PER_CONNECTION));
    const [kept, dropped] = [{ keep: true }, { keep: false }];
    const samples = [];
    let nextSample = Infinity;
    async function operate(index, client) {
      const isSample = index === nextSample && samples.length < MAX_SAMPLES;
      if (isSample) nextSample += SAMPLE_EVERY + samples.length ** 2; // ever sparser, to reach the end of a long run too
      const reply = await send(wires[client % wires.length], index, isSample ? kept : dropped);
      if (reply.status !== status) expectStatus(reply, status);
      if (isSample) samples.push([reply.bytes, index]);
    }
    const share = (part) => (count ? { count: Math.ceil(count * part) } : { seconds: seconds * part * Math.min(1, this.scale) });

    const first = (await drive({ clients, ...share(WARM_UP_SHARE) }, operate)).latencies.length;
    if (verify) nextSample = first;
    const result = await this.metered({ clients, first, ...share(1) }, operate);
    for (const wire of wires) wire.close();
    for (const sample of samples) await verify(...sample);
    this.recordPhase(name, result, { hasTail });
    return first + result.latencies.length;
  }
}

/** How many operations a phase of `count` makes, with its warm-up: what to prepare requests for. */
export const withWarmUp = (count) => count + Math.ceil(count * WARM_UP_SHARE);

/** Resolves to `{metric: {value, unit}}`, or rejects, with the `metrics` so far, when the server fails or answers wrongly. */
export async function runWorkload(workload, target, { store, scale }) {
  const startServer = () => start(target, { store, flags: FLAGS });
  const run = new Run(makeRestartable(await startServer()), { scale, store }, startServer);
  try {
    await within(TIME_LIMIT_MS * Math.max(1, scale), 'the workload', workload(run));
    return run.metrics;
  } catch (error) {
    throw Object.assign(error, { metrics: run.metrics });
  } finally {
    run.disconnect();
    await discard(run.server);
  }
}
