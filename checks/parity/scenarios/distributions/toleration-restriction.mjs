// PodTolerationRestriction: default tolerations, and the list of allowed ones, from the namespace or else the cluster.
import { givenPod } from '../kinds/_objects.mjs';
import { container } from '../kinds/_samples/_parts.mjs';
import { ALLOWED_TOLERATIONS, admission, annotated, DEFAULT_TOLERATIONS, offerPod, tolerationRules } from './_setup.mjs';

const exists = (key, effect) => ({ key, operator: 'Exists', effect });
const equal = (key, value, effect = 'NoSchedule') => ({ key, operator: 'Equal', value, effect });
const BUILT_IN = ['not-ready', 'unreachable'].map((name) => exists(`node.kubernetes.io/${name}`, 'NoExecute'));

export const flags = ({ dir }) =>
  admission(dir, {
    PodTolerationRestriction: tolerationRules({ default: [equal('pool', 'general')], whitelist: [exists('pool'), ...BUILT_IN] }),
  });
export const concurrency = 4;

const offer = (t, tolerations, spec) => offerPod(t, 'tolerations', { tolerations, ...spec });
const ruled = (t, defaults, allowed) =>
  annotated(t, { [DEFAULT_TOLERATIONS]: JSON.stringify(defaults), [ALLOWED_TOLERATIONS]: JSON.stringify(allowed) });
const requesting = { containers: [{ ...container, resources: { requests: { memory: '1Mi' } } }] };

export default {
  async 'a namespace without annotations gets the default and the list of the cluster'(t) {
    for (const own of [undefined, [equal('pool', 'blue')], [equal('team', 'red')], [{ operator: 'Exists' }]]) await offer(t, own);
  },

  async 'the annotations replace the default and the list'(t) {
    const inside = await ruled(t, [equal('team', 'red')], [equal('team', 'red'), ...BUILT_IN]);
    for (const own of [undefined, [equal('team', 'green')], [equal('pool', 'general')]]) await offer(inside, own);
  },

  'empty lists mean no default and no limit': async (t) => offer(await ruled(t, [], []), [equal('any', 'thing')]),

  async 'a toleration that another covers is merged away'(t) {
    const inside = await ruled(t, [equal('team', 'red'), exists('spot')], []);
    for (const own of [[exists('team')], [equal('spot', 'yes'), equal('team', 'red')], [{ operator: 'Exists' }]])
      await offer(inside, own);
  },

  async 'a pod that is not best-effort tolerates memory pressure, which the list must allow'(t) {
    await offer(await ruled(t, [], []), undefined, requesting);
    await offer(t, undefined, requesting);
  },

  'the tolerations that another plugin adds must be on the list too': async (t) =>
    offer(await ruled(t, [], [exists('team')]), [exists('team')]),

  async 'an allowed toleration with seconds is an upper limit'(t) {
    const lasting = (tolerationSeconds) => ({ ...exists('drain', 'NoExecute'), tolerationSeconds });
    const inside = await ruled(t, [], [lasting(60), ...BUILT_IN]);
    for (const seconds of [60, 61, undefined]) await offer(inside, [lasting(seconds)]);
  },

  async 'an annotation that is not JSON stops every pod'(t) {
    for (const [index, key] of [DEFAULT_TOLERATIONS, ALLOWED_TOLERATIONS].entries())
      await offer(await annotated(t, { [key]: 'pool' }, `${t.ns}-${index}`));
  },

  async 'an update may add only what the list allows'(t) {
    const path = await givenPod(t, 'one');
    for (const value of [equal('pool', 'blue'), equal('team', 'red')])
      await t.patch(path, 'json', [{ op: 'add', path: '/spec/tolerations/-', value }], { pick: (body) => body.spec.tolerations });
  },
};
