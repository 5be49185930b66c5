// What a kubelet asks of the server, with a node's identity: its watches, its lease, its status, and one report for each pod.
import { createInterface } from 'node:readline';
import { connect } from '../../harness/client.mjs';
import { issue } from '../../harness/pki.mjs';
import { expectStatus } from '../load.mjs';

const LEASES = '/apis/coordination.k8s.io/v1/namespaces/kube-node-lease/leases';
const CAPACITY = { cpu: '32', memory: '128Gi', pods: '110' };
/** The kubelet's defaults. */
const [RENEW_MS, REPORT_MS] = [10_000, 300_000];
const STRATEGIC = { 'content-type': 'application/strategic-merge-patch+json' };

const now = () => new Date().toISOString().replace(/\.\d+/, '');
const microNow = () => new Date().toISOString().replace('Z', '000Z');

/** Resolves to the function that stops it. A refused request ends the benchmark. */
export async function startKubelet(server, index) {
  const name = `node-${index}`;
  const client = connect(
    server,
    issue(server.dir, name, server.pki.ca, { user: `system:node:${name}`, groups: ['system:nodes'] }),
  );
  const call = async (method, path, body, headers) =>
    expectStatus(await client.request(method, path, { body, headers }), 200, 201).body;
  const watch = (path, fields = '') =>
    createInterface(client.open('GET', `${path}?watch=1&allowWatchBookmarks=1&fieldSelector=${encodeURIComponent(fields)}`)).on(
      'error',
      () => {},
    );

  function reportNode() {
    const conditions = [{ type: 'Ready', status: 'True', lastHeartbeatTime: now() }];
    return call('PATCH', `/api/v1/nodes/${name}/status`, { status: { conditions } }, STRATEGIC);
  }
  await call('POST', '/api/v1/nodes', { metadata: { name }, status: { capacity: CAPACITY } });
  await reportNode();

  let lease = await call('POST', LEASES, {
    metadata: { name },
    spec: { holderIdentity: name, leaseDurationSeconds: 40, renewTime: microNow() },
  });
  async function renew() {
    lease = await call('PUT', `${LEASES}/${name}`, { ...lease, spec: { ...lease.spec, renewTime: microNow() } });
  }

  let started = 0;
  watch('/api/v1/pods', `spec.nodeName=${name}`).on('line', async (line) => {
    const { type, object } = JSON.parse(line);
    if (type !== 'ADDED') return;
    const status = { phase: 'Running', podIP: `10.244.${index}.${++started}`, conditions: [{ type: 'Ready', status: 'True' }] };
    const { namespace, name: pod } = object.metadata;
    await call('PATCH', `/api/v1/namespaces/${namespace}/pods/${pod}/status`, { status }, STRATEGIC);
  });
  watch('/api/v1/nodes', `metadata.name=${name}`);
  watch('/api/v1/services', 'spec.clusterIP!=None');
  watch('/apis/storage.k8s.io/v1/csidrivers');
  watch('/apis/node.k8s.io/v1/runtimeclasses');

  const timers = [setInterval(renew, RENEW_MS), setInterval(reportNode, REPORT_MS)];
  return () => {
    timers.forEach(clearInterval);
    client.close();
  };
}
