// Everyday kubectl work on built-in kinds. No controllers run, and nothing uses server-side apply.
import assert from 'node:assert/strict';
import { names, object, podTemplate, workload } from './support/objects.mjs';
import { eventually } from './support/programs.mjs';

const SIDECAR = { name: 'sidecar', image: 'example.test/sidecar:1' };
const columns = (table) => table.split('\n')[0].split(/ {2,}/);
const containersOf = (deployment) => deployment.spec.template.spec.containers;

function web(image, env) {
  const containers = [{ name: 'main', image, env, ports: [{ containerPort: 8080 }] }];
  return workload('Deployment', 'web', { replicas: 2, template: podTemplate('web', { containers }) });
}

export default {
  async 'version and cluster-info name the server'(j) {
    const { serverVersion } = JSON.parse(await j.kubectl('version -o json'));
    assert.equal(`${serverVersion.major}.${serverVersion.minor}`, j.release);
    assert.match(serverVersion.gitVersion, /^v1\.\d+\.\d+/);
    assert.match(await j.kubectl('cluster-info'), /control plane.* is running at/);
  },

  async 'api-resources and api-versions list the built-in kinds'(j) {
    const table = await j.kubectl('api-resources -o wide');
    assert.match(table, /^pods +po +v1 +true +Pod +.*deletecollection.* all$/m);
    assert.match(table, /^deployments +deploy +apps\/v1 +true +Deployment /m);
    assert.match(table, /^nodes +no +v1 +false +Node /m);
    const versions = (await j.kubectl('api-versions')).split('\n');
    for (const version of ['v1', 'apps/v1', 'batch/v1', 'rbac.authorization.k8s.io/v1'])
      assert.ok(versions.includes(version), version);
  },

  async 'explain shows fields and their types'(j) {
    assert.match(await j.kubectl('explain deployment.spec.replicas'), /FIELD: +replicas <integer>/);
    assert.match(await j.kubectl('explain pod.spec.containers'), /name\s+<string> -required-/);
    assert.match(await j.kubectl('explain service.spec --recursive'), /targetPort\s+<IntOrString>/);
  },

  async 'explain works from OpenAPI v2 as well'(j) {
    assert.match(await j.kubectl('explain deployment.spec.replicas --output plaintext-openapiv2'), /replicas <integer>/);
  },

  async 'create makes a namespace, a service account, a config map and a secret'(j) {
    await j.kubectl('create namespace shop');
    await j.kubectl('config set-context --current --namespace shop');
    await j.kubectl('create serviceaccount default');
    await j.kubectl('create configmap settings --from-literal colour=blue');
    await j.kubectl('create secret generic login --from-literal word=open');
    assert.equal(await j.kubectl('get secret login -o jsonpath={.type}:{.data.word}'), `Opaque:${btoa('open')}`);
  },

  async 'creating twice, and reading what is not there, are told apart'(j) {
    await j.kubectl.refused('create configmap settings', /configmaps "settings" already exists/);
    await j.kubectl.refused('get configmap absent', /\(NotFound\): configmaps "absent" not found/);
    await j.kubectl.refused('create configmap stray -n nowhere', /namespaces "nowhere" not found/);
  },

  async 'create makes a job, a cron job, a role, an ingress and a quota'(j) {
    await j.kubectl(`create cronjob nightly --image example.test/task:1 --schedule '0 3 * * *'`);
    await j.kubectl('create job once --from cronjob/nightly');
    await j.kubectl('create role reader --verb get,list --resource pods,deployments');
    await j.kubectl('create ingress front --rule shop.example.test/*=web:80');
    await j.kubectl('create quota limits --hard count/cronjobs.batch=5');
    const { items } = await j.get('job/once role/reader ingress/front');
    assert.equal(items[0].spec.template.metadata.labels['batch.kubernetes.io/job-name'], 'once');
    assert.deepEqual(items[1].rules.flatMap((rule) => rule.apiGroups).sort(), ['', 'apps']);
    assert.equal(items[2].spec.rules[0].http.paths[0].pathType, 'Prefix');
  },

  async 'apply creates a deployment with defaults, then finds it unchanged'(j) {
    const manifest = web('example.test/web:1', [{ name: 'OLD', value: '1' }]);
    assert.match(await j.apply(manifest), /web created/);
    assert.match(await j.apply(manifest), /web unchanged/);
    const { spec, metadata } = await j.get('deployment web');
    assert.deepEqual([spec.strategy.type, spec.revisionHistoryLimit, metadata.generation], ['RollingUpdate', 10, 1]);
  },

  async 'diff shows a pending change and stores nothing'(j) {
    const { code, stdout, stderr } = await j.kubectl.outcome('diff -f -', { input: web('example.test/web:2') });
    assert.equal(code, 1, stderr);
    assert.match(stdout, /^\+ .*image: example.test\/web:2/m);
    assert.equal((await j.get('deployment web')).metadata.generation, 1);
  },

  async 'apply drops what the manifest dropped and keeps what others added'(j) {
    await j.kubectl([
      'patch',
      'deployment',
      'web',
      '-p',
      JSON.stringify({ spec: { template: { spec: { containers: [SIDECAR] } } } }),
    ]);
    const { stdout, stderr } = await j.kubectl.outcome('apply -f -', {
      input: web('example.test/web:2', [{ name: 'NEW', value: '2' }]),
    });
    assert.equal(stderr, '', 'kubectl warns when the OpenAPI document does not let it work out a patch');
    assert.match(stdout, /web configured/);
    const containers = containersOf(await j.get('deployment web'));
    assert.deepEqual(containers.map(({ name }) => name).sort(), ['main', 'sidecar']);
    assert.deepEqual(containers.find(({ name }) => name === 'main').env, [{ name: 'NEW', value: '2' }]);
  },

  async 'a typo in a field is refused, or warned about on request'(j) {
    const input = workload('Deployment', 'typo', { replicsa: 3 });
    await j.kubectl.refused('apply -f -', /unknown field "spec.replicsa"/, { input });
    const { code, stderr } = await j.kubectl.outcome('create -f - --validate=warn --dry-run=server', { input });
    assert.match(stderr, /Warning: unknown field "spec.replicsa"/);
    assert.equal(code, 0);
    assert.ok(await j.api.isGone('/apis/apps/v1/namespaces/shop/deployments/typo'));
  },

  async 'an invalid value and a change to a fixed field are refused by field name'(j) {
    await j.kubectl.refused('apply -f -', /is invalid: spec.replicas/, {
      input: workload('Deployment', 'minus', { replicas: -1 }),
    });
    await j.kubectl.refused(
      `patch deployment web -p '{"spec":{"selector":{"matchLabels":{"app":"x"}}}}'`,
      /spec.selector.*immutable/,
    );
  },

  async 'edit saves what the editor changed'(j) {
    await j.kubectl('edit configmap settings', { env: { KUBE_EDITOR: 'sed -i s/blue/green/' } });
    assert.equal((await j.get('configmap settings')).data.colour, 'green');
  },

  async 'patch works as merge patch and as JSON patch'(j) {
    await j.kubectl(`patch configmap settings --type merge -p '{"data":{"colour":null,"size":"9"}}'`);
    await j.kubectl(`patch configmap settings --type json -p '[{"op":"copy","from":"/data/size","path":"/data/width"}]'`);
    await j.kubectl.refused(
      `patch configmap settings --type json -p '[{"op":"test","path":"/data/size","value":"1"}]'`,
      /invalid/,
    );
    assert.deepEqual((await j.get('configmap settings')).data, { size: '9', width: '9' });
  },

  async 'replace takes a fresh copy, refuses a stale one, and recreates with --force'(j) {
    const copy = await j.get('configmap settings');
    await j.kubectl('replace -f -', { input: { ...copy, data: { size: '10' } } });
    await j.kubectl.refused('replace -f -', /\(Conflict\)/, { input: { ...copy, data: { size: '11' } } });
    await j.kubectl('replace --force -f -', { input: object('v1', 'ConfigMap', 'settings', { data: { size: '12' } }) });
    const { metadata, data } = await j.get('configmap settings');
    assert.notEqual(metadata.uid, copy.metadata.uid);
    assert.deepEqual(data, { size: '12' });
  },

  async 'label and annotate add, overwrite and remove'(j) {
    await j.kubectl('label deployment web tier=back stale=yes');
    await j.kubectl('label deployment web --overwrite tier=front stale-');
    await j.kubectl(`annotate deployment web 'example.test/owner=Zoë <shop>'`);
    const { metadata } = await j.get('deployment web');
    assert.deepEqual(metadata.labels, { app: 'web', tier: 'front' });
    assert.equal(metadata.annotations['example.test/owner'], 'Zoë <shop>');
  },

  async 'scale changes the replicas and honours --current-replicas'(j) {
    await j.kubectl('scale deployment web --replicas 4');
    await j.kubectl('scale deployment web --current-replicas 4 --replicas 3');
    const scale = await j.get('deployment web --subresource scale');
    assert.deepEqual([scale.kind, scale.spec.replicas, scale.status.selector], ['Scale', 3, 'app=web']);
  },

  async 'set image, rollout restart, expose and autoscale'(j) {
    await j.kubectl('set image deployment/web main=example.test/web:3');
    await j.kubectl('rollout restart deployment/web');
    await j.kubectl('expose deployment web --port 80 --target-port 8080 --type NodePort');
    await j.kubectl('autoscale deployment web --min 2 --max 5');
    const [deployment, service, autoscaler] = (await j.get('deployment/web service/web hpa/web')).items;
    assert.ok(containersOf(deployment).some(({ image }) => image === 'example.test/web:3'));
    assert.ok(deployment.spec.template.metadata.annotations['kubectl.kubernetes.io/restartedAt']);
    assert.match(`${service.spec.clusterIP} ${service.spec.ports[0].nodePort}`, /^10\.[\d.]+ 3\d{4}$/);
    assert.deepEqual([autoscaler.apiVersion, autoscaler.spec.maxReplicas], ['autoscaling/v2', 5]);
  },

  async 'get prints the columns of each kind, and more with -o wide'(j) {
    await j.kubectl('run solo --image example.test/solo:1 --labels app=solo');
    assert.deepEqual(columns(await j.kubectl('get deployments')), ['NAME', 'READY', 'UP-TO-DATE', 'AVAILABLE', 'AGE']);
    const pods = await j.kubectl('get pods -o wide --show-labels');
    assert.deepEqual(columns(pods), [
      'NAME',
      'READY',
      'STATUS',
      'RESTARTS',
      'AGE',
      'IP',
      'NODE',
      'NOMINATED NODE',
      'READINESS GATES',
      'LABELS',
    ]);
    assert.match(pods, /^solo +0\/1 +Pending +0 .* app=solo$/m);
    assert.match(await j.kubectl('get services -A'), /^shop +web +NodePort +10\.\S+ +<none> +80:3\d{4}\/TCP/m);
    const all = await j.kubectl('get all');
    for (const row of ['pod/solo', 'service/web', 'deployment.apps/web', 'cronjob.batch/nightly'])
      assert.ok(all.includes(row), all);
  },

  async 'get filters by label and by field'(j) {
    const page = (index) =>
      object('v1', 'ConfigMap', `page-${index}`, { metadata: { labels: { book: 'one', side: index % 2 ? 'odd' : 'even' } } });
    await j.apply(Array.from({ length: 7 }, (_, index) => page(index)));
    const found = async (line) => names((await j.get(line)).items);
    assert.deepEqual(await found(`configmaps -l 'book,side notin (even)'`), ['page-1', 'page-3', 'page-5']);
    assert.deepEqual(await found('configmaps -l !book'), ['settings']);
    assert.deepEqual(await found('pods -A --field-selector status.phase=Pending,spec.nodeName='), ['solo']);
    await j.kubectl.refused('get pods --field-selector spec.colour=red', /\(BadRequest\)/);
  },

  async 'get pages with --chunk-size and sorts with --sort-by'(j) {
    const { stdout, stderr } = await j.kubectl.outcome('get configmaps -l book --chunk-size 2 --no-headers -v 6');
    assert.deepEqual(
      stdout.match(/^\S+/gm),
      [0, 1, 2, 3, 4, 5, 6].map((index) => `page-${index}`),
    );
    assert.ok(stderr.match(/continue=/g)?.length >= 3, `fewer than four pages were asked for:\n${stderr}`);
    assert.match(
      await j.kubectl('get configmaps -l book --sort-by .metadata.labels.side -L side --no-headers'),
      /^(.*even\n){4}(.*odd\n?){3}$/,
    );
  },

  async 'get -w prints additions, changes and deletions'(j) {
    const watch = j.kubectl.background('get configmaps -l book -w --output-watch-events');
    const shown = (pattern) =>
      eventually(`the watch prints ${pattern}`, () => assert.match(watch.stdout + watch.stderr, pattern));
    await shown(/ADDED +page-6/);
    await j.kubectl(`patch configmap page-0 -p '{"data":{"a":"1"}}'`);
    await shown(/MODIFIED +page-0 +1/);
    await j.kubectl('label configmap page-1 book-');
    await shown(/DELETED +page-1/);
    await watch.stop();
  },

  async 'describe and events show an object with its events'(j) {
    const { uid } = (await j.get('pod solo')).metadata;
    const involvedObject = { apiVersion: 'v1', kind: 'Pod', namespace: 'shop', name: 'solo', uid };
    await j.apply(
      object('v1', 'Event', 'solo.1', { involvedObject, type: 'Warning', reason: 'Noticed', message: 'seen by the journey' }),
    );
    assert.match(await j.kubectl('describe pod solo'), /QoS Class: +BestEffort[\s\S]*Warning +Noticed .*seen by the journey/);
    assert.match(await j.kubectl('events --for pod/solo'), /Noticed +Pod\/solo/);
    assert.match(
      await j.kubectl('describe deployment/web service/web namespace/shop'),
      /3 desired[\s\S]*NodePort[\s\S]*Status: +Active/,
    );
  },

  async 'wait returns when a condition comes true'(j) {
    const waiting = j.kubectl.background('wait pod/solo --for condition=Ready --timeout 120s -v 6');
    await eventually('kubectl wait opens a watch', () => assert.match(waiting.stderr, /watch=true/));
    await j.kubectl(
      `patch pod solo --subresource status -p '{"status":{"phase":"Running","conditions":[{"type":"Ready","status":"True"}]}}'`,
    );
    assert.match((await waiting.ended).stdout, /condition met/, waiting.stderr);
    await j.kubectl('wait pod/solo --for jsonpath={.status.phase}=Running --timeout 60s');
  },

  async 'apply --prune removes what left the manifests'(j) {
    const part = (name) => object('v1', 'ConfigMap', name, { metadata: { labels: { set: 'parts' } } });
    await j.apply([part('kept'), part('dropped')]);
    assert.match(await j.apply(part('kept'), '--prune -l set=parts --prune-allowlist core/v1/ConfigMap'), /dropped pruned/);
    assert.deepEqual(names((await j.get('configmaps -l set=parts')).items), ['kept']);
  },

  async 'delete waits for a finalizer'(j) {
    const url = '/api/v1/namespaces/shop/configmaps/held';
    await j.apply(object('v1', 'ConfigMap', 'held', { metadata: { finalizers: ['example.test/hold'] } }));
    const deleting = j.kubectl.background('delete configmap held --timeout 120s');
    await eventually('it is marked for deletion', async () => assert.ok((await j.api.get(url)).metadata.deletionTimestamp));
    assert.equal(deleting.code, undefined, 'kubectl delete returned while the object was still there');
    await j.kubectl(`patch configmap held --type merge -p '{"metadata":{"finalizers":null}}'`);
    assert.equal((await deleting.ended).code, 0, deleting.stderr);
    assert.ok(await j.api.isGone(url));
  },

  async 'delete removes by name, by label and with --all'(j) {
    await j.kubectl('delete deployment/web service/web pod/solo');
    await j.kubectl('delete configmaps -l book');
    await j.kubectl('delete configmaps,jobs,cronjobs,hpa --all');
    await j.kubectl('delete pod solo --ignore-not-found');
    assert.deepEqual((await j.get('all,configmaps')).items, []);
  },
};
