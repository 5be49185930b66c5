// Has a real Prometheus scrape Pinnace, and evaluate the API server rules of kube-prometheus-stack on what it gets.
//
//   node checks/prometheus.mjs MANIFEST
//
// MANIFEST is the chart's output (`helm template`), as YAML or JSON, gzipped or not. `prometheus` must be on the PATH.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { gunzipSync } from 'node:zlib';
import { loadAll } from 'js-yaml';
import { connect } from './harness/client.mjs';
import { freePort, launch, start } from './harness/servers.mjs';

const ROUNDS = 25;
const CONFIG_MAPS = '/api/v1/namespaces/default/configmaps';
const API_SERVICES = '/apis/apiregistration.k8s.io/v1/apiservices';
/** An APIService that is down, and writes that keep failing with 500, must raise these and no others. */
const EXPECTED_ALERTS = ['KubeAPIErrorBudgetBurn', 'KubeAggregatedAPIDown'];

function readRuleGroups(path) {
  const bytes = readFileSync(path);
  const objects = loadAll((path.endsWith('.gz') ? gunzipSync(bytes) : bytes).toString()).flat();
  const groups = objects
    .filter((object) => object?.kind === 'PrometheusRule')
    .flatMap(({ spec }) => spec.groups)
    .filter(({ name }) => name.includes('apiserver'));
  if (groups.length === 0) throw new Error(`${path} has no PrometheusRule with an apiserver group`);
  return groups.map((group) => ({ ...group, interval: '2s' }));
}

async function startPrometheus({ dir, port, pki }, groups) {
  const tls = { ca_file: pki.ca.cert, cert_file: pki.admin.cert, key_file: pki.admin.key };
  const job = (name, path) => ({
    job_name: name,
    metrics_path: path,
    scheme: 'https',
    tls_config: tls,
    static_configs: [{ targets: [`127.0.0.1:${port}`] }],
  });
  const config = {
    global: { scrape_interval: '1s' },
    rule_files: ['rules.json'],
    scrape_configs: [job('apiserver', '/metrics'), job('slis', '/metrics/slis')],
  };
  writeFileSync(join(dir, 'rules.json'), JSON.stringify({ groups }));
  writeFileSync(join(dir, 'prometheus.json'), JSON.stringify(config));
  const address = `127.0.0.1:${await freePort()}`;
  const args = [`--config.file=${dir}/prometheus.json`, `--storage.tsdb.path=${dir}/tsdb`, `--web.listen-address=${address}`];
  const program = launch('prometheus', args, join(dir, 'prometheus.log'));
  const ask = async (path) => (await (await fetch(`http://${address}/api/v1/${path}`)).json()).data;
  return { ...program, ask, query: async (expression) => (await ask(`query?query=${encodeURIComponent(expression)}`)).result };
}

/** Reads and writes in every scope, some of which fail. */
async function exercise(client, round) {
  await client.request('POST', CONFIG_MAPS, { body: { metadata: { name: `map-${round}` } } });
  for (const path of [`${CONFIG_MAPS}/map-${round}`, CONFIG_MAPS, '/api/v1/configmaps', '/readyz'])
    await client.request('GET', path);
  // Too large for the store, and not a resource version: each is a 500, as on kube-apiserver.
  await client.request('GET', `${CONFIG_MAPS}?resourceVersion=x`);
  const body = { metadata: { name: 'large' }, revision: 1, data: { padding: 'x'.repeat(2_000_000) } };
  await client.request('POST', '/apis/apps/v1/namespaces/default/controllerrevisions', { body });
  // Its time is up before this revision comes.
  await client.request('GET', `${CONFIG_MAPS}?resourceVersion=999999999&timeout=10ms`);
}

async function findProblems(prometheus) {
  const { activeTargets } = await prometheus.ask('targets');
  const rules = (await prometheus.ask('rules')).groups.flatMap((group) => group.rules);
  const problems = [
    ...activeTargets.filter(({ health }) => health !== 'up').map(({ lastError }) => `a scrape failed: ${lastError}`),
    ...rules.filter(({ health }) => health !== 'ok').map(({ name, lastError }) => `${name} failed: ${lastError}`),
  ];
  const selectors = rules.flatMap(({ query }) => query.match(/\b(apiserver|aggregator)_\w+(?=[{[])/g) ?? []);
  const records = rules.filter(({ type }) => type === 'recording');
  const recorded = records.map(
    ({ name, labels = {} }) => `${name}{${Object.entries(labels).map(([key, value]) => `${key}="${value}"`)}}`,
  );
  for (const series of new Set([...selectors, ...recorded])) {
    if ((await prometheus.query(series)).length === 0) problems.push(`there is no ${series}`);
  }
  const raised = [...new Set(rules.filter(({ alerts }) => alerts?.length).map(({ name }) => name))].sort();
  if (raised.join() !== EXPECTED_ALERTS.join()) problems.push(`the alerts should be ${EXPECTED_ALERTS}`);
  console.log(`${records.length} recording rules, ${rules.length - records.length} alert rules; raised: ${raised.join(', ')}`);
  return problems;
}

const [manifest] = process.argv.slice(2);
if (!manifest) throw new Error('usage: node checks/prometheus.mjs MANIFEST');
const groups = readRuleGroups(manifest);
const server = await start('product');
const client = connect(server);
try {
  const prometheus = await startPrometheus(server, groups);
  await client.request('GET', '/metrics');
  const service = { namespace: 'default', name: 'absent' };
  const spec = { group: 'down.example', version: 'v1', groupPriorityMinimum: 1, versionPriority: 1, service };
  await client.request('POST', API_SERVICES, { body: { metadata: { name: 'v1.down.example' }, spec } });
  for (let round = 0; round < ROUNDS; round++) await Promise.all([exercise(client, round), sleep(1000)]);
  const problems = await findProblems(prometheus);
  await prometheus.stop();
  console.log([...problems, `prometheus: ${problems.length} problems`].join('\n'));
  process.exitCode = problems.length > 0 ? 1 : 0;
} finally {
  client.close();
  await server.stop();
}
