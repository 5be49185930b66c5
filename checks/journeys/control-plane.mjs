// The real kube-controller-manager and kube-scheduler at work, with two simulated nodes.
import assert from 'node:assert/strict';
import { X509Certificate } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { complaints, startControllerManager, startScheduler } from './support/components.mjs';
import { holds, names, object, podTemplate, workload } from './support/objects.mjs';
import { eventually } from './support/programs.mjs';
import { startNode } from './support/simulated-node.mjs';

/** What the two components also complain of when they run against the reference. */
const USUAL_COMPLAINTS = [
  // Races that their caches lose now and then
  /the object has been modified|StorageError: invalid object|[Pp]recondition failed|does not match the UID in record/,
  /\\?"(web|db|agent|task|background|foreground|orphan|greedy|guarded|shared|team|budget)[\w.-]*\\?" (not found|already exists)/,
  /is already assigned to node|EndpointSlice informer cache is out of date/,
  // Refusals that the steps ask for
  /exceeded quota: budget|is being terminated|unexpected items still remain in namespace|some content remains in the namespace/,
  // Nothing to do with the server's replies
  /Flexvolume plugin directory|skipping controller|controller is disabled|resync ?[pP]eriod|running PostFilter plugins|cloud provider/,
];

const CORE = '/api/v1/namespaces/default';
const APPS = '/apis/apps/v1/namespaces/default';
const podsOf = (j, app) => j.api.list(`${CORE}/pods?labelSelector=app%3D${app}`);
const replicaSetsOf = (j, app) => j.api.list(`${APPS}/replicasets?labelSelector=app%3D${app}`);
const rolledOut = (j, target) => j.kubectl(`rollout status ${target} --timeout 180s`);
const imagesOf = async (j, app) => (await podsOf(j, app)).map((pod) => pod.spec.containers[0].image);

async function deploy(j, name, spec) {
  await j.apply(workload('Deployment', name, { replicas: 2, ...spec }));
  await rolledOut(j, `deployment/${name}`);
}

export default {
  async 'the controller manager wins its lease and furnishes the default namespace'(j) {
    j.kept.manager = await startControllerManager(j);
    const { data } = await j.get('configmap kube-root-ca.crt');
    assert.equal(data['ca.crt'], readFileSync(j.server.pki.ca.cert, 'utf8'));
  },

  async 'the scheduler wins its lease'(j) {
    j.kept.scheduler = await startScheduler(j);
  },

  async 'the aggregated cluster roles are filled in'(j) {
    await eventually('the view role covers deployments', async () => {
      const { rules } = await j.api.get('/apis/rbac.authorization.k8s.io/v1/clusterroles/view');
      assert.ok(rules?.some((rule) => rule.resources.includes('deployments')));
    });
  },

  async 'two nodes register, hold leases and lose the not-ready taint'(j) {
    j.kept.nodes = [await startNode(j, 1), await startNode(j, 2)];
    await eventually('no node is tainted', async () =>
      assert.deepEqual(
        (await j.api.list('/api/v1/nodes')).flatMap((node) => node.spec.taints ?? []),
        [],
      ),
    );
    assert.match(await j.kubectl('get nodes'), /node-1 +Ready .*\nnode-2 +Ready /);
  },

  async 'a deployment rolls out over both nodes'(j) {
    await deploy(j, 'web', { replicas: 4 });
    const pods = await podsOf(j, 'web');
    assert.deepEqual([...new Set(pods.map((pod) => pod.spec.nodeName))].sort(), ['node-1', 'node-2']);
    assert.ok(pods.every((pod) => holds(pod, 'PodScheduled') && pod.spec.volumes[0].name.startsWith('kube-api-access-')));
    await eventually('the scheduler reports an event', async () =>
      assert.match(await j.kubectl('get events --field-selector reason=Scheduled'), /assigned default\/web-/),
    );
  },

  async 'a new image rolls out, and rollout undo brings the old one back'(j) {
    await j.kubectl('set image deployment/web main=example.test/app:2');
    await rolledOut(j, 'deployment/web');
    await eventually('only new pods are left', async () =>
      assert.deepEqual(await imagesOf(j, 'web'), Array(4).fill('example.test/app:2')),
    );
    await j.kubectl('rollout undo deployment/web');
    await rolledOut(j, 'deployment/web');
    await eventually('only old pods are left', async () =>
      assert.deepEqual(await imagesOf(j, 'web'), Array(4).fill('example.test/app:1')),
    );
    assert.deepEqual((await j.kubectl('rollout history deployment/web')).match(/^\d+/gm), ['2', '3']);
    assert.equal((await replicaSetsOf(j, 'web')).length, 2);
  },

  async 'a service gets endpoint slices that follow its pods'(j) {
    await j.kubectl('expose deployment web --port 80');
    const matchesPods = (count) => async () => {
      const slices = await j.api.list(
        '/apis/discovery.k8s.io/v1/namespaces/default/endpointslices?labelSelector=kubernetes.io/service-name%3Dweb',
      );
      const addresses = slices.flatMap((slice) => slice.endpoints ?? []).flatMap((endpoint) => endpoint.addresses);
      assert.deepEqual(addresses.sort(), (await podsOf(j, 'web')).map((pod) => pod.status.podIP).sort());
      assert.equal((await j.api.get(`${CORE}/endpoints/web`)).subsets[0].addresses.length, count);
    };
    await eventually('four endpoints', matchesPods(4));
    await j.kubectl('scale deployment web --replicas 2');
    await eventually('two endpoints', matchesPods(2));
  },

  async 'a stateful set starts in order on bound volumes, and updates'(j) {
    const storage = { accessModes: ['ReadWriteOnce'], storageClassName: 'manual' };
    const volume = (name) =>
      object('v1', 'PersistentVolume', name, {
        spec: { ...storage, capacity: { storage: '1Gi' }, hostPath: { path: `/${name}` } },
      });
    const volumeClaimTemplates = [
      { metadata: { name: 'data' }, spec: { ...storage, resources: { requests: { storage: '1024Mi' } } } },
    ];
    await j.apply([
      volume('disk-a'),
      volume('disk-b'),
      workload('StatefulSet', 'db', { replicas: 2, serviceName: 'db', volumeClaimTemplates }),
    ]);
    await rolledOut(j, 'statefulset/db');
    assert.match(await j.kubectl('get pvc'), /data-db-0 +Bound +disk-.*\ndata-db-1 +Bound +disk-/);
    await j.kubectl('set image statefulset/db main=example.test/app:2');
    await rolledOut(j, 'statefulset/db');
    assert.deepEqual(names(await podsOf(j, 'db')), ['db-0', 'db-1']);
    assert.deepEqual(await imagesOf(j, 'db'), Array(2).fill('example.test/app:2'));
    assert.equal((await j.get('controllerrevisions -l app=db')).items.length, 2);
  },

  async 'a daemon set puts one pod on each node'(j) {
    await j.apply(workload('DaemonSet', 'agent'));
    await rolledOut(j, 'daemonset/agent');
    assert.deepEqual((await podsOf(j, 'agent')).map((pod) => pod.spec.nodeName).sort(), ['node-1', 'node-2']);
  },

  async 'an indexed job completes, and is removed when its time to live ends'(j) {
    const spec = {
      completions: 3,
      parallelism: 2,
      completionMode: 'Indexed',
      template: podTemplate('task', { restartPolicy: 'Never' }),
    };
    await j.apply(object('batch/v1', 'Job', 'task', { spec }));
    await j.kubectl('wait job/task --for condition=Complete --timeout 180s');
    assert.equal((await j.get('job task')).status.completedIndexes, '0-2');
    await j.kubectl(`patch job task -p '{"spec":{"ttlSecondsAfterFinished":0}}'`);
    await eventually(
      'the job and its pods are gone',
      async () => (await j.api.isGone('/apis/batch/v1/namespaces/default/jobs/task')) && (await podsOf(j, 'task')).length === 0,
    );
  },

  async 'background deletion collects the dependents'(j) {
    await deploy(j, 'background');
    await j.kubectl('delete deployment background');
    await eventually('they are collected', async () =>
      assert.deepEqual(names([...(await replicaSetsOf(j, 'background')), ...(await podsOf(j, 'background'))]), []),
    );
  },

  async 'foreground deletion keeps the owner until its last dependent is gone'(j) {
    await deploy(j, 'foreground');
    const [held] = names(await podsOf(j, 'foreground'));
    await j.kubectl(`patch pod ${held} -p '{"metadata":{"finalizers":["example.test/hold"]}}'`);
    await j.kubectl('delete deployment foreground --cascade=foreground --wait=false');
    await eventually('only the held pod is left', async () => assert.deepEqual(names(await podsOf(j, 'foreground')), [held]));
    assert.deepEqual((await j.get('deployment foreground')).metadata.finalizers, ['foregroundDeletion']);
    await j.kubectl(`patch pod ${held} --type merge -p '{"metadata":{"finalizers":null}}'`);
    await eventually('the deployment is gone', () => j.api.isGone(`${APPS}/deployments/foreground`));
  },

  async 'orphan deletion leaves the dependents without an owner'(j) {
    await deploy(j, 'orphan');
    await j.kubectl('delete deployment orphan --cascade=orphan --timeout 120s');
    const [replicaSet] = await replicaSetsOf(j, 'orphan');
    assert.equal(replicaSet.metadata.ownerReferences, undefined);
    assert.equal((await podsOf(j, 'orphan')).length, 2);
  },

  async 'a quota counts usage and refuses what exceeds it'(j) {
    const used = async () => (await j.api.get('/api/v1/namespaces/team/resourcequotas/budget')).status.used;
    await j.kubectl('create namespace team');
    await j.kubectl('create quota budget -n team --hard pods=2,requests.cpu=1');
    await eventually('usage is counted', async () => assert.deepEqual(await used(), { pods: '0', 'requests.cpu': '0' }));
    await j.apply(workload('Deployment', 'greedy', { replicas: 3 }), '-n team');
    await eventually('two pods run and the third is refused', async () => {
      const { status } = await j.api.get('/apis/apps/v1/namespaces/team/deployments/greedy');
      assert.equal(status.readyReplicas, 2);
      assert.match(JSON.stringify(status.conditions), /exceeded quota: budget/);
      assert.deepEqual(await used(), { pods: '2', 'requests.cpu': '20m' });
    });
    await j.kubectl('scale deployment greedy -n team --replicas 1');
    await eventually('usage falls', async () => assert.deepEqual(await used(), { pods: '1', 'requests.cpu': '10m' }));
  },

  async 'a deleted namespace refuses new objects, is emptied, and goes'(j) {
    await j.apply(object('v1', 'ConfigMap', 'held', { metadata: { finalizers: ['example.test/hold'] } }), '-n team');
    await j.kubectl('delete namespace team --wait=false');
    await j.kubectl.refused('create configmap late -n team', /is being terminated/);
    await eventually('it reports what holds it', async () =>
      holds(await j.api.get('/api/v1/namespaces/team'), 'NamespaceFinalizersRemaining'),
    );
    await j.kubectl(`patch configmap held -n team --type merge -p '{"metadata":{"finalizers":null}}'`);
    await eventually('the namespace is gone', () => j.api.isGone('/api/v1/namespaces/team'));
    assert.deepEqual((await j.get('all,configmaps,serviceaccounts,quota -n team')).items, []);
  },

  async 'drain is held back by a disruption budget, and finishes once it allows'(j) {
    await j.kubectl('cordon node-2');
    await deploy(j, 'guarded');
    await j.kubectl('uncordon node-2');
    await j.kubectl('create pdb guarded --selector app=guarded --min-available 2');
    await j.kubectl('wait pdb/guarded --for jsonpath={.status.currentHealthy}=2 --timeout 120s');
    const drain = j.kubectl.background('drain node-1 --ignore-daemonsets --timeout 240s');
    await eventually('an eviction is refused', () => assert.match(drain.stderr, /guarded.*will retry.*disruption budget/));
    await j.kubectl(`patch pdb guarded -p '{"spec":{"minAvailable":1}}'`);
    assert.equal((await drain.ended).code, 0, drain.stderr);
    const left = await j.api.list('/api/v1/pods?fieldSelector=spec.nodeName%3Dnode-1');
    assert.deepEqual(
      left.map((pod) => pod.metadata.labels.app),
      ['agent'],
    );
    await j.kubectl('uncordon node-1');
  },

  async 'an approved certificate request is signed, and the certificate signs in'(j) {
    const request = await j.command('openssl')('req -new -newkey rsa:2048 -nodes -keyout jane.key -subj /O=builders/CN=jane');
    const spec = {
      request: btoa(request),
      signerName: 'kubernetes.io/kube-apiserver-client',
      usages: ['client auth'],
      expirationSeconds: 3600,
    };
    await j.apply(object('certificates.k8s.io/v1', 'CertificateSigningRequest', 'jane', { spec }));
    await j.kubectl('certificate approve jane');
    const issued = await eventually(
      'it is signed',
      async () => (await j.api.get('/apis/certificates.k8s.io/v1/certificatesigningrequests/jane')).status.certificate ?? false,
    );
    assert.match(new X509Certificate(atob(issued)).subject, /CN=jane/);
    j.write('jane.crt', atob(issued));
    assert.match(
      await j.kubectl('auth whoami --client-certificate jane.crt --client-key jane.key'),
      /Username +jane\nGroups +\[builders system:authenticated\]/,
    );
  },

  async 'auth can-i follows a role binding'(j) {
    const may = async (action) => (await j.kubectl.outcome(`auth can-i ${action} --as jane --as-group builders`)).stdout.trim();
    assert.equal(await may('list pods'), 'no');
    await j.kubectl('create rolebinding builders --clusterrole view --group builders');
    await eventually('the binding counts', async () => (await may('list pods')) === 'yes');
    assert.deepEqual([await may('get secrets'), await may('list pods -n kube-system')], ['no', 'no']);
    assert.match(await may('--list'), /^deployments\.apps .*\[get list watch\]/m);
  },

  async 'create token gives a token that dies with its service account'(j) {
    await j.kubectl('create serviceaccount robot');
    await j.kubectl('create rolebinding robot --clusterrole view --serviceaccount default:robot');
    const token = await j.kubectl('create token robot --duration 20m');
    const asRobot = `--kubeconfig /dev/null --server ${j.server.url} --certificate-authority ${j.server.pki.ca.cert} --token ${token}`;
    await eventually('the token reads pods', async () => assert.match(await j.kubectl(`get pods ${asRobot}`), /^web-/m));
    await j.kubectl.refused(`get secrets ${asRobot}`, /"system:serviceaccount:default:robot" cannot list/);
    await j.kubectl('delete serviceaccount robot');
    await eventually('the token is refused', () => j.kubectl.refused(`get pods ${asRobot}`, /must be logged in/));
  },

  async 'apply --server-side shares a deployment with kubectl scale'(j) {
    const input = workload('Deployment', 'shared', { replicas: 1 });
    await j.apply(input, '--server-side --field-manager pipeline');
    await j.kubectl('scale deployment shared --replicas 2');
    await j.kubectl.refused('apply -f - --server-side --field-manager pipeline', /conflict with "kubectl".*\.spec\.replicas/, {
      input,
    });
    await j.apply(workload('Deployment', 'shared'), '--server-side --field-manager pipeline');
    assert.equal((await j.get('deployment shared')).spec.replicas, 2);
    await j.apply(input, '--server-side --field-manager pipeline --force-conflicts');
    await rolledOut(j, 'deployment/shared');
    const { spec, metadata } = await j.get('deployment shared --show-managed-fields');
    assert.equal(spec.replicas, 1);
    assert.deepEqual([...new Set(metadata.managedFields.map(({ manager }) => manager))].sort(), [
      'kube-controller-manager',
      'pipeline',
    ]);
  },

  async 'apply --server-side takes over from client-side apply without conflicts'(j) {
    await j.apply(object('v1', 'ConfigMap', 'moved', { data: { changed: '1', dropped: '1' } }));
    await j.apply(object('v1', 'ConfigMap', 'moved', { data: { changed: '2' } }), '--server-side');
    assert.deepEqual((await j.get('configmap moved')).data, { changed: '2' });
  },

  async 'the components and nodes met no API errors beyond the usual ones'(j) {
    const { manager, scheduler, nodes } = j.kept;
    assert.ok(manager.isRunning() && scheduler.isRunning(), 'a component has exited');
    const unusual = [
      ...complaints(manager, USUAL_COMPLAINTS),
      ...complaints(scheduler, USUAL_COMPLAINTS),
      ...nodes.flatMap((node) => node.errors),
    ];
    assert.ok(
      unusual.length === 0,
      `${unusual.length} unusual lines:\n${unusual
        .slice(0, 12)
        .map((line) => line.slice(0, 450))
        .join('\n')}`,
    );
  },
};
