// --authorization-mode=ABAC, with RBAC after it.
import { outcome, within } from '../kinds/_objects.mjs';
import { grant } from '../webhook/_mock.mjs';
import { abac, line, recordAnswers } from './_abac.mjs';

export const flags = ({ dir }) =>
  abac(dir, 'ABAC,RBAC', [
    '# Comments and blank lines are skipped.',
    '',
    line({ user: 'ada', namespace: '*', resource: '*', apiGroup: '*' }),
    line({ user: 'bob', namespace: 'shop', resource: 'pods', readonly: true }),
    line({ group: 'builders', namespace: '*', resource: 'deployments', apiGroup: 'apps' }),
    line({ user: 'cy', group: 'night', resource: 'nodes' }),
    line({ user: 'dee', nonResourcePath: '/logs/*', readonly: true }),
    line({ user: '*', nonResourcePath: '/open' }),
    line({ namespace: '*', resource: 'secrets' }),
    JSON.stringify({ user: 'old', resource: 'events' }),
  ]);

export default {
  async 'stars allow every resource, and no path'(t) {
    await t.as({ user: 'ada' }).post(within(t, 'secrets'), { metadata: { name: 'one' } }, outcome);
    await recordAnswers(t, { user: 'ada' }, 'delete nodes', 'get example.com:widgets shop', 'get /metrics');
  },

  async 'readonly allows get, list and watch, in the one namespace'(t) {
    const bob = t.as({ user: 'bob' });
    for (const path of ['/api/v1/namespaces/shop/pods', '/api/v1/pods']) await bob.get(path, outcome);
    await recordAnswers(
      t,
      { user: 'bob' },
      'get pods shop',
      'watch pods shop',
      'create pods shop',
      'deletecollection pods shop',
      'get pods other',
      'get services shop',
    );
  },

  'a resource covers its subresources, in its own group only': (t) =>
    recordAnswers(t, { user: 'bob' }, 'get pods/log shop', 'create pods/exec shop', 'get metrics.k8s.io:pods shop'),

  async 'a line with a user and a group needs both'(t) {
    for (const caller of [{ user: 'cy', groups: ['night'] }, { user: 'cy' }, { user: 'eve', groups: ['night'] }])
      await recordAnswers(t, caller, 'update nodes');
    await recordAnswers(
      t,
      { user: 'eve', groups: ['night', 'builders'] },
      'patch apps:deployments shop',
      'list apps:deployments',
      'get apps:replicasets shop',
    );
  },

  'a path with a star is a prefix': (t) =>
    recordAnswers(t, { user: 'dee' }, 'get /logs/a/b', 'get /logs/', 'get /logs', 'post /logs/a'),

  async 'a star for the user means every authenticated caller, and no subject means nobody'(t) {
    await recordAnswers(t, { user: 'eve', groups: ['system:authenticated'] }, 'post /open', 'get secrets shop');
    await recordAnswers(t, { user: 'system:anonymous', groups: ['system:unauthenticated'] }, 'get /open');
  },

  'a line without a version is read in the first format': (t) =>
    recordAnswers(t, { user: 'old' }, 'create events shop', 'list events.k8s.io:events', 'get pods shop', 'get /metrics'),

  async 'what ABAC does not allow is left to RBAC'(t) {
    await t.as({ user: 'fay' }).get(within(t, 'configmaps'));
    await (await grant(t, 'fay', ['list'], ['configmaps'])).get(within(t, 'configmaps'), outcome);
  },

  async 'a rules review shows the lines of the caller'(t) {
    const fromFile = ({ status }) => status.resourceRules.filter(({ resources }) => !resources[0].startsWith('selfsubject'));
    await t
      .as({ user: 'bob' })
      .post('/apis/authorization.k8s.io/v1/selfsubjectrulesreviews', { spec: { namespace: 'shop' } }, { pick: fromFile });
  },
};
