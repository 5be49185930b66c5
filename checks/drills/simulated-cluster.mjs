// Real Helm and kubectl, and real add-ons, on a simulated cluster. Run it as `pinnace exec --nodes 3 -- node THIS`.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { tool } from '../harness/servers.mjs';
import { isDefinition, isWebhookConfiguration, namespacesOf, readComponents } from '../harness/workloads.mjs';
import { eventually } from '../journeys/support/programs.mjs';

const CHART = join(import.meta.dirname, '../journeys/chart');
const WORKLOADS = ['Deployment', 'StatefulSet', 'DaemonSet'];
/** Each mounts a Secret with a certificate, which only a running program would make. */
const NEEDING_THEIR_OWN = {
  'capi-controller-manager': 'cert-manager',
  'capi-kubeadm-bootstrap-controller-manager': 'cert-manager',
  'capi-kubeadm-control-plane-controller-manager': 'cert-manager',
  'capo-controller-manager': 'cert-manager',
  'rabbitmq-cluster-operator-rabbitmq-messaging-topology-operator': 'cert-manager',
  'envoy-gateway': 'its hook Job',
  'ingress-nginx-controller': 'its hook Job',
  'kube-prometheus-stack-operator': 'its hook Job',
};

const command = (path) => (line, input) =>
  execFileSync(path, line.split(' '), { input, encoding: 'utf8', stdio: 'pipe', maxBuffer: 2 ** 28 });
const kubectl = command(tool('kubectl'));
const get = (line) => JSON.parse(kubectl(`get ${line} -o json`));
const listOf = (items) => JSON.stringify({ apiVersion: 'v1', kind: 'List', items });
const imagesOf = (selector) => get(`pods -l ${selector}`).items.map(({ spec }) => spec.containers[0].image);

function step(title, work) {
  const began = performance.now();
  work();
  console.log(`ok   ${title} (${((performance.now() - began) / 1000).toFixed(1)} s)`);
}

for (const release of ['1.29', '1.34']) {
  const helm = command(tool('helm', release));
  const title = `helm ${helm('version --short').trim()}`;
  step(`${title} installs, runs a hook, upgrades and uninstalls`, () => {
    helm(`install shop ${CHART} --wait --timeout 60s`);
    assert.equal(get('job/migration').status.succeeded, 1);
    helm(`upgrade shop ${CHART} --set image=example.test/shop:2,replicas=3 --wait --timeout 60s`);
    assert.equal(get('deployment/shop').status.availableReplicas, 3);
    helm('uninstall shop --wait --timeout 60s');
    kubectl('delete crd/shelves.shop.example.test job/migration');
  });
}

for (const kind of WORKLOADS) {
  const name = kind.toLowerCase();
  const template = { metadata: { labels: { app: name } }, spec: { containers: [{ name: 'main', image: 'app:1' }] } };
  const spec = { selector: { matchLabels: { app: name } }, template, replicas: kind === 'DaemonSet' ? undefined : 3 };
  step(`kubectl rolls a ${kind} out and back`, () => {
    kubectl('create -f -', JSON.stringify({ apiVersion: 'apps/v1', kind, metadata: { name }, spec }));
    for (const change of [`set image ${name}/${name} main=app:2`, `rollout undo ${name}/${name}`]) {
      kubectl(change);
      kubectl(`rollout status ${name}/${name} --timeout 60s`);
    }
    assert.deepEqual(imagesOf(`app=${name}`), ['app:1', 'app:1', 'app:1']);
    assert.deepEqual(kubectl(`rollout history ${name}/${name}`).match(/^\d+/gm), ['2', '3']);
  });
}

step('kubectl drains a node within a disruption budget', () => {
  kubectl('create pdb kept --selector app=deployment --min-available 2');
  kubectl('drain node-1 --ignore-daemonsets --timeout 60s');
  assert.deepEqual(
    get('pods --field-selector spec.nodeName=node-1').items.map(({ metadata }) => metadata.labels.app),
    ['daemonset'],
  );
  kubectl('uncordon node-1');
});

step('kubectl waits for a Job, reads logs, and is told why it cannot exec', () => {
  kubectl('create job task --image task');
  kubectl('wait --for condition=Complete job/task --timeout 60s');
  kubectl('run talker --image app --annotations pinnace.test/logs=hello');
  kubectl('wait --for condition=Ready pod/talker --timeout 60s');
  assert.equal(kubectl('logs talker'), 'hello\n');
  assert.throws(() => kubectl('exec talker -- sh'), /it is simulated, and runs no process/);
});

const isReady = ({ spec, status }) =>
  status.numberReady === undefined
    ? (status.readyReplicas ?? 0) === spec.replicas
    : status.numberReady === status.desiredNumberScheduled;

/** Webhooks are left out, since no pod answers them. So are custom objects and StorageClasses, which need their controllers. */
function install(objects) {
  const builtIn = ({ apiVersion }) =>
    /^(v1|[a-z]+\/v\d|(rbac\.authorization|networking|scheduling)\.k8s\.io\/v1)$/.test(apiVersion);
  const kept = objects.filter((object) => builtIn(object) && !isDefinition(object) && !isWebhookConfiguration(object));
  if (kept.length > 0) kubectl('apply --server-side --force-conflicts -f -', listOf([...namespacesOf(kept), ...kept]));
  return kept.filter(({ kind }) => WORKLOADS.includes(kind));
}

const installed = Object.values(readComponents()).flatMap(install);
if (installed.length > 0) {
  const waiting = () => get('deployments,statefulsets,daemonsets -A').items.filter((one) => !isReady(one));
  await eventually('the add-ons are ready', () =>
    assert.deepEqual(
      waiting()
        .map(({ metadata }) => metadata.name)
        .sort(),
      Object.keys(NEEDING_THEIR_OWN).sort(),
    ),
  );
  console.log(`ok   ${installed.length - waiting().length} of the add-ons' ${installed.length} workloads are ready`);
  for (const [name, maker] of Object.entries(NEEDING_THEIR_OWN)) console.log(`     ${name} waits for a Secret from ${maker}`);
}
