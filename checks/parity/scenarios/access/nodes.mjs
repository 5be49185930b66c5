// What a kubelet may do: the Node authorizer and the NodeRestriction admission plugin.
import { change, claim, container, core, make, named, names, outcome, pod, remove, until } from './_common.mjs';
import { asKubelet, kubeletOf, mirrorPod, NODES, place, podsSettled } from './_nodes.mjs';

const STORAGE = '/apis/storage.k8s.io/v1';
const leases = (namespace) => `/apis/coordination.k8s.io/v1/namespaces/${namespace}/leases`;
const secretVolume = (secretName) => ({ volumes: [{ name: 'v', secret: { secretName } }] });

async function makeAll(t, resource, ...objectNames) {
  for (const name of objectNames) await make(t, core(t, resource), named(name));
}

export default {
  async 'a kubelet needs both the node name prefix and the nodes group'(t) {
    for (const identity of [
      { user: 'system:node:a', groups: ['system:nodes'] },
      { user: 'system:node:a' },
      { user: 'a', groups: ['system:nodes'] },
    ]) {
      await t.as(identity).get(core(t, 'services'), outcome);
    }
  },

  async 'a kubelet reads services and runtime classes and writes events, but sees no workloads'(t) {
    const kubelet = asKubelet(t, t.ns);
    const paths = [
      '/api/v1/services',
      '/apis/node.k8s.io/v1/runtimeclasses',
      `${STORAGE}/csidrivers`,
      '/apis/apps/v1/deployments',
      '/api/v1/namespaces',
      core(t, 'events'),
    ];
    for (const path of paths) await kubelet.get(path, outcome);
    await kubelet.post(
      core(t, 'events'),
      named('started', { involvedObject: { kind: 'Pod', name: 'web', namespace: t.ns } }),
      outcome,
    );
    await kubelet.post(core(t, 'configmaps'), named('one'), outcome);
  },

  async 'a kubelet reads the secrets that its pods use, in every way of using one'(t) {
    const kubelet = await kubeletOf(t);
    const secrets = ['mounted', 'projected', 'pull', 'env', 'env-from', 'init', 'unused'];
    await makeAll(t, 'secrets', ...secrets);
    await place(t, kubelet, 'web', {
      imagePullSecrets: [{ name: 'pull' }],
      volumes: [
        { name: 'a', secret: { secretName: 'mounted' } },
        { name: 'b', projected: { sources: [{ secret: { name: 'projected' } }] } },
      ],
      initContainers: [container({ name: 'init', envFrom: [{ secretRef: { name: 'init' } }] })],
      containers: [
        container({
          envFrom: [{ secretRef: { name: 'env-from' } }],
          env: [{ name: 'A', valueFrom: { secretKeyRef: { name: 'env', key: 'a' } } }],
        }),
      ],
    });
    for (const name of secrets) await kubelet.get(core(t, `secrets/${name}`), outcome);
    await asKubelet(t, 'bystander').get(core(t, 'secrets/mounted'), outcome);
    await kubelet.get('/api/v1/namespaces/default/secrets/mounted', outcome);
  },

  async 'a kubelet lists and watches a config map only by name, and never writes it'(t) {
    const kubelet = await kubeletOf(t);
    await makeAll(t, 'configmaps', 'used', 'unused');
    await place(t, kubelet, 'web', { volumes: [{ name: 'v', configMap: { name: 'used' } }] });
    for (const query of ['', '?fieldSelector=metadata.name=used', '?fieldSelector=metadata.name=unused']) {
      await kubelet.get(core(t, `configmaps${query}`), names);
    }
    t.record(
      'watch',
      (await kubelet.watch(core(t, 'configmaps?watch=1&resourceVersion=0&fieldSelector=metadata.name=used'))).status,
    );
    await kubelet.patch(core(t, 'configmaps/used'), 'merge', { data: { a: '1' } }, outcome);
  },

  async 'access to a secret begins when the pod is bound and ends with the last pod that uses it'(t) {
    const kubelet = await kubeletOf(t);
    await makeAll(t, 'secrets', 'shared');
    const changes = [
      () => make(t, core(t, 'pods'), pod('first', secretVolume('shared'))),
      () => make(t, core(t, 'pods/first/binding'), named('first', { target: { name: kubelet.name } })),
      () => make(t, core(t, 'pods'), pod('second', { nodeName: kubelet.name, ...secretVolume('shared') })),
      () => remove(t, core(t, 'pods/first?gracePeriodSeconds=0')),
      () => remove(t, core(t, 'pods/second?gracePeriodSeconds=0')),
    ];
    for (const apply of changes) {
      await apply();
      await podsSettled(t, kubelet);
      await kubelet.get(core(t, 'secrets/shared'), outcome);
    }
  },

  async 'a pod leads a kubelet to its claim, the volume and the node secret of the volume'(t) {
    const kubelet = await kubeletOf(t);
    await makeAll(t, 'secrets', 'for-node', 'for-controller');
    const secret = (name) => ({ name, namespace: t.ns });
    const csi = {
      driver: 'csi.example.com',
      volumeHandle: 'h',
      nodePublishSecretRef: secret('for-node'),
      controllerPublishSecretRef: secret('for-controller'),
    };
    const spec = { accessModes: ['ReadWriteOnce'], capacity: { storage: '1Gi' }, claimRef: secret('data'), csi };
    await make(t, '/api/v1/persistentvolumes', named(t.ns, { spec }));
    for (const name of ['data', 'other']) await make(t, core(t, 'persistentvolumeclaims'), claim(name));
    await place(t, kubelet, 'web', { volumes: [{ name: 'v', persistentVolumeClaim: { claimName: 'data' } }] });
    await until(t, 200, () => kubelet.quietly.get(core(t, 'secrets/for-node')));
    for (const path of [
      'persistentvolumeclaims/data',
      'persistentvolumeclaims/other',
      'secrets/for-node',
      'secrets/for-controller',
    ]) {
      await kubelet.get(core(t, path), outcome);
    }
    await kubelet.get(`/api/v1/persistentvolumes/${t.ns}`, outcome);
    await kubelet.get('/api/v1/persistentvolumes', outcome);
  },

  async 'a kubelet may report the capacity of its claim and nothing else of it'(t) {
    const kubelet = await kubeletOf(t);
    await make(t, core(t, 'persistentvolumeclaims'), claim('data'));
    await place(t, kubelet, 'web', { volumes: [{ name: 'v', persistentVolumeClaim: { claimName: 'data' } }] });
    const path = core(t, 'persistentvolumeclaims/data');
    await kubelet.patch(`${path}/status`, 'merge', { status: { capacity: { storage: '2Gi' } } }, outcome);
    await kubelet.patch(`${path}/status`, 'merge', { status: { phase: 'Bound' } }, outcome);
    await kubelet.patch(path, 'merge', { metadata: { labels: { a: 'b' } } }, outcome);
  },

  async 'a kubelet lists pods only with a selector for its own node'(t) {
    const kubelet = await kubeletOf(t);
    await place(t, kubelet, 'web');
    await make(t, core(t, 'pods'), pod('elsewhere', { nodeName: 'other' }));
    for (const selector of [
      '',
      `spec.nodeName=${t.ns}`,
      `spec.nodeName==${t.ns},status.phase=Pending`,
      'spec.nodeName=other',
      'spec.nodeName!=other',
    ]) {
      await kubelet.get(`/api/v1/pods?fieldSelector=${selector}`, outcome);
    }
    for (const name of ['web', 'elsewhere', 'absent']) await kubelet.get(core(t, `pods/${name}`), outcome);
  },

  async 'a kubelet reads only its own node'(t) {
    const kubelet = await kubeletOf(t);
    await kubeletOf(t, `${t.ns}-other`);
    for (const rest of [`/${t.ns}`, `/${t.ns}-other`, '', `?fieldSelector=metadata.name=${t.ns}`])
      await kubelet.get(`${NODES}${rest}`, outcome);
  },

  async 'a kubelet registers and updates only its own node, and cannot delete it'(t) {
    const kubelet = asKubelet(t, t.ns);
    await kubelet.post(NODES, named(`${t.ns}-other`), outcome);
    await kubelet.post(NODES, named(t.ns), outcome);
    await make(t, NODES, named(`${t.ns}-other`));
    const status = { status: { capacity: { cpu: '4' } } };
    for (const name of [t.ns, `${t.ns}-other`]) await kubelet.patch(`${NODES}/${name}/status`, 'merge', status, outcome);
    await kubelet.delete(`${NODES}/${t.ns}`, outcome);
  },

  async 'a kubelet registers with taints but cannot change them or its owners later'(t) {
    const kubelet = asKubelet(t, t.ns);
    await kubelet.post(NODES, named(t.ns, { spec: { taints: [{ key: 'dedicated', effect: 'NoSchedule' }] } }), {
      pick: (node) => node.spec,
    });
    const ownerReferences = [{ apiVersion: 'v1', kind: 'Namespace', name: 'gone', uid: '1' }];
    for (const patch of [{ spec: { taints: null } }, { metadata: { ownerReferences } }, { spec: { unschedulable: true } }]) {
      await kubelet.patch(`${NODES}/${t.ns}`, 'merge', patch, outcome);
    }
  },

  async 'a kubelet may set only the known Kubernetes labels on its node'(t) {
    const kubelet = await kubeletOf(t);
    const allowed = [
      'example.com/rack',
      'kubernetes.io/hostname',
      'topology.kubernetes.io/zone',
      'node.kubernetes.io/pool',
      'a.kubelet.kubernetes.io/b',
    ];
    const refused = [
      'node-role.kubernetes.io/control-plane',
      'node-restriction.kubernetes.io/trusted',
      'kubernetes.io/role',
      'x.k8s.io/y',
    ];
    for (const label of [...allowed, ...refused])
      await kubelet.patch(`${NODES}/${t.ns}`, 'merge', { metadata: { labels: { [label]: 'v' } } }, outcome);
  },

  async 'a kubelet cannot register with, remove or smuggle in a restricted label'(t) {
    const kubelet = asKubelet(t, t.ns);
    const labelled = (value) => ({ labels: { 'node-restriction.kubernetes.io/tier': value } });
    await kubelet.post(NODES, named(t.ns, {}, labelled('gold')), outcome);
    await make(t, NODES, named(t.ns, {}, labelled('tin')));
    await kubelet.patch(`${NODES}/${t.ns}`, 'merge', { metadata: labelled(null) }, outcome);
    await kubelet.patch(`${NODES}/${t.ns}/status`, 'merge', { metadata: labelled('gold') }, outcome);
    await kubelet.patch(`${NODES}/${t.ns}`, 'merge', { metadata: { ...labelled('tin'), annotations: { a: 'b' } } }, outcome);
  },

  async 'a kubelet creates only mirror pods that its node owns and runs'(t) {
    const kubelet = await kubeletOf(t);
    await until(t, 201, () => kubelet.quietly.post(core(t, 'pods?dryRun=All'), mirrorPod(kubelet, 'probe')));
    const pods = [
      mirrorPod(kubelet, 'good'),
      pod('ordinary', { nodeName: kubelet.name }),
      mirrorPod(kubelet, 'elsewhere', { nodeName: 'other' }),
      mirrorPod(kubelet, 'ownerless', {}, { ownerReferences: [] }),
      mirrorPod({ ...kubelet, uid: 'stale' }, 'stale-owner'),
    ];
    for (const candidate of pods)
      await kubelet.post(core(t, 'pods'), candidate, { pick: ({ spec }) => [spec.serviceAccountName, spec.volumes] });
  },

  async 'a mirror pod cannot refer to API objects'(t) {
    const kubelet = await kubeletOf(t);
    await until(t, 201, () => kubelet.quietly.post(core(t, 'pods?dryRun=All'), mirrorPod(kubelet, 'probe')));
    const specs = [
      secretVolume('s'),
      { serviceAccountName: 'default' },
      { volumes: [{ name: 'v', configMap: { name: 'c' } }] },
      { volumes: [{ name: 'v', persistentVolumeClaim: { claimName: 'c' } }] },
      { volumes: [{ name: 'v', hostPath: { path: '/etc/kubernetes' } }] },
    ];
    for (const spec of specs) await kubelet.post(core(t, 'pods?dryRun=All'), mirrorPod(kubelet, 'static', spec), outcome);
  },

  async 'a kubelet updates the status of its own pods, without touching their labels'(t) {
    const kubelet = await kubeletOf(t);
    await place(t, kubelet, 'web');
    await make(t, core(t, 'pods'), pod('elsewhere', { nodeName: 'other' }));
    for (const name of ['web', 'elsewhere'])
      await kubelet.patch(core(t, `pods/${name}/status`), 'merge', { status: { phase: 'Running' } }, outcome);
    await kubelet.patch(core(t, 'pods/web/status'), 'merge', { metadata: { labels: { app: 'database' } } }, outcome);
    await kubelet.patch(core(t, 'pods/web'), 'merge', { metadata: { annotations: { a: 'b' } } }, outcome);
  },

  async 'a kubelet deletes and evicts only its own pods'(t) {
    const kubelet = await kubeletOf(t);
    for (const [name, nodeName] of [
      ['own', kubelet.name],
      ['elsewhere', 'other'],
      ['unbound', undefined],
    ]) {
      await make(t, core(t, 'pods'), pod(name, { nodeName }));
      await podsSettled(t, kubelet);
      await kubelet.post(core(t, `pods/${name}/eviction`), named(name, { apiVersion: 'policy/v1', kind: 'Eviction' }), outcome);
      await kubelet.delete(core(t, `pods/${name}`), outcome);
    }
    await kubelet.post(core(t, 'pods/unbound/binding'), named('unbound', { target: { name: kubelet.name } }), outcome);
  },

  async 'a kubelet keeps only its own lease, in kube-node-lease'(t) {
    const kubelet = asKubelet(t, t.ns);
    const path = leases('kube-node-lease');
    await kubelet.post(path, named(t.ns), outcome);
    await kubelet.patch(`${path}/${t.ns}`, 'merge', { spec: { holderIdentity: t.ns } }, outcome);
    await kubelet.post(path, named('other'), outcome);
    await kubelet.get(`${path}/other`, outcome);
    await kubelet.get(path, outcome);
    await kubelet.post(leases(t.ns), named(t.ns), outcome);
    await kubelet.delete(`${path}/${t.ns}`, outcome);
  },

  async 'a kubelet keeps only its own CSINode'(t) {
    const kubelet = asKubelet(t, t.ns);
    for (const name of [t.ns, 'other']) {
      await kubelet.post(`${STORAGE}/csinodes`, named(name, { spec: { drivers: [] } }), outcome);
      await kubelet.get(`${STORAGE}/csinodes/${name}`, outcome);
    }
  },

  async 'a kubelet reads only the volume attachments of its node'(t) {
    const kubelet = asKubelet(t, t.ns);
    for (const nodeName of ['other', t.ns]) {
      await make(
        t,
        `${STORAGE}/volumeattachments`,
        named(nodeName, { spec: { attacher: 'csi.example.com', nodeName, source: { persistentVolumeName: 'v' } } }),
      );
    }
    await until(t, 200, () => kubelet.quietly.get(`${STORAGE}/volumeattachments/${t.ns}`));
    for (const rest of [`/${t.ns}`, '/other', '']) await kubelet.get(`${STORAGE}/volumeattachments${rest}`, outcome);
  },

  async 'a kubelet gets only tokens that are bound to its own pods'(t) {
    const kubelet = await kubeletOf(t);
    await makeAll(t, 'serviceaccounts', 'unused');
    const elsewhere = await make(t, core(t, 'pods'), pod('elsewhere', { nodeName: 'other' }));
    const web = await place(t, kubelet, 'web');
    const ask = (caller, account, { name, uid } = {}) =>
      caller.post(
        core(t, `serviceaccounts/${account}/token`),
        { spec: { boundObjectRef: name && { apiVersion: 'v1', kind: 'Pod', name, uid } } },
        outcome,
      );
    await until(t, 201, () => ask(kubelet.quietly, 'default', web.metadata));
    await ask(kubelet, 'default', web.metadata);
    await ask(kubelet, 'default');
    await ask(kubelet, 'default', { name: 'web' });
    await ask(kubelet, 'default', elsewhere.metadata);
    await ask(kubelet, 'unused', web.metadata);
  },

  async 'a kubelet gets tokens only for the audiences that the pod projects'(t) {
    const kubelet = await kubeletOf(t);
    const volumes = [{ name: 'v', projected: { sources: [{ serviceAccountToken: { path: 'token', audience: 'vault' } }] } }];
    const { uid } = (await place(t, kubelet, 'web', { volumes })).metadata;
    const ask = (caller, audiences) =>
      caller.post(
        core(t, 'serviceaccounts/default/token'),
        { spec: { audiences, boundObjectRef: { apiVersion: 'v1', kind: 'Pod', name: 'web', uid } } },
        outcome,
      );
    await until(t, 201, () => ask(kubelet.quietly, ['vault']));
    for (const audiences of [['vault'], ['bank'], ['vault', 'bank']]) await ask(kubelet, audiences);
  },

  async 'an ephemeral container extends the secrets that a kubelet may read'(t) {
    const kubelet = await kubeletOf(t);
    await makeAll(t, 'secrets', 'debug');
    await place(t, kubelet, 'web');
    await kubelet.get(core(t, 'secrets/debug'), outcome);
    const ephemeralContainers = [container({ name: 'debug', envFrom: [{ secretRef: { name: 'debug' } }] })];
    await change(t, core(t, 'pods/web/ephemeralcontainers'), { spec: { ephemeralContainers } });
    await podsSettled(t, kubelet);
    await kubelet.get(core(t, 'secrets/debug'), outcome);
  },
};
