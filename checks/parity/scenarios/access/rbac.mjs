// What roles allow, who may hand them out, the reviews that report on them, and the rights over certificate requests.
import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import {
  AUTHZ,
  accountToken,
  base64,
  binding,
  change,
  core,
  holderOf,
  inGroup,
  make,
  named,
  names,
  outcome,
  pod,
  RBAC,
  rbac,
  remove,
  rolesSettled,
  rule,
  userSubject,
  verdict,
  withoutFingerprints,
} from './_common.mjs';

const REQUESTS = '/apis/certificates.k8s.io/v1/certificatesigningrequests';
const CLIENT_SIGNER = 'kubernetes.io/kube-apiserver-client';
const overRoles = (verbs, resources, fields) => rule(verbs, resources, { apiGroups: ['rbac.authorization.k8s.io'], ...fields });
const overRequests = (verbs, resources, fields) => rule(verbs, resources, { apiGroups: ['certificates.k8s.io'], ...fields });
const role = (name, ...rules) => named(name, { rules });
const review = (t, spec) => t.post(`${AUTHZ}/subjectaccessreviews`, { spec }, verdict);
const approved = { status: { conditions: [{ type: 'Approved', status: 'True', reason: 'Checked' }] } };

function signingRequest(t, name, signerName, subject = '/CN=applicant') {
  const file = join(t.server.dir, `${name}.csr`);
  execFileSync('openssl', ['req', '-new', '-key', t.server.pki.admin.key, '-subj', subject, '-out', file]);
  return named(name, { spec: { signerName, usages: ['client auth'], request: base64(readFileSync(file)) } });
}

/** One line for each thing that the rules allow, so that their grouping and order do not count. */
function allowances({ status }) {
  const lines = [
    ...status.resourceRules.flatMap(({ verbs, apiGroups, resources, resourceNames = [''] }) =>
      verbs.flatMap((verb) =>
        apiGroups.flatMap((group) =>
          resources.flatMap((resource) => resourceNames.map((name) => `${verb} ${group}/${resource} ${name}`.trim())),
        ),
      ),
    ),
    ...status.nonResourceRules.flatMap(({ verbs, nonResourceURLs }) =>
      verbs.flatMap((verb) => nonResourceURLs.map((url) => `${verb} ${url}`)),
    ),
  ];
  return { incomplete: status.incomplete, allowed: [...new Set(lines)].sort() };
}

export default {
  async 'each HTTP request maps to one verb'(t) {
    const path = core(t, 'configmaps');
    for (const verb of ['get', 'list', 'watch', 'create', 'update', 'patch', 'delete', 'deletecollection']) {
      await t.quietly.post(path, named('one'));
      const { quietly, watch } = await holderOf(t, { local: [rule(verb, 'configmaps')], user: `may-${verb}` });
      const replies = {
        get: await quietly.get(`${path}/one`),
        list: await quietly.get(path),
        watch: await watch(`${path}?watch=true&resourceVersion=0`),
        create: await quietly.post(path, { metadata: { generateName: 'new-' } }),
        update: await quietly.put(`${path}/one`, named('one')),
        patch: await quietly.patch(`${path}/one`, 'merge', {}),
        delete: await quietly.delete(`${path}/one`),
        deletecollection: await quietly.delete(path),
      };
      t.record(
        `with ${verb}`,
        Object.entries(replies).map(([name, { status }]) => `${name} ${status}`),
      );
    }
  },

  async 'a refusal comes before not found, unknown resources and malformed bodies'(t) {
    const caller = t.as({ user: 'nobody' });
    await caller.get(core(t, 'secrets/absent'), { says: ['cannot get resource "secrets"', `in the namespace "${t.ns}"`] });
    await caller.get('/apis/absent.example.com/v1/things/one');
    await caller.get('/api/v1/nodes', { says: ['at the cluster scope'] });
    await caller.post(core(t, 'configmaps'), '{broken');
    await caller.get('/no/such/path');
  },

  async 'a role applies only in its namespace and API group'(t) {
    const caller = await holderOf(t, { local: [rule('list', 'events')] });
    await caller.get(core(t, 'events'), outcome);
    await caller.get(inGroup(t, 'events.k8s.io/v1', 'events'), outcome);
    await caller.get('/api/v1/namespaces/default/events', outcome);
    await caller.get(`/api/v1/events?fieldSelector=metadata.namespace=${t.ns}`, outcome);
  },

  async 'wildcards cover verbs, groups, resources and subresources, but are not patterns'(t) {
    await make(t, core(t, 'pods'), pod('web'));
    const wide = await holderOf(t, { local: [rule('*', '*', { apiGroups: ['*'] })], user: 'wide' });
    await wide.get(inGroup(t, 'apps/v1', 'deployments'), outcome);
    await wide.get(core(t, 'pods/web/status'), outcome);
    await wide.get('/api/v1/nodes', outcome);
    const patterns = await holderOf(t, {
      local: [rule('get', 'pod* pods/*'), rule('get', 'pods', { resourceNames: ['*'] })],
      user: 'patterns',
    });
    await patterns.get(core(t, 'pods/web'), outcome);
    await patterns.get(core(t, 'pods/web/status'), outcome);
  },

  async 'a resource and its subresources are granted apart, and */status covers every status'(t) {
    await make(t, core(t, 'pods'), pod('web'));
    const whole = await holderOf(t, { local: [rule('get', 'pods')], user: 'whole' });
    const part = await holderOf(t, { local: [rule('get', '*/status')], user: 'part' });
    for (const caller of [whole, part]) {
      for (const path of ['pods/web', 'pods/web/status', 'pods/web/resize', 'services/absent/status'])
        await caller.get(core(t, path), outcome);
    }
  },

  async 'resourceNames allow a list or watch only with a metadata.name selector'(t) {
    for (const name of ['mine', 'theirs']) await make(t, core(t, 'configmaps'), named(name));
    const caller = await holderOf(t, { local: [rule('get list watch', 'configmaps', { resourceNames: ['mine'] })] });
    await caller.get(core(t, 'configmaps/mine'), outcome);
    await caller.get(core(t, 'configmaps/theirs'), outcome);
    for (const query of [
      '',
      '?fieldSelector=metadata.name=mine',
      '?fieldSelector=metadata.name=theirs',
      '?fieldSelector=metadata.name!=mine',
    ]) {
      await caller.get(core(t, `configmaps${query}`), names);
    }
    t.record(
      'watch',
      (await caller.watch(core(t, 'configmaps?watch=1&resourceVersion=0&fieldSelector=metadata.name=mine'))).status,
    );
  },

  async 'resourceNames never allow a POST, but allow creation by apply'(t) {
    const caller = await holderOf(t, { local: [rule('create patch', 'configmaps', { resourceNames: ['mine'] })] });
    await caller.post(core(t, 'configmaps'), named('mine'), outcome);
    await caller.patch(
      core(t, 'configmaps/mine?fieldManager=harness'),
      'apply',
      named('mine', { apiVersion: 'v1', kind: 'ConfigMap' }),
      outcome,
    );
  },

  async 'an apply or update that creates needs create as well'(t) {
    const caller = await holderOf(t, {
      local: [rule('patch', 'configmaps'), rule('update', 'leases', { apiGroups: ['coordination.k8s.io'] })],
    });
    const applied = named('one', { apiVersion: 'v1', kind: 'ConfigMap' });
    await caller.patch(core(t, 'configmaps/one?fieldManager=harness'), 'apply', applied, outcome);
    await caller.put(inGroup(t, 'coordination.k8s.io/v1', 'leases/one'), named('one'), outcome);
    await make(t, core(t, 'configmaps'), applied);
    await caller.patch(core(t, 'configmaps/one?fieldManager=harness'), 'apply', applied, outcome);
  },

  async 'a role in a namespace can grant reading that namespace itself'(t) {
    const caller = await holderOf(t, { local: [rule('get list', 'namespaces')] });
    for (const path of [`/${t.ns}`, '/default', '']) await caller.get(`/api/v1/namespaces${path}`, outcome);
  },

  async 'nonResourceURLs match exactly or by a trailing star, with the method as the verb'(t) {
    const caller = await holderOf(t, { global: [{ verbs: ['get'], nonResourceURLs: ['/livez/*', '/exact'] }] });
    await caller.get('/livez/ping', outcome);
    await caller.get('/readyz/ping', outcome);
    await caller.post('/livez/ping', {}, outcome);
    for (const path of ['/exact', '/exact/', '/exactly', '/livez/a/b']) {
      await review(t, { user: `user-${t.ns}`, nonResourceAttributes: { verb: 'get', path } });
    }
  },

  async 'a RoleBinding to a ClusterRole grants it in that namespace only'(t) {
    await make(
      t,
      `${RBAC}/clusterroles`,
      role(t.ns, rule('list', 'secrets nodes'), { verbs: ['get'], nonResourceURLs: ['/metrics'] }),
    );
    await make(t, rbac(t, 'rolebindings'), binding('b', 'ClusterRole', t.ns, [userSubject('local')]));
    await rolesSettled(t);
    const caller = t.as({ user: 'local' });
    for (const path of [core(t, 'secrets'), '/api/v1/secrets', '/api/v1/nodes', '/metrics']) await caller.get(path, outcome);
  },

  async 'subjects match by kind and exact name, and an account defaults to the namespace of the binding'(t) {
    await make(t, rbac(t, 'roles'), role('r', rule('list', 'secrets')));
    await t.post(
      rbac(t, 'rolebindings'),
      binding('b', 'Role', 'r', [
        { kind: 'Group', name: 'crew' },
        { kind: 'ServiceAccount', name: 'default' },
      ]),
    );
    await rolesSettled(t);
    const identities = [
      { user: 'ann', groups: ['crew'] },
      { user: 'crew' },
      { user: 'ann', groups: ['Crew'] },
      { user: 'default' },
    ];
    for (const identity of [...identities, { token: await accountToken(t) }])
      await t.as(identity).get(core(t, 'secrets'), outcome);
  },

  async 'a binding follows its role as it appears, changes and goes'(t) {
    const caller = t.as({ user: 'follower' });
    const changes = [
      () => make(t, rbac(t, 'rolebindings'), binding('b', 'Role', 'late', [userSubject('follower')])),
      () => make(t, rbac(t, 'roles'), role('late', rule('list', 'secrets'))),
      () => change(t, rbac(t, 'roles/late'), { rules: [rule('list', 'pods')] }),
      () => remove(t, rbac(t, 'roles/late')),
    ];
    for (const apply of changes) {
      await apply();
      await rolesSettled(t);
      for (const resource of ['secrets', 'pods']) await caller.get(core(t, resource), outcome);
    }
  },

  async 'a role may be written only by someone who holds all of its rules'(t) {
    const caller = await holderOf(t, {
      local: [overRoles('create patch', 'roles'), rule('get', 'pods secrets'), rule('list', 'pods')],
    });
    await caller.post(rbac(t, 'roles'), role('held', rule('get list', 'pods')), outcome);
    await caller.post(rbac(t, 'roles'), role('narrower', rule('get', 'secrets', { resourceNames: ['one'] })), outcome);
    await caller.post(rbac(t, 'roles'), role('wider', rule('get list', 'pods secrets')), {
      says: ['attempting to grant RBAC permissions not currently held'],
    });
    await caller.post(rbac(t, 'roles'), role('star', rule('*', 'pods')), outcome);
    await caller.patch(rbac(t, 'roles/held'), 'merge', { rules: [rule('delete', 'pods')] }, outcome);
  },

  async 'the escalate verb allows writing rules that are not held'(t) {
    await make(t, rbac(t, 'roles'), role('open'));
    await make(t, rbac(t, 'roles'), role('shut'));
    const caller = await holderOf(t, {
      local: [overRoles('patch', 'roles'), overRoles('escalate', 'roles', { resourceNames: ['open'] })],
    });
    for (const name of ['open', 'shut'])
      await caller.patch(rbac(t, `roles/${name}`), 'merge', { rules: [rule('*', 'secrets')] }, outcome);
  },

  async 'rights in a namespace do not justify a ClusterRole'(t) {
    const caller = await holderOf(t, {
      local: [rule('get', 'secrets')],
      global: [overRoles('create', 'clusterroles'), rule('get', 'pods')],
    });
    await caller.post(`${RBAC}/clusterroles`, role(`${t.ns}-pods`, rule('get', 'pods')), outcome);
    await caller.post(`${RBAC}/clusterroles`, role(`${t.ns}-secrets`, rule('get', 'secrets')), outcome);
  },

  async 'an aggregation rule needs every right'(t) {
    const caller = await holderOf(t, { global: [overRoles('create', 'clusterroles')] });
    const aggregationRule = { clusterRoleSelectors: [{ matchLabels: { team: 'x' } }] };
    await caller.post(`${RBAC}/clusterroles`, named(t.ns, { aggregationRule }), outcome);
    await t.post(`${RBAC}/clusterroles`, named(t.ns, { aggregationRule }), outcome);
  },

  async 'a role may be bound only by someone who holds it, and a missing role gives 404'(t) {
    await make(t, rbac(t, 'roles'), role('held', rule('get', 'pods')));
    await make(t, rbac(t, 'roles'), role('wider', rule('get', 'secrets')));
    const caller = await holderOf(t, { local: [overRoles('create', 'rolebindings'), rule('get', 'pods')] });
    for (const [kind, name] of [
      ['Role', 'held'],
      ['Role', 'wider'],
      ['ClusterRole', 'cluster-admin'],
      ['Role', 'absent'],
    ]) {
      await caller.post(rbac(t, 'rolebindings'), binding(name, kind, name, [userSubject('friend')]), outcome);
    }
  },

  async 'the bind verb allows binding one role, where it was granted'(t) {
    const caller = await holderOf(t, {
      local: [overRoles('bind', 'clusterroles', { resourceNames: ['cluster-admin'] })],
      global: [overRoles('create', 'rolebindings clusterrolebindings')],
    });
    const grant = (name) => binding(`${t.ns}-${name}`, 'ClusterRole', name, [userSubject('friend')]);
    await caller.post(rbac(t, 'rolebindings'), grant('cluster-admin'), outcome);
    await caller.post(rbac(t, 'rolebindings'), grant('system:node'), outcome);
    await caller.post(`${RBAC}/clusterrolebindings`, grant('cluster-admin'), outcome);
  },

  async 'changing only the finalizers of a stronger binding is not escalation'(t) {
    await make(t, rbac(t, 'rolebindings'), binding('strong', 'ClusterRole', 'cluster-admin', [userSubject('boss')]));
    const caller = await holderOf(t, { local: [overRoles('patch', 'rolebindings')] });
    const patches = [
      { metadata: { finalizers: ['example.com/hold'] } },
      { metadata: { labels: { a: 'b' } } },
      { subjects: [userSubject('friend')] },
    ];
    for (const patch of patches) await caller.patch(rbac(t, 'rolebindings/strong'), 'merge', patch, outcome);
  },

  async 'SubjectAccessReview judges exactly the user and groups that it is given'(t) {
    const discovery = { nonResourceAttributes: { verb: 'get', path: '/apis' } };
    await t.post(
      `${AUTHZ}/subjectaccessreviews`,
      { spec: { user: 'ann', uid: '7', extra: { a: ['b'] }, ...discovery } },
      { ignore: ['reason'] },
    );
    await review(t, { user: 'ann', groups: ['system:authenticated'], ...discovery });
    await review(t, {
      groups: ['system:masters'],
      resourceAttributes: { verb: 'fly', group: 'absent.example', resource: 'kites' },
    });
    await review(t, {
      user: `system:serviceaccount:${t.ns}:default`,
      nonResourceAttributes: { verb: 'get', path: '/openid/v1/jwks' },
    });
  },

  async 'a star in a review asks for everything, not for anything'(t) {
    await holderOf(t, { local: [rule('get', 'pods'), rule('*', 'secrets')] });
    const asked = [
      { verb: 'get', resource: 'pods' },
      { verb: '*', resource: 'pods' },
      { verb: '*', resource: 'secrets' },
      { verb: 'get', resource: '*' },
    ];
    for (const attributes of asked)
      await review(t, { user: `user-${t.ns}`, resourceAttributes: { namespace: t.ns, ...attributes } });
  },

  async 'a review needs a subject, one kind of attributes and empty metadata'(t) {
    const resourceAttributes = { verb: 'get', resource: 'pods' };
    await review(t, { resourceAttributes });
    await review(t, { user: 'ann' });
    await review(t, { user: 'ann', resourceAttributes, nonResourceAttributes: { verb: 'get', path: '/' } });
    await t.post(`${AUTHZ}/subjectaccessreviews`, named('named', { spec: { user: 'ann', resourceAttributes } }), verdict);
  },

  async 'LocalSubjectAccessReview is confined to its namespace'(t) {
    const caller = await holderOf(t, {
      local: [rule('create', 'localsubjectaccessreviews', { apiGroups: ['authorization.k8s.io'] }), rule('get', 'pods')],
    });
    const ask = (spec) =>
      caller.post(`${AUTHZ}/namespaces/${t.ns}/localsubjectaccessreviews`, { spec: { user: `user-${t.ns}`, ...spec } }, verdict);
    for (const namespace of [t.ns, 'default', undefined])
      await ask({ resourceAttributes: { namespace, verb: 'get', resource: 'pods' } });
    await ask({ nonResourceAttributes: { verb: 'get', path: '/apis' } });
    await review(caller, { user: 'ann', resourceAttributes: { namespace: t.ns, verb: 'get', resource: 'pods' } });
  },

  async 'SelfSubjectAccessReview answers for the caller, impersonated or not'(t) {
    const caller = await holderOf(t, { local: [rule('get', 'pods/log', { resourceNames: ['web'] })] });
    const path = `${AUTHZ}/selfsubjectaccessreviews`;
    const asking = (fields) => ({ spec: { resourceAttributes: { namespace: t.ns, verb: 'get', resource: 'pods', ...fields } } });
    await caller.post(path, asking({ subresource: 'log', name: 'web' }), { ignore: ['reason'] });
    await caller.post(path, asking({ subresource: 'log' }), verdict);
    await t.post(path, asking(), { ...verdict, send: { 'impersonate-user': 'ann' } });
    await t.as({}).post(path, asking(), verdict);
  },

  async 'SelfSubjectRulesReview lists cluster-wide rules and those of one namespace'(t) {
    const caller = await holderOf(t, {
      local: [rule('get', 'secrets', { resourceNames: ['one'] })],
      global: [rule('list watch', 'nodes')],
    });
    for (const namespace of [t.ns, 'default', ''])
      await caller.post(`${AUTHZ}/selfsubjectrulesreviews`, { spec: { namespace } }, { pick: allowances });
  },

  async 'a certificate request records who made it, whatever it claims'(t) {
    const caller = await holderOf(t, { global: [overRequests('create', 'certificatesigningrequests')] });
    const request = signingRequest(t, t.ns, CLIENT_SIGNER);
    const claimed = {
      ...request,
      spec: { ...request.spec, username: 'root', groups: ['system:masters'], uid: '0' },
      ...approved,
    };
    await caller.post(REQUESTS, claimed, { pick: withoutFingerprints, ignore: ['request'] });
  },

  async 'a client certificate for system:masters cannot be requested, even by an administrator'(t) {
    await t.post(REQUESTS, signingRequest(t, `${t.ns}-a`, CLIENT_SIGNER, '/O=dev/O=system:masters/CN=x'), outcome);
    await t.post(REQUESTS, signingRequest(t, `${t.ns}-b`, 'example.com/own', '/O=system:masters/CN=x'), outcome);
  },

  async 'approving needs the approve verb on the signer or on its whole domain'(t) {
    const caller = await holderOf(t, {
      global: [
        overRequests('patch', 'certificatesigningrequests/approval'),
        overRequests('approve', 'signers', { resourceNames: ['a.example/one', 'b.example/*'] }),
      ],
    });
    for (const [index, signer] of ['a.example/one', 'a.example/two', 'b.example/any', CLIENT_SIGNER].entries()) {
      await make(t, REQUESTS, signingRequest(t, `${t.ns}-${index}`, signer));
      await caller.patch(`${REQUESTS}/${t.ns}-${index}/approval`, 'merge', approved, { pick: (body) => body.status });
    }
  },

  async 'issuing the certificate needs the sign verb on the signer'(t) {
    const caller = await holderOf(t, {
      global: [
        overRequests('patch', 'certificatesigningrequests/status'),
        overRequests('sign', 'signers', { resourceNames: ['a.example/one'] }),
      ],
    });
    const issued = { status: { certificate: base64(readFileSync(t.server.pki.admin.cert)) } };
    for (const [index, signer] of ['a.example/one', 'a.example/two'].entries()) {
      await make(t, REQUESTS, signingRequest(t, `${t.ns}-${index}`, signer));
      await change(t, `${REQUESTS}/${t.ns}-${index}/approval`, approved);
      await caller.patch(`${REQUESTS}/${t.ns}-${index}/status`, 'merge', issued, outcome);
    }
  },
};
