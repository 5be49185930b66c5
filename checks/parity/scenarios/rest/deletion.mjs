// Delete and deletecollection: replies, options, finalizers and grace periods.
import {
  configMap,
  configMaps,
  deployment,
  deployments,
  jobs,
  lease,
  leases,
  must,
  names,
  OTHER_UID,
  only,
  PAST,
  pod,
  pods,
  query,
  replicationControllers,
  seed,
  service,
  serviceAccounts,
  services,
  template,
  version,
} from './_objects.mjs';

export const concurrency = 4;

const HOLD = 'example.com/hold';
const held = (name, ...more) => configMap(name, undefined, { finalizers: [HOLD, ...more] });
const labelled = (name, tier) => configMap(name, undefined, { labels: { tier } });
const boundPod = (name, spec) => pod(name, { nodeName: 'worker', ...spec });
const deletionState = only(
  'kind',
  'metadata.finalizers',
  'metadata.deletionTimestamp',
  'metadata.deletionGracePeriodSeconds',
  'metadata.generation',
);
const sortedNames = { pick: (list) => ({ kind: list.kind, names: names.pick(list).sort() }) };

export default {
  async 'delete answers with a Status for some kinds and with the object for others'(t) {
    await seed(t, deployments(t), deployment('one'));
    await seed(t, leases(t), lease('one'));
    await seed(t, serviceAccounts(t), { metadata: { name: 'one' } });
    await seed(t, services(t), service('one'));
    await t.delete(deployments(t, 'one'));
    await t.delete(leases(t, 'one'));
    await t.delete(serviceAccounts(t, 'one'));
    await t.delete(services(t, 'one'), deletionState);
    await t.delete(deployments(t, 'one'), { says: ['not found'] });
  },

  async 'a name used again belongs to a new object'(t) {
    const first = await seed(t, configMaps(t), configMap('one'));
    await t.delete(configMaps(t, 'one'), { pick: ({ details }) => details.uid === first.metadata.uid });
    await t.post(configMaps(t), configMap('one'), { pick: ({ metadata }) => metadata.uid === first.metadata.uid });
    await t.put(configMaps(t, 'one'), first);
  },

  async 'a uid precondition guards a delete'(t) {
    const { metadata } = await seed(t, configMaps(t), configMap('one'));
    await t.delete(configMaps(t, 'one'), { body: { preconditions: { uid: OTHER_UID } } });
    await t.delete(configMaps(t, 'one'), { body: { preconditions: { uid: '' } } });
    await t.delete(configMaps(t, 'one'), { body: { preconditions: { uid: metadata.uid } } });
    await t.delete(configMaps(t, 'one'), { body: { preconditions: { uid: metadata.uid } } });
  },

  async 'a resourceVersion precondition guards a delete'(t) {
    const stale = await seed(t, configMaps(t), configMap('one'));
    const fresh = await must(t.quietly.put(configMaps(t, 'one'), configMap('one', { a: '2' })));
    await t.delete(configMaps(t, 'one'), { body: { preconditions: { resourceVersion: version(stale) } } });
    await t.delete(configMaps(t, 'one'), { body: { preconditions: { resourceVersion: version(fresh) } } });
  },

  async 'each propagation policy adds its own finalizer'(t) {
    for (const propagationPolicy of ['Foreground', 'Orphan', 'Background']) {
      const name = propagationPolicy.toLowerCase();
      await seed(t, configMaps(t), configMap(name));
      await t.delete(configMaps(t, name), { body: { propagationPolicy } });
    }
    await t.get(configMaps(t), names);
  },

  async 'a later delete replaces the propagation finalizer of an earlier one'(t) {
    await seed(t, configMaps(t), configMap('one'));
    await t.delete(`${configMaps(t, 'one')}?propagationPolicy=Foreground`, deletionState);
    await t.delete(configMaps(t, 'one'), deletionState);
    await t.delete(`${configMaps(t, 'one')}?propagationPolicy=Orphan`, deletionState);
    await t.delete(`${configMaps(t, 'one')}?propagationPolicy=Background`, deletionState);
    await t.get(configMaps(t, 'one'), deletionState);
  },

  async 'orphanDependents is the old spelling of a policy, and false makes a held delete answer 202'(t) {
    await seed(t, configMaps(t), configMap('orphaning'), configMap('plain'), held('held'));
    await t.delete(configMaps(t, 'orphaning'), { body: { orphanDependents: true } });
    await t.delete(configMaps(t, 'plain'), { body: { orphanDependents: false } });
    await t.delete(configMaps(t, 'held'), { body: { orphanDependents: false } });
  },

  async 'Jobs and ReplicationControllers orphan by default'(t) {
    await seed(t, jobs(t), { metadata: { name: 'one' }, spec: { template: template({ restartPolicy: 'Never' }) } });
    await seed(t, replicationControllers(t), { metadata: { name: 'one' }, spec: { template: template() } });
    await t.delete(jobs(t, 'one'), deletionState);
    await t.delete(replicationControllers(t, 'one'), deletionState);
  },

  async 'delete options are validated'(t) {
    await seed(t, configMaps(t), configMap('one'));
    const refused = [
      { propagationPolicy: 'orphan' },
      { propagationPolicy: 'Orphan', orphanDependents: true },
      { dryRun: ['Some'] },
    ];
    for (const body of [...refused, { gracePeriodSeconds: 'soon' }, '{']) await t.delete(configMaps(t, 'one'), { body });
    await t.delete(`${configMaps(t, 'one')}?gracePeriodSeconds=soon`);
    await t.get(configMaps(t), names);
  },

  async 'delete options are accepted under several API versions'(t) {
    for (const apiVersion of ['v1', 'meta.k8s.io/v1', 'apps/v1']) {
      await seed(t, deployments(t), deployment('one'));
      await t.delete(deployments(t, 'one'), { body: { apiVersion, kind: 'DeleteOptions', unheardOf: true } });
    }
    await seed(t, configMaps(t), configMap('one'));
    await t.delete(configMaps(t, 'one'), { body: configMap('one') });
  },

  async 'a delete with a body ignores the options in its query'(t) {
    await seed(t, configMaps(t), configMap('one'), configMap('two'));
    await t.delete(`${configMaps(t, 'one')}?dryRun=All`, { body: {} });
    await t.delete(`${configMaps(t, 'two')}?propagationPolicy=Orphan`, { body: { gracePeriodSeconds: 0 } });
    await t.get(configMaps(t), names);
  },

  async 'a dry-run delete changes nothing'(t) {
    await seed(t, configMaps(t), configMap('plain'), held('held'));
    await t.delete(`${configMaps(t, 'plain')}?dryRun=All`);
    await t.delete(configMaps(t, 'held'), { body: { dryRun: ['All'] } });
    await t.delete(`${configMaps(t)}?dryRun=All`, sortedNames);
    await t.get(configMaps(t));
  },

  async 'an object being deleted can change, but gains no finalizer'(t) {
    await seed(t, configMaps(t), held('one', 'example.com/second'));
    await t.delete(configMaps(t, 'one'));
    await t.patch(configMaps(t, 'one'), 'merge', { metadata: { finalizers: [HOLD, 'example.com/third'] } });
    await t.patch(configMaps(t, 'one'), 'merge', { metadata: { finalizers: [HOLD] }, data: { a: '2' } });
    await t.post(configMaps(t), configMap('one'), { says: ['object is being deleted', 'already exists'] });
  },

  async 'an update cannot undo or move a deletion'(t) {
    await seed(t, configMaps(t), held('one'));
    await must(t.quietly.delete(configMaps(t, 'one')));
    await t.put(configMaps(t, 'one'), held('one'), deletionState);
    await t.patch(configMaps(t, 'one'), 'merge', { metadata: { deletionTimestamp: PAST } }, deletionState);
    await t.patch(configMaps(t, 'one'), 'merge', { metadata: { deletionGracePeriodSeconds: 9 } }, deletionState);
  },

  async 'the update that removes the last finalizer removes the object'(t) {
    await seed(t, configMaps(t), held('one'));
    await must(t.quietly.delete(configMaps(t, 'one')));
    await t.put(`${configMaps(t, 'one')}?dryRun=All`, configMap('one'), deletionState);
    await t.get(configMaps(t), names);
    await t.put(configMaps(t, 'one'), configMap('one', { last: 'words' }));
    await t.get(configMaps(t), names);
  },

  async 'the first delete of a held object raises its generation, and the second writes nothing'(t) {
    await seed(t, deployments(t), { ...deployment('web'), metadata: { name: 'web', finalizers: [HOLD] } });
    const { body: first } = await t.delete(deployments(t, 'web'), deletionState);
    const { body: second } = await t.delete(deployments(t, 'web'), deletionState);
    t.record('same version', version(first) === version(second));
  },

  async 'a kind without graceful deletion ignores the grace period'(t) {
    await seed(t, configMaps(t), configMap('plain'), held('held'));
    await t.delete(`${configMaps(t, 'plain')}?gracePeriodSeconds=300`);
    await t.delete(`${configMaps(t, 'held')}?gracePeriodSeconds=300`);
    await t.get(configMaps(t), names);
  },

  async 'a grace period can be shortened, never lengthened'(t) {
    await seed(t, pods(t), boundPod('one'));
    const { body: first } = await t.delete(`${pods(t, 'one')}?gracePeriodSeconds=3000`, deletionState);
    const pick = ({ metadata }) => ({
      grace: metadata.deletionGracePeriodSeconds,
      deadlineMovedBy: (Date.parse(metadata.deletionTimestamp) - Date.parse(first.metadata.deletionTimestamp)) / 1000,
    });
    await t.delete(`${pods(t, 'one')}?gracePeriodSeconds=6000`, { pick });
    await t.delete(pods(t, 'one'), { pick });
    await t.delete(`${pods(t, 'one')}?gracePeriodSeconds=1000`, { pick });
    await t.delete(`${pods(t, 'one')}?gracePeriodSeconds=0`, deletionState);
    await t.get(pods(t), names);
  },

  async 'a Pod in its grace period outlives its last finalizer'(t) {
    await seed(t, pods(t), { ...boundPod('one'), metadata: { name: 'one', finalizers: [HOLD] } });
    await t.delete(pods(t, 'one'), deletionState);
    await t.patch(pods(t, 'one'), 'merge', { metadata: { finalizers: null } }, deletionState);
    await t.get(pods(t), names);
  },

  async 'deletecollection returns the objects as they were'(t) {
    await seed(t, configMaps(t), configMap('plain'), held('held'));
    await t.delete(configMaps(t));
    await t.get(configMaps(t));
    await t.delete(leases(t));
  },

  async 'deletecollection honours label and field selectors'(t) {
    await seed(t, configMaps(t), labelled('a', 'web'), labelled('b', 'web'), labelled('c', 'db'), configMap('d'));
    await t.delete(configMaps(t) + query({ labelSelector: 'tier=web', fieldSelector: 'metadata.name!=b' }), sortedNames);
    await t.delete(configMaps(t) + query({ labelSelector: '!tier' }), sortedNames);
    await t.delete(configMaps(t) + query({ labelSelector: 'tier in web' }));
    await t.delete(configMaps(t) + query({ fieldSelector: 'data.a=1' }));
    await t.get(configMaps(t), names);
  },

  async 'deletecollection passes its options to each delete'(t) {
    await seed(t, configMaps(t), configMap('a'), configMap('b'));
    await t.delete(configMaps(t), { body: { preconditions: { uid: OTHER_UID } }, ignore: ['name'] });
    await t.delete(configMaps(t), { body: { propagationPolicy: 'Foreground' }, ...sortedNames });
    await t.get(configMaps(t));
  },

  async 'deletecollection with a limit removes one page'(t) {
    await seed(t, configMaps(t), ...[...'abcde'].map((name) => configMap(name)));
    await t.delete(`${configMaps(t)}?limit=2`, sortedNames);
    await t.get(configMaps(t), names);
  },

  async 'deletecollection exists neither across namespaces nor for Namespaces'(t) {
    const nothing = query({ labelSelector: 'matches=nothing' });
    await t.delete(`/api/v1/configmaps${nothing}`);
    await t.delete(`/api/v1/namespaces${nothing}`);
    await t.delete(`/api/v1/nodes${nothing}`);
  },
};
