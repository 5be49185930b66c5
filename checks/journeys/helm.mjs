// Helm 3.9 (client-side patches, OpenAPI v2) and Helm 4 (server-side apply) manage releases on a working cluster.
import assert from 'node:assert/strict';
import { join } from 'node:path';
import { tool } from '../harness/servers.mjs';
import { isDefinition, lackingWorkloads, readList } from '../harness/workloads.mjs';
import { startComponents } from './support/components.mjs';
import { holds, names } from './support/objects.mjs';
import { eventually } from './support/programs.mjs';
import { startNode } from './support/simulated-node.mjs';

const CHART = join(import.meta.dirname, 'chart');
const WAIT = '--wait --timeout 240s';

/** Wraps a component's rendered manifests, hooks included, as a chart that emits them untouched. */
function wrapAsChart(j, component) {
  const folder = `charts/${component}`;
  j.write(`${folder}/Chart.yaml`, { apiVersion: 'v2', name: component, version: '1.0.0' });
  j.write(
    `${folder}/templates/all.yaml`,
    '{{ range $path, $_ := .Files.Glob "objects/*" }}\n---\n{{ $.Files.Get $path | fromJson | toYaml }}\n{{ end }}\n',
  );
  for (const [index, manifest] of readList(component).entries()) {
    j.write(`${folder}/${isDefinition(manifest) ? 'crds' : 'objects'}/${index}.json`, manifest);
  }
  return j.path(folder);
}

function stepsFor(title, { toolRelease, realComponent, typoIsOnlyWarned }) {
  const namespace = title.replace(/\W+/g, '-');
  const helm = (j) => j.command(tool('helm', toolRelease), { env: { HELM_NAMESPACE: namespace } });
  const get = (j, line) => j.get(`${line} -n ${namespace}`);
  const history = async (j) => JSON.parse(await helm(j)('history shop -o json')).map(({ status }) => status);
  const running = ({ spec, status }) => [spec.template.spec.containers[0].image, status.updatedReplicas];

  return {
    async [`${title} installs a chart with a definition and a hook, and waits`](j) {
      await helm(j)(`install shop ${CHART} --create-namespace ${WAIT}`);
      const [deployment, hook, shelf, banner] = (
        await get(j, 'deployment/shop job/migration shelves.shop.example.test/front configmap/banner')
      ).items;
      assert.deepEqual(running(deployment), ['example.test/shop:1', 2]);
      assert.ok(holds(hook, 'Complete'));
      assert.deepEqual(shelf.spec, { slots: 2, colour: 'plain' });
      assert.deepEqual(banner.data, { kubernetes: j.release, hasBudgets: 'true', apiAddress: '10.96.0.1' });
    },

    async [`${title} upgrades: changes, removes, and keeps what others added`](j) {
      await j.kubectl(`annotate deployment shop -n ${namespace} example.test/note=kept`);
      await helm(j)(`upgrade shop ${CHART} --set image=example.test/shop:2,replicas=3,banner=false ${WAIT}`);
      const [deployment, shelf] = (await get(j, 'deployment/shop shelves.shop.example.test/front')).items;
      assert.deepEqual([running(deployment)[0], deployment.spec.replicas, shelf.spec.slots], ['example.test/shop:2', 3, 3]);
      assert.equal(deployment.metadata.annotations['example.test/note'], 'kept');
      assert.ok(await j.api.isGone(`/api/v1/namespaces/${namespace}/configmaps/banner`));
    },

    async [`${title} rolls back`](j) {
      await helm(j)(`rollback shop 1 ${WAIT}`);
      await j.kubectl(`rollout status deployment/shop -n ${namespace} --timeout 120s`);
      assert.deepEqual(running((await get(j, 'deployment/shop configmap/banner')).items[0]), ['example.test/shop:1', 2]);
      assert.deepEqual(await history(j), ['superseded', 'superseded', 'deployed']);
    },

    async [`${title} is told of a typo in a field`](j) {
      const { code, stderr } = await helm(j).outcome(`upgrade shop ${CHART} --set replicasField=replicsa --no-hooks`);
      assert.match(stderr, /spec.replicsa/);
      assert.equal(code === 0, typoIsOnlyWarned, stderr);
    },

    async [`${title} uninstalls`](j) {
      await helm(j)(`uninstall shop ${WAIT}`);
      assert.deepEqual(JSON.parse(await helm(j)('list -o json')), []);
      await eventually('nothing is left', async () =>
        assert.deepEqual(names((await get(j, 'deployments,replicasets,services,secrets,shelves.shop.example.test')).items), []),
      );
      await j.kubectl('delete crd shelves.shop.example.test --timeout 120s');
    },

    async [`${title} installs, upgrades and uninstalls the real ${realComponent}`](j) {
      const chart = wrapAsChart(j, realComponent);
      const where = `-n ${realComponent} ${WAIT}`;
      await helm(j)(`install ${realComponent} ${chart} --create-namespace ${where}`);
      const { items } = await j.get(`deployments -n ${realComponent}`);
      assert.ok(items.length > 0 && items.every((deployment) => holds(deployment, 'Available')));
      await helm(j)(`upgrade ${realComponent} ${chart} ${where}`);
      await helm(j)(`uninstall ${realComponent} ${where}`);
      assert.deepEqual(names((await j.get(`deployments,validatingwebhookconfigurations -n ${realComponent}`)).items), []);
    },
  };
}

export const lacking = lackingWorkloads;

export default {
  async 'the controllers, the scheduler and a node start'(j) {
    await startComponents(j);
    await startNode(j, 1);
  },
  ...stepsFor('helm 3.9', { toolRelease: '1.29', realComponent: 'ingress-nginx', typoIsOnlyWarned: true }),
  ...stepsFor('helm 4', { toolRelease: '1.34', realComponent: 'cert-manager', typoIsOnlyWarned: false }),
};
