// PodNodeSelector: a namespace's annotation, or the cluster's default, becomes part of each pod's node selector.
import { givenPod } from '../kinds/_objects.mjs';
import { admission, annotated, file, NODE_SELECTOR, offerPod } from './_setup.mjs';

const CONFIG = 'podNodeSelectorPluginConfig:\n  clusterDefaultNodeSelector: pool=general\n  fenced: pool=blue,disk=fast\n';

export const flags = ({ dir }) => admission(dir, { PodNodeSelector: { path: file(dir, 'selectors.yaml', CONFIG) } });
export const concurrency = 4;

const offer = (t, nodeSelector) => offerPod(t, 'nodeSelector', { nodeSelector });
const selecting = (t, value, name) => annotated(t, { [NODE_SELECTOR]: value }, name);

export default {
  async 'a namespace without the annotation gets the default of the cluster'(t) {
    for (const own of [undefined, { disk: 'fast' }, { pool: 'blue' }]) await offer(t, own);
  },

  async 'the annotation replaces the default, and is merged with what the pod has'(t) {
    const inside = await selecting(t, 'team=red, zone = east');
    for (const own of [undefined, { team: 'red', disk: 'fast' }]) await offer(inside, own);
  },

  'a pod that contradicts the annotation is refused': async (t) => offer(await selecting(t, 'team=red'), { team: 'green' }),
  'an empty annotation turns the default off': async (t) => offer(await selecting(t, '')),

  async 'an annotation that is no list of labels stops every pod'(t) {
    for (const [index, value] of ['team', 'team!=red', 'bad key=red'].entries())
      await offer(await selecting(t, value, `${t.ns}-${index}`));
  },

  async 'the configuration can limit what a namespace may select'(t) {
    const inside = await selecting(t, 'pool=blue', 'fenced');
    for (const own of [undefined, { disk: 'fast' }, { disk: 'slow' }, { team: 'red' }]) await offer(inside, own);
  },

  async 'a pod from before a change of the annotation can still be updated'(t) {
    const inside = await selecting(t, 'team=red');
    const path = await givenPod(inside, 'old');
    await t.quietly.patch(`/api/v1/namespaces/${inside.ns}`, 'merge', {
      metadata: { annotations: { [NODE_SELECTOR]: 'team=green' } },
    });
    await t.eventually(
      'new pods get the new selector',
      async () => (await offer({ ...inside, ...t.quietly })).body.spec.nodeSelector.team === 'green',
    );
    await t.patch(path, 'merge', { metadata: { labels: { a: 'b' } } }, { pick: (body) => body.spec.nodeSelector });
  },
};
