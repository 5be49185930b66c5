// Starts the real kube-controller-manager and kube-scheduler with their own identities, as kubeadm does.
import assert from 'node:assert/strict';
import { freePort } from '../../harness/servers.mjs';
import { eventually } from './programs.mjs';

async function startLeader(j, name, flags) {
  const { kubeconfig } = j.identity(`system:${name}`);
  const component = j.component(name, {
    kubeconfig,
    'authentication-kubeconfig': kubeconfig,
    'authorization-kubeconfig': kubeconfig,
    'bind-address': '127.0.0.1',
    'secure-port': await freePort(),
    'leader-elect': true,
    'leader-elect-lease-duration': '90s', // a busy machine must not cost it the lease
    'leader-elect-renew-deadline': '60s',
    ...flags,
  });
  await eventually(`${name} holds its lease`, async () => {
    const lease = await j.api.get(`/apis/coordination.k8s.io/v1/namespaces/kube-system/leases/${name}`).catch(() => undefined);
    assert.ok(lease?.spec.holderIdentity, `its log ends:\n${component.log().slice(-2000)}`);
  });
  return component;
}

export async function startControllerManager(j) {
  const { ca, serviceAccountKey } = j.server.pki;
  const manager = await startLeader(j, 'kube-controller-manager', {
    controllers: '*,bootstrapsigner,tokencleaner',
    'use-service-account-credentials': true,
    'service-account-private-key-file': serviceAccountKey,
    'root-ca-file': ca.cert,
    'cluster-signing-cert-file': ca.cert,
    'cluster-signing-key-file': ca.key,
    'node-monitor-grace-period': '300s',
    'flex-volume-plugin-dir': j.path('volume-plugins'),
    'kube-api-qps': 100,
    'kube-api-burst': 200,
  });
  await eventually('the controllers furnish the default namespace', async () => {
    const urls = ['serviceaccounts/default', 'configmaps/kube-root-ca.crt'].map((rest) => `/api/v1/namespaces/default/${rest}`);
    for (const url of urls) assert.ok(!(await j.api.isGone(url)), `no ${url}; the log ends:\n${manager.log().slice(-2000)}`);
  });
  return manager;
}

export const startScheduler = (j) => startLeader(j, 'kube-scheduler', {});

export const startComponents = (j) => Promise.all([startControllerManager(j), startScheduler(j)]);

/** The warning and error lines of a component's log that match none of `expected`. */
export function complaints(component, expected) {
  const lines = component
    .log()
    .split('\n')
    .filter((line) => /^[WEF]\d{4} |"Warning: /.test(line));
  return lines.filter((line) => !expected.some((pattern) => pattern.test(line)));
}
