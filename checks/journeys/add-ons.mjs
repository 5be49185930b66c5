// The add-ons of a real cluster, from $WORKLOADS. The operators themselves do not run, so no webhook answers.
import assert from 'node:assert/strict';
import { isDefinition, isWebhookConfiguration, lackingWorkloads, namespacesOf, readComponents } from '../harness/workloads.mjs';
import { startComponents } from './support/components.mjs';
import { holds, names, object, podTemplate } from './support/objects.mjs';
import { eventually } from './support/programs.mjs';
import { alertRule, gateway, issuer, SAMPLES } from './support/sample-resources.mjs';
import { startNode } from './support/simulated-node.mjs';

const components = readComponents();
const everything = Object.values(components).flat();
const definitions = everything.filter(isDefinition);
const isOrdinary = (manifest) => !isDefinition(manifest) && !isWebhookConfiguration(manifest);
const webhooksOf = (component) => components[component].filter(isWebhookConfiguration);

const SLOW_MS = 300_000;
const RABBIT = '/apis/rabbitmq.com/v1beta1/namespaces/samples/rabbitmqclusters/queue';

function installation([component, manifests]) {
  const items = manifests.filter(isOrdinary);
  async function install(j) {
    await j.apply(namespacesOf(items));
    await j.apply(items);
    const stored = JSON.parse(await j.kubectl('get -f - -o json', { input: { apiVersion: 'v1', kind: 'List', items } }));
    assert.deepEqual(names(stored.items), names(items));
  }
  return items.length > 0 ? [[`the objects of ${component} apply`, install]] : [];
}

/** Webhook configurations take effect a moment after they are stored; this waits for the ones stored so far. */
async function awaitWebhooks(j) {
  const name = `marker-${Date.now()}`;
  const marker = object('admissionregistration.k8s.io/v1', 'ValidatingWebhookConfiguration', name, {
    webhooks: [
      {
        name: 'marker.example.test',
        admissionReviewVersions: ['v1'],
        sideEffects: 'None',
        clientConfig: { service: { namespace: 'samples', name } },
        objectSelector: { matchLabels: { marker: name } },
        rules: [{ apiGroups: [''], apiVersions: ['v1'], operations: ['CREATE'], resources: ['configmaps'] }],
      },
    ],
  });
  await j.apply(marker);
  const input = object('v1', 'ConfigMap', name, { metadata: { labels: { marker: name } } });
  await eventually('new webhooks take effect', () =>
    j.kubectl.refused('create -f - --dry-run=server', /marker.example.test/, { input }),
  );
}

export const lacking = lackingWorkloads;

export default {
  async 'the controllers, the scheduler and a node start'(j) {
    await startComponents(j);
    await startNode(j, 1);
    await j.kubectl('create namespace samples');
    await j.kubectl('config set-context --current --namespace samples');
  },

  async 'a large definition does not fit client-side apply'(j) {
    const input = definitions.find(({ metadata }) => metadata.name === 'prometheuses.monitoring.coreos.com');
    await j.kubectl.refused('apply -f -', /metadata.annotations: Too long/, { input });
  },

  async 'all definitions apply server-side and become established'(j) {
    await j.apply(definitions, '--server-side');
    await j.kubectl('wait crd --all --for condition=Established --timeout 300s');
    assert.equal((await j.kubectl('get crd -o name')).split('\n').length, definitions.length);
  },

  async 'discovery lists every custom kind'(j) {
    await eventually('they are all listed', async () => {
      const listed = (await j.kubectl('api-resources -o name')).split('\n');
      assert.deepEqual(
        names(definitions).filter((name) => !listed.includes(name)),
        [],
      );
    });
    const table = await j.kubectl('api-resources');
    assert.match(table, /^gateways +gtw +gateway.networking.k8s.io\/v1 +true +Gateway$/m);
    assert.match(table, /^clusters +cl +cluster.x-k8s.io\/v1beta2 /m);
    assert.match(table, /^perconaxtradbclusters +pxc,pxcs +pxc.percona.com\/v1 /m);
  },

  async 'explain describes custom kinds'(j) {
    const explains = (field, pattern) =>
      eventually(`explain ${field}`, async () => assert.match(await j.kubectl(`explain ${field}`), pattern));
    await explains('certificate.spec', /secretName\s+<string> -required-/);
    await explains('httproute.spec.rules.backendRefs.weight', /FIELD: weight <integer>[\s\S]*proportion of requests/);
    await explains('cluster.spec.paused --api-version cluster.x-k8s.io/v1beta1', /FIELD: paused <boolean>/);
    await explains('prometheus.spec.retention --output plaintext-openapiv2', /retention <string>/);
  },

  ...Object.fromEntries(Object.entries(components).flatMap(installation)),

  async 'the controllers bring up the deployments and daemon sets'(j) {
    await eventually(
      'every deployment and daemon set has a pod',
      async () => {
        const deployments = await j.api.list('/apis/apps/v1/deployments');
        const daemonSets = await j.api.list('/apis/apps/v1/daemonsets');
        assert.deepEqual(names(deployments.filter(({ status }) => !status.replicas)), []);
        assert.deepEqual(names(daemonSets.filter(({ status }) => !status.numberReady)), []);
      },
      SLOW_MS,
    );
    await j.kubectl('wait deployments --all -n cert-manager --for condition=Available --timeout 180s');
  },

  async 'applying everything again changes no workload'(j) {
    const generations = () =>
      j.kubectl(`get deployments,daemonsets,statefulsets,crds -A -o custom-columns=N:.metadata.name,G:.metadata.generation`);
    const before = await generations();
    await j.apply(definitions, '--server-side');
    await j.apply(everything.filter(({ apiVersion }) => apiVersion === 'apps/v1'));
    assert.equal(await generations(), before);
  },

  async 'sample custom resources are created with their defaults'(j) {
    await j.apply(SAMPLES);
    const [route, rabbit, front] = (await j.get('httproute/shop rabbitmqcluster/queue gateway/front')).items;
    assert.equal(route.apiVersion, 'gateway.networking.k8s.io/v1');
    assert.deepEqual(route.spec.rules[0].matches, [{ path: { type: 'PathPrefix', value: '/' } }]);
    assert.deepEqual([rabbit.spec.replicas, rabbit.spec.persistence.storage], [1, '10Gi']);
    assert.deepEqual(
      front.status.conditions.map(({ reason }) => reason),
      ['Pending', 'Pending'],
    );
  },

  async 'get prints their columns, by short name and by category'(j) {
    assert.match(await j.kubectl('get gtw'), /^NAME +CLASS +ADDRESS +PROGRAMMED +AGE\nfront +envoy +Unknown /);
    assert.match(await j.kubectl('get certs -o wide'), /^front +front-tls +self-signed /m);
    assert.deepEqual(names((await j.get('prometheus-operator')).items), ['basics', 'main', 'shop']);
  },

  async 'typos, schema violations and CEL violations are refused'(j) {
    const listener = { name: 'http', protocol: 'HTTP', port: 80 };
    const refused = (listeners, pattern) => j.kubectl.refused('apply -f -', pattern, { input: gateway('bad', listeners) });
    await refused([{ ...listener, hostnmae: 'x' }], /unknown field "spec.listeners\[0\].hostnmae"/);
    await refused([{ ...listener, port: 70000 }], /spec.listeners\[0\].port/);
    await refused([{ ...listener, protocol: 'TCP', hostname: 'a.example.test' }], /hostname must not be specified for protocols/);
    await j.kubectl.refused(
      `patch gatewayclass envoy --type merge -p '{"spec":{"controllerName":"example.test/other"}}'`,
      /Value is immutable/,
    );
  },

  async 'an operator writes status and scale through subresources'(j) {
    const status = { conditions: [{ type: 'ClusterAvailable', status: 'True' }] };
    await j.kubectl([
      'patch',
      'rabbitmqcluster/queue',
      '--subresource=status',
      '--type=merge',
      '-p',
      JSON.stringify({ status, spec: { replicas: 5 } }),
    ]);
    await j.kubectl('wait rabbitmqcluster/queue --for condition=ClusterAvailable --timeout 60s');
    const rabbit = await j.api.get(RABBIT);
    assert.deepEqual([rabbit.spec.replicas, rabbit.metadata.generation, holds(rabbit, 'ClusterAvailable')], [1, 1, true]);
    await j.kubectl('scale prometheus/main --replicas 3');
    assert.equal((await j.get('prometheus/main')).spec.shards, 3);
  },

  async 'an older version is served as it is, unless it needs a conversion webhook'(j) {
    assert.equal((await j.get('perconaxtradbclusters.v1-10-0.pxc.percona.com database')).apiVersion, 'pxc.percona.com/v1-10-0');
    await j.kubectl.refused('get clusters.v1beta1.cluster.x-k8s.io tenant', /conversion webhook/);
  },

  async 'the garbage collector follows a custom owner'(j) {
    const {
      apiVersion,
      kind,
      metadata: { name, uid },
    } = await j.api.get(RABBIT);
    await j.apply(
      object('v1', 'ConfigMap', 'queue-settings', { metadata: { ownerReferences: [{ apiVersion, kind, name, uid }] } }),
    );
    await j.kubectl('delete rabbitmqcluster queue');
    await eventually(
      'its config map is collected',
      () => j.api.isGone('/api/v1/namespaces/samples/configmaps/queue-settings'),
      SLOW_MS,
    );
  },

  async 'an unreachable webhook that fails open lets a PrometheusRule in'(j) {
    await j.apply(webhooksOf('kube-prometheus-stack'));
    await awaitWebhooks(j);
    assert.match(await j.apply(alertRule('unchecked')), /created/);
  },

  async 'a webhook that fails open and has no service lets the scheduler bind'(j) {
    await j.kubectl('delete service envoy-gateway -n envoy-gateway-system');
    await j.apply(webhooksOf('envoy-gateway'));
    await awaitWebhooks(j);
    await j.apply(object('v1', 'Pod', 'proxy', { spec: podTemplate('proxy').spec }), '-n envoy-gateway-system');
    await j.kubectl('wait pod/proxy -n envoy-gateway-system --for condition=Ready --timeout 180s');
  },

  async 'webhooks that fail closed block their own kinds only, until they are removed'(j) {
    const webhooks = everything.filter(isWebhookConfiguration);
    await j.kubectl('delete service cert-manager-webhook -n cert-manager');
    await j.apply(webhooks);
    await awaitWebhooks(j);
    const input = issuer('blocked');
    await j.kubectl.refused('create -f -', /failed calling webhook "webhook.cert-manager.io".*"cert-manager-webhook" not found/, {
      input,
    });
    await j.kubectl.refused(
      'create ingress blocked --rule a.example.test/=shop:80',
      /failed calling webhook "validate.nginx.ingress.kubernetes.io"/,
    );
    await j.kubectl('create configmap unaffected');
    await j.kubectl('delete mutatingwebhookconfigurations,validatingwebhookconfigurations --all');
    await eventually('the issuer gets in', () => j.kubectl('create -f -', { input }));
  },

  async 'deleting a definition deletes its resources and its discovery entry'(j) {
    await j.kubectl('delete crd httproutes.gateway.networking.k8s.io --timeout 180s');
    await eventually('it leaves discovery', async () =>
      assert.doesNotMatch(await j.kubectl('api-resources -o name'), /^httproutes\./m),
    );
    await j.apply(
      definitions.filter(({ spec }) => spec.names.kind === 'HTTPRoute'),
      '--server-side',
    );
    await eventually('it is back, and empty', async () =>
      assert.deepEqual(await j.api.list('/apis/gateway.networking.k8s.io/v1/httproutes'), []),
    );
  },

  async 'everything is still served after the server is killed and restarted'(j) {
    const inventory = () =>
      j.kubectl(
        'get crds,deployments,services,gateways,prometheusrules,pxc -A -o custom-columns=N:.metadata.name,U:.metadata.uid',
      );
    const before = await inventory();
    await j.server.process.stop();
    await j.server.boot();
    assert.equal(await eventually('kubectl is answered', inventory), before);
  },
};
