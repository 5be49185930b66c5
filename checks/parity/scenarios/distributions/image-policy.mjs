// ImagePolicyWebhook against a mock backend, refusing when the backend fails.
import { givenPod, outcome, within, workload } from '../kinds/_objects.mjs';
import { template } from '../kinds/_samples/_parts.mjs';
import { create, imagePolicy, recordCalls, running } from './_image-policy.mjs';

export { prepare } from './_image-policy.mjs';
export const flags = (scratch) => imagePolicy(scratch, { allowTTL: 600, denyTTL: 600, defaultAllow: false });

export default {
  async 'the backend gets the images, the namespace and the annotations meant for it'(t) {
    const annotations = { 'ticket.image-policy.k8s.io/number': '42', 'example.com/note': 'private' };
    await create(
      t,
      'one',
      { containers: running('web:1', 'cache:2'), initContainers: [{ name: 'setup', image: 'setup:3' }] },
      { annotations },
    );
    recordCalls(t, ({ review: { apiVersion, kind, spec }, ...call }) => ({ ...call, apiVersion, kind, spec }));
  },

  async 'one denied image refuses the pod, with the reason'(t) {
    await create(t, 'one', { containers: running('web:1', 'denied:1') });
    await create(t, 'two', { initContainers: [{ name: 'setup', image: 'denied:2' }] });
  },

  async 'both kinds of answer are remembered'(t) {
    for (const [index, image] of ['web:1', 'web:1', 'denied:1', 'denied:1', 'web:2'].entries())
      await create(t, `pod-${index}`, { containers: running(image) });
    recordCalls(t);
  },

  async 'a failing backend refuses the pod, and is asked again'(t) {
    for (const name of ['one', 'two']) await create(t, name, { containers: running('broken:1') });
    recordCalls(t);
  },

  async 'a change of image is reviewed'(t) {
    const path = await givenPod(t, 'one', { containers: running('web:1') });
    for (const image of ['web:2', 'denied:1'])
      await t.patch(path, 'strategic', { spec: { containers: running(image) } }, outcome);
    recordCalls(t);
  },

  async 'an ephemeral container is reviewed on its own'(t) {
    const path = await givenPod(t, 'one', { containers: running('web:1') });
    for (const image of ['denied:1', 'shell:1'])
      await t.patch(
        `${path}/ephemeralcontainers`,
        'strategic',
        { spec: { ephemeralContainers: [{ name: 'debug', image }] } },
        outcome,
      );
    recordCalls(t);
  },

  async 'a template is not reviewed'(t) {
    await t.post(
      within(t, 'deployments', 'apps/v1'),
      workload('web', { template: template({ containers: running('denied:1') }) }),
      outcome,
    );
    recordCalls(t);
  },
};
