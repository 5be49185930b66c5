// What binding does to a pod once the gates for topology labels and nominated nodes are on.
import { givenPod, givenStatus, pod, within } from '../kinds/_objects.mjs';
import { bind, labels, node, REGION, ZONE } from './_binding.mjs';

export { flags } from './_binding.mjs';
export { release } from './_gates.mjs';
export const concurrency = 4;

const TOPOLOGY = {
  [ZONE]: 'east-1',
  [REGION]: 'east',
  'kubernetes.io/hostname': 'host',
  'topology.kubernetes.io/rack': 'r7',
  'example.com/zone': 'other',
};
const nominated = { pick: ({ spec, status }) => ({ nodeName: spec.nodeName, nominated: status.nominatedNodeName }) };

export default {
  async 'a binding copies the zone and the region, and no other label'(t) {
    await node(t, TOPOLOGY);
    const path = await givenPod(t, 'one');
    await t.get(path, labels);
    await bind(t, path);
    await t.get(path, labels);
  },

  async 'the labels of the node win over those of the pod'(t) {
    await node(t, { [ZONE]: 'east-1' });
    const path = await givenPod(t, 'one', {}, { labels: { [ZONE]: 'mine', [REGION]: 'mine', app: 'web' } });
    await bind(t, path);
    await t.get(path, labels);
  },

  async 'a pod that is created on a node gets them too'(t) {
    await node(t, TOPOLOGY);
    await t.post(within(t, 'pods'), pod('one', { nodeName: t.ns }, { labels: { [ZONE]: 'mine', app: 'web' } }), labels);
  },

  async 'an update does not put them back'(t) {
    await node(t, TOPOLOGY);
    await t.patch(
      await givenPod(t, 'one', { nodeName: t.ns }),
      'merge',
      { metadata: { labels: { [ZONE]: null, [REGION]: 'changed' } } },
      labels,
    );
  },

  async 'a target without a kind copies nothing'(t) {
    await node(t, TOPOLOGY);
    const path = await givenPod(t, 'one');
    await bind(t, path, { name: t.ns });
    await t.get(path, labels);
  },

  async 'a node that does not exist gives no labels and no error'(t) {
    const path = await givenPod(t, 'one');
    await bind(t, path);
    await t.get(path, labels);
    await t.post(within(t, 'pods'), pod('two', { nodeName: t.ns }), labels);
  },

  async 'the labels and annotations of the Binding itself reach the pod'(t) {
    await node(t, TOPOLOGY);
    const path = await givenPod(t, 'one', {}, { labels: { app: 'web', tier: 'front' } });
    await bind(t, path, undefined, { labels: { tier: 'back', [ZONE]: 'claimed' }, annotations: { by: 'hand' } });
    await t.get(path, labels);
  },

  async 'the older bindings resource binds, and copies nothing'(t) {
    await node(t, TOPOLOGY);
    const path = await givenPod(t, 'one');
    await t.post(within(t, 'bindings'), { metadata: { name: 'one' }, target: { kind: 'Node', name: t.ns } });
    await t.get(path, { pick: ({ metadata, spec }) => ({ labels: metadata.labels, nodeName: spec.nodeName }) });
  },

  async 'a binding clears the nominated node'(t) {
    const path = await givenPod(t, 'one');
    await givenStatus(t, path, { nominatedNodeName: 'elsewhere' });
    await t.get(path, nominated);
    await bind(t, path);
    await t.get(path, nominated);
  },

  async 'a bound pod cannot be nominated'(t) {
    const path = await givenPod(t, 'one', { nodeName: t.ns });
    for (const nominatedNodeName of ['elsewhere', t.ns, ''])
      await t.patch(`${path}/status`, 'merge', { status: { nominatedNodeName } }, nominated);
  },
};
