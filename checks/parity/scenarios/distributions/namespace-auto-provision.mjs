// NamespaceAutoProvision makes the namespace that a create names.
import { given, outcome } from '../kinds/_objects.mjs';
import { admission } from './_setup.mjs';

export const flags = ({ dir }) => admission(dir, { NamespaceAutoProvision: null });

const fresh = (t) => `/api/v1/namespaces/${t.ns}-fresh`;
const object = { metadata: { name: 'one' } };

export default {
  async 'a create makes its namespace'(t) {
    await t.post(`${fresh(t)}/configmaps`, object);
    await t.get(fresh(t));
  },

  async 'a dry run does not'(t) {
    await t.post(`${fresh(t)}/configmaps?dryRun=All`, object);
    await t.get(fresh(t));
  },

  async 'a list or a deletion does not'(t) {
    await t.get(`${fresh(t)}/configmaps`);
    await t.delete(`${fresh(t)}/configmaps/one`);
    await t.get(fresh(t));
  },

  async 'the namespace stays when the object is then refused'(t) {
    await t.post(`${fresh(t)}/configmaps`, { metadata: { name: 'Not A Name' } });
    await t.get(fresh(t), outcome);
  },

  async 'a caller who may not create the object makes no namespace'(t) {
    await t.as({ token: 'user-token' }).post(`${fresh(t)}/configmaps`, object);
    await t.get(fresh(t));
  },

  'a name that no namespace can have is refused': (t) => t.post('/api/v1/namespaces/Not_Valid/configmaps', object),

  async 'a terminating namespace still refuses'(t) {
    await t.quietly.delete(await given(t, '/api/v1/namespaces', { metadata: { name: `${t.ns}-fresh` } }));
    await t.eventually(
      'it refuses',
      async () => (await t.quietly.post(`${fresh(t)}/configmaps?dryRun=All`, object)).status === 403,
    );
    await t.post(`${fresh(t)}/configmaps`, object);
  },
};
