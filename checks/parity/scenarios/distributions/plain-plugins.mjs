// Opt-in plugins that take no configuration: AlwaysAdmit, ExtendedResourceToleration and LimitPodHardAntiAffinityTopology.
import { givenPod, within, workload } from '../kinds/_objects.mjs';
import { container, selector, template } from '../kinds/_samples/_parts.mjs';
import { admission, offerPod } from './_setup.mjs';

export const flags = ({ dir }) =>
  admission(dir, { AlwaysAdmit: null, ExtendedResourceToleration: null, LimitPodHardAntiAffinityTopology: null });
export const concurrency = 4;

const using = (limits, name = 'app') => ({ ...container, name, resources: { limits } });
const GPU = { 'example.com/gpu': '1' };
const term = (topologyKey) => ({ labelSelector: selector, topologyKey });
const hard = (...keys) => ({ requiredDuringSchedulingIgnoredDuringExecution: keys.map(term) });
const HOST = 'kubernetes.io/hostname';

export default {
  async 'AlwaysAdmit does not overrule validation or another plugin'(t) {
    await t.post(within(t, 'configmaps'), { metadata: { name: 'one' } });
    await t.post(within(t, 'configmaps'), { metadata: { name: 'Not A Name' } });
    await t.post('/api/v1/namespaces/absent/configmaps', { metadata: { name: 'one' } });
  },

  async 'ExtendedResourceToleration adds one toleration for each extended resource, in order of name'(t) {
    await offerPod(t, 'tolerations', {
      containers: [using({ 'example.com/tpu': '2', ...GPU }), using(GPU, 'second')],
      initContainers: [using({ 'a.example/card': '1' }, 'setup')],
    });
  },

  async 'ExtendedResourceToleration leaves native resources alone'(t) {
    await offerPod(t, 'tolerations', { containers: [using({ cpu: '1', 'hugepages-2Mi': '2Mi', 'kubernetes.io/thing': '1' })] });
  },

  async 'ExtendedResourceToleration does not repeat a toleration, but adds to a different one'(t) {
    for (const own of [
      { operator: 'Exists', effect: 'NoSchedule' },
      { operator: 'Equal', value: 'large', effect: 'NoSchedule' },
      { operator: 'Exists' },
    ]) {
      await offerPod(t, 'tolerations', { containers: [using(GPU)], tolerations: [{ key: 'example.com/gpu', ...own }] });
    }
  },

  async 'ExtendedResourceToleration puts its toleration back in an update'(t) {
    const path = await givenPod(t, 'one', { containers: [using(GPU)] });
    await t.patch(path, 'json', [{ op: 'remove', path: '/spec/tolerations/2' }], { pick: (body) => body.spec.tolerations });
  },

  async 'LimitPodHardAntiAffinityTopology allows required anti-affinity by host name only'(t) {
    for (const keys of [[HOST], ['topology.kubernetes.io/zone'], [HOST, 'example.com/rack']])
      await offerPod(t, 'affinity', { affinity: { podAntiAffinity: hard(...keys) } });
  },

  async 'LimitPodHardAntiAffinityTopology leaves preferences and affinity alone'(t) {
    const soft = { preferredDuringSchedulingIgnoredDuringExecution: [{ weight: 5, podAffinityTerm: term('example.com/rack') }] };
    await offerPod(t, 'affinity', { affinity: { podAntiAffinity: soft, podAffinity: hard('example.com/rack') } });
  },

  async 'the plugins for pods leave templates alone'(t) {
    const spec = { containers: [using(GPU)], affinity: { podAntiAffinity: hard('example.com/rack') } };
    await t.post(within(t, 'deployments', 'apps/v1'), workload('web', { template: template(spec) }), {
      pick: (body) => body.spec.template.spec,
    });
  },
};
