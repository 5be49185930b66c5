// NamespaceExists in the place of NamespaceLifecycle: a namespace must exist, and nothing more.
import { given, outcome, within } from '../kinds/_objects.mjs';
import { admission } from './_setup.mjs';

export const flags = ({ dir }) => ({
  ...admission(dir, { NamespaceExists: null }),
  'disable-admission-plugins': 'NamespaceLifecycle',
});

const object = { metadata: { name: 'one' } };

export default {
  async 'a write in a missing namespace is refused, and a list is empty'(t) {
    await t.post('/api/v1/namespaces/absent/configmaps', object);
    await t.delete('/api/v1/namespaces/absent/configmaps/one');
    await t.get('/api/v1/namespaces/absent/configmaps');
  },

  async 'a namespace can be used as soon as it is made'(t) {
    await t.post(`${await given(t, '/api/v1/namespaces', { metadata: { name: `${t.ns}-fresh` } })}/configmaps`, object);
  },

  async 'a terminating namespace still takes objects'(t) {
    await t.delete(`/api/v1/namespaces/${t.ns}`, { pick: (body) => body.status.phase });
    await t.post(within(t, 'configmaps'), object, outcome);
  },
};
