import { expect, onTestFinished, test, vi } from 'vitest';
import { silentLogger } from '../../../src/base/log/logger.ts';
import { resolveFlags } from '../../../src/config/flags.ts';
import { createLogger } from '../../../src/config/logging.ts';
import { ownServer, useServer } from '../../support/server.ts';

const api = useServer({ flags: { 'disabled-metrics': ['apiserver_response_sizes'] } });

test('a failing store fails the etcd checks by name, and tells anonymous callers no more', async () => {
  expect(await api.as({}).get('/readyz')).toMatchObject({ status: 200, body: 'ok' });
  expect((await api.get('/livez?verbose')).body).toMatch(/^\[\+\]ping ok\n[\s\S]*\nlivez check passed\n$/);
  const broken = vi.spyOn(api.core.cache.store, 'checkHealth').mockRejectedValue(new Error('disk on fire'));
  onTestFinished(() => broken.mockRestore());
  const failed = await api.as({}).get('/readyz');
  expect([failed.status, failed.body.match(/\[-\].*/g)]).toEqual([
    500,
    ['[-]etcd failed: reason withheld', '[-]etcd-readiness failed: reason withheld'],
  ]);
  expect((await api.get('/readyz/etcd')).body).toContain('disk on fire');
  expect((await api.get('/livez?exclude=etcd')).status).toBe(200);
  const slis = (await api.get('/metrics/slis')).body;
  expect(slis).toContain('kubernetes_healthcheck{name="etcd",type="readyz"} 0');
  expect(slis).not.toContain('apiserver_request_total');
});

test("requests are counted under the real labels, and never under a caller's own words", async () => {
  await api.post('/api/v1/namespaces/default/configmaps?dryRun=All', { metadata: { name: 'a' } });
  await api.get('/api/v1/namespaces/default/configmaps');
  await api.watch('/api/v1/secrets?watch=1');
  for (const path of ['/apis/invented/v1/things', '/invented', '/api/v1/nodes/a/invented']) await api.get(path);
  const { body } = await api.get('/metrics');
  const labels = (resource, scope, verb) =>
    `component="apiserver",group="",resource="${resource}",scope="${scope}",subresource="",verb="${verb}",version="v1"`;
  const dryRun = labels('configmaps', 'resource', 'POST').replace(',', ',dry_run="All",');
  expect(body).toContain(`apiserver_request_total{code="201",${dryRun}} 1\n`);
  expect(body).toContain(`apiserver_request_sli_duration_seconds_count{${labels('configmaps', 'namespace', 'LIST')}} 1\n`);
  expect(body).toContain(`apiserver_longrunning_requests{${labels('secrets', 'cluster', 'WATCH')}} 1\n`);
  expect(body).toContain('apiserver_storage_objects{resource="flowschemas.flowcontrol.apiserver.k8s.io"} 11\n');
  expect(body).toMatch(/^nodejs_eventloop_lag_p99_seconds \d/m);
  expect(body).not.toMatch(/invented|apiserver_response_sizes/);
});

test('a slow request logs a trace, and at -v=3 every request logs a line', async () => {
  const info = vi.fn();
  const server = await ownServer({ log: { ...silentLogger, info, isVerbose: (level) => level <= 3 } });
  server.core.routes.add('/slow', (exchange) => {
    exchange.startedAt -= 700;
    exchange.spent.storage = 600;
    exchange.send(200, 'text/plain', '');
  });
  await server.request('GET', '/slow', { headers: { 'audit-id': 'slow-one', 'user-agent': 'probe' } });
  const trace =
    /^Trace\[\d+\]: "Get" .*audit-id:slow-one,client:127.0.0.1,.*user-agent:probe[\s\S]*"Time in storage" 600ms[\s\S]* END$/;
  await expect.poll(() => info.mock.calls).toContainEqual([expect.stringMatching(trace)]);
  expect(info).toHaveBeenCalledWith('HTTP', expect.objectContaining({ verb: 'GET', URI: '/slow', resp: 200 }));
});

test('admission, storage, deprecated APIs and APIServices have their metrics', async () => {
  await api.get('/metrics');
  await api.post('/api/v1/namespaces/default/secrets', { metadata: { name: 'a' } });
  await api.post('/api/v1/namespaces/absent/secrets', { metadata: { name: 'a' } });
  await api.get('/api/v1/componentstatuses/absent');
  const spec = {
    group: 'a.example',
    version: 'v1',
    groupPriorityMinimum: 1,
    versionPriority: 1,
    service: { namespace: 'default', name: 'absent' },
  };
  await api.post('/apis/apiregistration.k8s.io/v1/apiservices', { metadata: { name: 'v1.a.example' }, spec });
  const conditions = [{ type: 'Available', status: 'False', reason: 'ServiceNotFound' }];
  await api.patch('/apis/apiregistration.k8s.io/v1/apiservices/v1.a.example/status', 'merge', { status: { conditions } });
  await expect
    .poll(async () => (await api.get('/metrics')).body.split('\n'))
    .toEqual(
      expect.arrayContaining([
        'apiserver_admission_step_admission_duration_seconds_count{operation="CREATE",rejected="true",type="admit"} 1',
        'apiserver_admission_controller_admission_duration_seconds_count{name="NamespaceLifecycle",operation="CREATE",rejected="true",type="admit"} 1',
        'etcd_request_duration_seconds_count{group="",operation="create",resource="secrets"} 1',
        'apiserver_requested_deprecated_apis{group="",removed_release="",resource="componentstatuses",subresource="",version="v1"} 1',
        'aggregator_unavailable_apiservice{name="v1.apps"} 0',
        'aggregator_unavailable_apiservice{name="v1.a.example"} 1',
        'aggregator_unavailable_apiservice_total{name="v1.a.example",reason="ServiceNotFound"} 1',
      ]),
    );
});

test('/debug/flags/v changes the verbosity of a running server', async () => {
  let text = '';
  const output = { write: (line) => (text += line) };
  const server = await ownServer({ log: createLogger(resolveFlags({}), { stdout: output, stderr: output }) });
  await server.get('/version?unlogged');
  expect((await server.put('/debug/flags/v', 'loud')).status).toBe(400);
  expect((await server.as({ user: 'ann' }).put('/debug/flags/v', '3')).status).toBe(403);
  expect((await server.put('/debug/flags/v', '3')).status).toBe(200);
  await server.get('/version?logged');
  await expect.poll(() => text).toContain('URI="/version?logged"');
  expect(text).not.toContain('unlogged');
});
