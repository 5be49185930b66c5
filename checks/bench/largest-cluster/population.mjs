// Fills a server with the nodes, leases and pods of the cluster.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { lease, nodeName, PODS, pod, podName } from '../fixtures.mjs';
import { range } from '../load.mjs';
import { prepare } from '../wire.mjs';

export const LEASES = '/apis/coordination.k8s.io/v1/namespaces/kube-node-lease/leases';
export const PODS_PER_NODE = 30;

export const identityOf = (node) => ({ token: `kubelet-token-${node}` });

/** Gives every node an identity of its own, so that the Node authorizer and NodeRestriction judge its requests. */
export function nodeTokenFlags(nodes) {
  return ({ dir, pki }) => {
    const lines = range(nodes).map((node) => `${identityOf(node).token},system:node:${nodeName(node)},${node},system:nodes\n`);
    const path = join(dir, 'node-tokens.csv');
    writeFileSync(path, `${readFileSync(pki.tokens, 'utf8').trimEnd()}\n${lines.join('')}`);
    return { 'token-auth-file': path };
  };
}

function node(index) {
  const name = nodeName(index);
  const resources = { cpu: '16', memory: '64Gi', pods: '110' };
  return {
    metadata: { name, labels: { 'kubernetes.io/hostname': name, 'kubernetes.io/os': 'linux' } },
    status: {
      capacity: resources,
      allocatable: resources,
      conditions: [{ type: 'Ready', status: 'True', reason: 'KubeletReady' }],
    },
  };
}

/** Pod `index` runs on node `index % nodes`. */
export async function populate(cluster, nodes) {
  await cluster.setUp();
  await cluster.store(nodes, (index) => prepare('POST', '/api/v1/nodes', { body: node(index) }));
  await cluster.store(nodes, (index) => prepare('POST', LEASES, { body: lease(nodeName(index)) }));
  await cluster.store(nodes * PODS_PER_NODE, (index) =>
    prepare('POST', PODS, { body: pod({ name: podName(index), node: index % nodes, app: index % 1000 }) }),
  );
}
