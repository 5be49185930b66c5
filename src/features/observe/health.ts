// /healthz, /livez and /readyz, under the check names that probes and `?exclude=` already use.
import { messageOf, timedOut } from '../../base/errors.ts';
import { metrics } from '../../base/metrics.ts';
import type { Exchange } from '../../http/exchange.ts';
import type { Core } from '../../rest/core.ts';
import { readabilityCheck } from '../../rest/readability.ts';

/** Throws when it fails. */
type Check = () => unknown;
type Checks = ReadonlyMap<string, Check>;

const TEXT = 'text/plain; charset=utf-8';

/** The real server answers before these steps are done. This one listens only afterwards, so whoever can ask is told yes. */
const START_UP_STEPS = `start-apiserver-admission-initializer generic-apiserver-start-informers
  priority-and-fairness-config-consumer priority-and-fairness-filter storage-object-count-tracker-hook
  start-apiextensions-informers start-apiextensions-controllers crd-informer-synced start-system-namespaces-controller
  start-cluster-authentication-info-controller start-kube-apiserver-identity-lease-controller
  start-kube-apiserver-identity-lease-garbage-collector start-legacy-token-tracking-controller
  start-service-ip-repair-controllers rbac/bootstrap-roles scheduling/bootstrap-system-priority-classes
  priority-and-fairness-config-producer bootstrap-controller start-kubernetes-service-cidr-controller
  aggregator-reload-proxy-client-cert start-kube-aggregator-informers apiservice-status-local-available-controller
  apiservice-status-remote-available-controller apiservice-registration-controller apiservice-discovery-controller
  kube-apiserver-autoregistration autoregister-completion apiservice-openapi-controller apiservice-openapiv3-controller`;

const passing = (name: string): [string, Check] => [name, () => {}];

/** Anyone may probe, so callers that overlap share one question to the store. */
function storeCheck({ cache, clock }: Core, timeoutMs: number): Check {
  let pending: Promise<void> | undefined;
  function ask(): Promise<void> {
    const patience = new AbortController();
    const cancel = clock.after(timeoutMs, () => patience.abort(timedOut('the store did not answer')));
    const late = new Promise<never>((_, reject) =>
      patience.signal.addEventListener('abort', () => reject(patience.signal.reason)),
    );
    return Promise.race([cache.store.checkHealth(patience), late]).finally(() => {
      cancel();
      pending = undefined;
    });
  }
  return () => (pending ??= ask());
}

function checksByEndpoint(core: Core): Record<string, Checks> {
  const always = [passing('ping'), passing('log'), ['etcd', storeCheck(core, core.flags['etcd-healthcheck-timeout'])] as const];
  const startUp = START_UP_STEPS.split(/\s+/).map((step) =>
    passing(step === 'autoregister-completion' ? step : `poststarthook/${step}`),
  );
  const { checkKms } = core.cache.store;
  // A restart does not cure a plugin, so /livez leaves it out.
  const kms = checkKms ? [['kms-providers', checkKms] as const] : [];
  const ready = new Map<string, Check>([
    ...always,
    ['etcd-readiness', storeCheck(core, core.flags['etcd-readycheck-timeout'])],
    ...kms,
    ['informer-sync', readabilityCheck(core)],
    ...startUp,
    ['shutdown', () => core.stopping.throwIfAborted()],
  ]);
  return { healthz: new Map([...always, ...kms, ...startUp]), livez: new Map([...always, ...startUp]), readyz: ready };
}

/** Resolves to why the check failed, or to undefined. */
async function runCheck(core: Core, endpoint: string, name: string, check: Check): Promise<string | undefined> {
  let failure: string | undefined;
  try {
    await check();
  } catch (error) {
    failure = messageOf(error);
    if (core.log.isVerbose(2)) core.log.info('A health check failed', { endpoint, check: name, err: failure });
  }
  const registry = core.use(metrics);
  registry
    .gauge('kubernetes_healthcheck', 'Whether a health check last passed.', ['name', 'type'])
    .with(name, endpoint)
    .set(failure === undefined ? 1 : 0);
  registry
    .counter('kubernetes_healthchecks_total', 'Runs of a health check.', ['name', 'status', 'type'])
    .with(name, failure === undefined ? 'success' : 'error', endpoint)
    .add();
  return failure;
}

async function answerAll(core: Core, endpoint: string, checks: Checks, exchange: Exchange): Promise<void> {
  const excluded = new Set(exchange.query.getAll('exclude').map((name) => name.trim()));
  const lines = await Promise.all(
    [...checks].map(async ([name, check]) => {
      if (excluded.delete(name)) return `[+]${name} excluded: ok\n`;
      // Anonymous callers can read this. The reason is at the check's own path, which needs permission.
      return (await runCheck(core, endpoint, name, check)) === undefined
        ? `[+]${name} ok\n`
        : `[-]${name} failed: reason withheld\n`;
    }),
  );
  const hasFailed = lines.some((line) => line.startsWith('[-]'));
  if (excluded.size > 0)
    lines.push(
      `warn: some health checks cannot be excluded: no matches for ${[...excluded].sort().map((name) => JSON.stringify(name))}\n`,
    );
  exchange.setHeader('x-content-type-options', 'nosniff');
  if (hasFailed) exchange.send(500, TEXT, `${lines.join('')}${endpoint} check failed\n`);
  else exchange.send(200, TEXT, exchange.query.has('verbose') ? `${lines.join('')}${endpoint} check passed\n` : 'ok');
}

export function serveHealth(core: Core): void {
  for (const [endpoint, checks] of Object.entries(checksByEndpoint(core))) {
    core.routes.add(`/${endpoint}`, (exchange) => answerAll(core, endpoint, checks, exchange));
    for (const [name, check] of checks) {
      core.routes.add(`/${endpoint}/${name}`, async (exchange) => {
        const failure = await runCheck(core, endpoint, name, check);
        exchange.send(
          failure === undefined ? 200 : 500,
          TEXT,
          failure === undefined ? 'ok' : `internal server error: ${failure}\n`,
        );
      });
    }
  }
}
