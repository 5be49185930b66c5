// The admission plugins that are on by default, other than those for pod security, limits and quota.
import { change, claim, container, core, inGroup, make, named, outcome, pod, read, remove, until } from '../access/_common.mjs';
import { NAMESPACES, specFields, tryPod, withoutVolumeSuffix } from './_admission.mjs';

const PRIORITY_CLASSES = '/apis/scheduling.k8s.io/v1/priorityclasses';
const STORAGE_CLASSES = '/apis/storage.k8s.io/v1/storageclasses';
const RUNTIME_CLASSES = '/apis/node.k8s.io/v1/runtimeclasses';
const INGRESS_CLASSES = '/apis/networking.k8s.io/v1/ingressclasses';
const TOKEN_PATH = '/var/run/secrets/kubernetes.io/serviceaccount';

const priority = specFields('priority', 'priorityClassName', 'preemptionPolicy');
const mounts = {
  pick: ({ spec }) =>
    withoutVolumeSuffix({
      volumes: spec.volumes?.map(({ name }) => name),
      mounts: [...(spec.initContainers ?? []), ...spec.containers].map(({ volumeMounts }) => volumeMounts),
    }),
};
const untilPodPasses = (t, spec) => until(t, 201, () => t.quietly.post(core(t, 'pods?dryRun=All'), pod('trial', spec)));

/** Waits until a dry run of `object` comes back with `value` in a field of its spec. */
function untilDefaulted(t, path, object, field, value) {
  return t.eventually(
    `${field} is ${value}`,
    async () => (await t.quietly.post(`${path}?dryRun=All`, object)).body.spec?.[field] === value,
  );
}

/** Makes a cluster-wide default for the length of one case. */
async function makeDefault(t, path, object, isInForce) {
  await make(t, path, object);
  t.defer(async () => {
    await remove(t, `${path}/${object.metadata.name}`);
    await t.eventually('the default is gone', async () => !(await isInForce()));
  });
  await t.eventually('the default applies', isInForce);
}

function defaultStorageClass(t, name, annotation = 'storageclass.kubernetes.io/is-default-class') {
  const isInForce = async () =>
    (await make(t, core(t, 'persistentvolumeclaims?dryRun=All'), claim('trial'))).spec.storageClassName === name;
  return makeDefault(
    t,
    STORAGE_CLASSES,
    named(name, { provisioner: 'example.com/disk' }, { annotations: { [annotation]: 'true' } }),
    isInForce,
  );
}

async function boundClaim(t, name, storageClassName) {
  await make(t, core(t, 'persistentvolumeclaims'), claim(name, '1Gi', { storageClassName, volumeName: name }));
  await change(t, core(t, `persistentvolumeclaims/${name}/status`), { status: { phase: 'Bound', capacity: { storage: '1Gi' } } });
}

const resize = (caller, t, name, storage, query = '') =>
  caller.patch(
    core(t, `persistentvolumeclaims/${name}${query}`),
    'merge',
    { spec: { resources: { requests: { storage } } } },
    specFields('resources'),
  );

async function terminate(t) {
  await remove(t, `${NAMESPACES}/${t.ns}`);
  await until(t, 403, () => t.quietly.post(core(t, 'configmaps?dryRun=All'), named('trial')));
}

export default {
  async 'nothing can be created in a missing namespace, though it can be listed'(t) {
    await t.post(`${NAMESPACES}/absent/configmaps`, named('one'), { says: ['namespaces "absent" not found'] });
    await t.post(`${NAMESPACES}/absent/configmaps`, named('Not Valid'));
    await t.get(`${NAMESPACES}/absent/configmaps`);
    await t.delete(`${NAMESPACES}/absent/configmaps/one`);
  },

  async 'a terminating namespace refuses new objects with the NamespaceTerminating cause'(t) {
    await terminate(t);
    await t.post(core(t, 'configmaps'), named('one'), { says: ['because it is being terminated'] });
    await t.patch(core(t, 'configmaps/one?fieldManager=harness'), 'apply', named('one', { apiVersion: 'v1', kind: 'ConfigMap' }));
    await t.post(core(t, 'serviceaccounts/default/token'), { spec: {} }, outcome);
  },

  async 'a terminating namespace still allows updates, deletes and access reviews'(t) {
    await make(t, core(t, 'configmaps'), named('one'));
    await terminate(t);
    await t.patch(core(t, 'configmaps/one'), 'merge', { data: { a: '1' } }, outcome);
    await t.delete(core(t, 'configmaps/one'), outcome);
    const spec = { user: 'ann', resourceAttributes: { namespace: t.ns, verb: 'get', resource: 'pods' } };
    await t.post(inGroup(t, 'authorization.k8s.io/v1', 'localsubjectaccessreviews'), { spec }, outcome);
  },

  async 'default, kube-system and kube-public cannot be deleted, but kube-node-lease can'(t) {
    for (const name of ['default', 'kube-system', 'kube-public', 'kube-node-lease'])
      await t.delete(`${NAMESPACES}/${name}?dryRun=All`, outcome);
  },

  async 'a pod gets the default account and a projected token volume in every container'(t) {
    await tryPod(t, {}, specFields('serviceAccountName', 'serviceAccount', 'volumes'));
    await tryPod(
      t,
      { initContainers: [container({ name: 'init' })], containers: [container(), container({ name: 'side' })] },
      mounts,
    );
  },

  async 'a pod is refused until its account exists, the default one included'(t) {
    await tryPod(t, { serviceAccountName: 'robot' }, { says: ['serviceaccount "robot" not found'] });
    await make(t, core(t, 'serviceaccounts'), named('robot'));
    await tryPod(t, { serviceAccount: 'robot' }, specFields('serviceAccountName'));
    await make(t, NAMESPACES, named(`${t.ns}-bare`));
    await tryPod({ ...t, ns: `${t.ns}-bare` }, {});
  },

  async 'automountServiceAccountToken on the pod overrides the one on the account'(t) {
    await make(t, core(t, 'serviceaccounts'), named('quiet', { automountServiceAccountToken: false }));
    await tryPod(t, { serviceAccountName: 'quiet' }, mounts);
    await tryPod(t, { serviceAccountName: 'quiet', automountServiceAccountToken: true }, mounts);
    await tryPod(t, { automountServiceAccountToken: false }, mounts);
  },

  async 'a container that mounts something at the token path is left alone'(t) {
    const own = container({ volumeMounts: [{ name: 'own', mountPath: TOKEN_PATH }] });
    const volumes = [{ name: 'own', emptyDir: {} }];
    await tryPod(t, { volumes, containers: [own] }, mounts);
    await tryPod(t, { volumes, containers: [own, container({ name: 'side' })] }, mounts);
  },

  async 'a copied pod keeps its token volume and gets no second one'(t) {
    const { spec } = await make(t, core(t, 'pods'), pod('original'));
    await tryPod(t, { ...spec, containers: [...spec.containers, container({ name: 'added' })] }, mounts);
  },

  async 'pull secrets come from the account only when the pod has none'(t) {
    await make(t, core(t, 'serviceaccounts'), named('puller', { imagePullSecrets: [{ name: 'a' }, { name: 'b' }] }));
    await tryPod(t, { serviceAccountName: 'puller' }, specFields('imagePullSecrets'));
    await tryPod(t, { serviceAccountName: 'puller', imagePullSecrets: [{ name: 'own' }] }, specFields('imagePullSecrets'));
  },

  async 'enforce-mountable-secrets limits a pod to the secrets of its account'(t) {
    const annotations = { 'kubernetes.io/enforce-mountable-secrets': 'true' };
    await make(t, core(t, 'serviceaccounts'), named('strict', { secrets: [{ name: 'listed' }] }, { annotations }));
    for (const name of ['listed', 'unlisted']) {
      await tryPod(t, { serviceAccountName: 'strict', volumes: [{ name: 'v', secret: { secretName: name } }] });
      await tryPod(t, { serviceAccountName: 'strict', containers: [container({ envFrom: [{ secretRef: { name } }] })] });
    }
    await tryPod(t, { serviceAccountName: 'strict', imagePullSecrets: [{ name: 'listed' }] });
  },

  async 'the template of a workload is not touched by the pod plugins'(t) {
    const spec = {
      containers: [container()],
      serviceAccountName: 'absent',
      priorityClassName: 'absent',
      runtimeClassName: 'absent',
    };
    const deployment = named('web', {
      spec: { selector: { matchLabels: { a: 'b' } }, template: { metadata: { labels: { a: 'b' } }, spec } },
    });
    await t.post(inGroup(t, 'apps/v1', 'deployments'), deployment, { pick: (body) => body.spec.template.spec });
  },

  async 'a new node is tainted not-ready, once, and only on creation'(t) {
    const taint = (effect) => ({ key: 'node.kubernetes.io/not-ready', effect });
    await t.post(
      '/api/v1/nodes',
      named(t.ns, { status: { conditions: [{ type: 'Ready', status: 'True' }] } }),
      specFields('taints'),
    );
    for (const effect of ['NoSchedule', 'NoExecute']) {
      await t.post('/api/v1/nodes?dryRun=All', named('tainted', { spec: { taints: [taint(effect)] } }), specFields('taints'));
    }
    await t.patch(`/api/v1/nodes/${t.ns}`, 'merge', { spec: { taints: null } }, specFields('taints'));
  },

  async 'a pod tolerates not-ready and unreachable for 300 seconds unless it says otherwise'(t) {
    const own = [
      [],
      [{ key: 'node.kubernetes.io/not-ready', operator: 'Exists', effect: 'NoExecute', tolerationSeconds: 5 }],
      [{ key: 'node.kubernetes.io/unreachable', operator: 'Exists', effect: 'NoSchedule' }],
      [{ operator: 'Exists' }],
    ];
    for (const tolerations of own) await tryPod(t, { tolerations }, specFields('tolerations'));
  },

  async 'a priority class sets the priority and the preemption policy'(t) {
    await make(t, PRIORITY_CLASSES, named(t.ns, { value: 700, preemptionPolicy: 'Never' }));
    await untilPodPasses(t, { priorityClassName: t.ns });
    for (const priorityClassName of [undefined, t.ns, 'system-node-critical', 'absent'])
      await tryPod(t, { priorityClassName }, priority);
  },

  async 'a pod may repeat the priority and policy of its class, but not contradict them'(t) {
    const priorityClassName = 'system-cluster-critical';
    await tryPod(t, { priorityClassName, priority: 2_000_000_000, preemptionPolicy: 'PreemptLowerPriority' }, priority);
    await tryPod(t, { priorityClassName, priority: 5 }, priority);
    await tryPod(t, { priorityClassName, preemptionPolicy: 'Never' }, priority);
    await tryPod(t, { priority: 5 }, priority);
  },

  async 'the global default class applies to new pods, and there can be only one'(t) {
    const isInForce = async () => (await t.quietly.post(core(t, 'pods?dryRun=All'), pod('trial'))).body.spec?.priority !== 0;
    await makeDefault(t, PRIORITY_CLASSES, named(t.ns, { value: 40, globalDefault: true }), isInForce);
    await tryPod(t, {}, priority);
    await t.post(PRIORITY_CLASSES, named(`${t.ns}-second`, { value: 41, globalDefault: true }));
    await t.patch(`${PRIORITY_CLASSES}/${t.ns}`, 'merge', { description: 'still the default' }, outcome);
  },

  async 'an update that leaves out the priority keeps it'(t) {
    const created = await make(t, core(t, 'pods'), pod('web', { priorityClassName: 'system-node-critical' }));
    await t.put(
      core(t, 'pods/web'),
      { ...created, spec: { ...created.spec, priority: undefined, preemptionPolicy: undefined } },
      priority,
    );
  },

  async 'the default storage class goes to new claims without a class, and an empty class counts as one'(t) {
    const path = core(t, 'persistentvolumeclaims');
    await t.post(path, claim('before'), specFields('storageClassName'));
    await defaultStorageClass(t, t.ns);
    await t.post(path, claim('unnamed'), specFields('storageClassName'));
    await t.post(path, claim('empty', '1Gi', { storageClassName: '' }), specFields('storageClassName'));
    await t.post(
      path,
      claim('annotated', '1Gi', {}, { annotations: { 'volume.beta.kubernetes.io/storage-class': 'old' } }),
      specFields('storageClassName'),
    );
    await t.patch(`${path}/before`, 'merge', { metadata: { labels: { a: 'b' } } }, specFields('storageClassName'));
  },

  async 'of two default storage classes the newer one wins'(t) {
    await defaultStorageClass(t, 'a-older');
    const born = Date.parse((await read(t, `${STORAGE_CLASSES}/a-older`)).metadata.creationTimestamp);
    await t.eventually('the clock reaches the next second', () => Date.now() > born + 1100);
    await defaultStorageClass(t, 'b-newer');
    await t.post(core(t, 'persistentvolumeclaims'), claim('data'), specFields('storageClassName'));
  },

  async 'claims and volumes get a protection finalizer that holds their deletion'(t) {
    const finalizers = { pick: ({ metadata }) => [metadata.finalizers, metadata.deletionTimestamp] };
    await t.post(core(t, 'persistentvolumeclaims'), claim('data', '1Gi', {}, { finalizers: ['example.com/own'] }), finalizers);
    const spec = { accessModes: ['ReadWriteOnce'], capacity: { storage: '1Gi' }, hostPath: { path: '/data' } };
    await t.post('/api/v1/persistentvolumes', named(t.ns, { spec }), finalizers);
    await t.delete(`/api/v1/persistentvolumes/${t.ns}`, finalizers);
    await t.patch(core(t, 'persistentvolumeclaims/data'), 'merge', { metadata: { finalizers: null } }, finalizers);
  },

  async 'a claim grows only if its class allows expansion'(t) {
    await make(t, STORAGE_CLASSES, named(`${t.ns}-fixed`, { provisioner: 'example.com/disk' }));
    await make(t, STORAGE_CLASSES, named(`${t.ns}-elastic`, { provisioner: 'example.com/disk', allowVolumeExpansion: true }));
    const classes = { elastic: `${t.ns}-elastic`, fixed: `${t.ns}-fixed`, unknown: 'absent', classless: '' };
    for (const [name, storageClass] of Object.entries(classes)) await boundClaim(t, name, storageClass);
    await until(t, 200, () => resize(t.quietly, t, 'elastic', '2Gi', '?dryRun=All'));
    for (const name of Object.keys(classes)) await resize(t, t, name, '2Gi');
    await resize(t, t, 'fixed', '1024Mi');
  },

  async 'a runtime class adds its overhead, node selector and tolerations'(t) {
    const scheduling = { nodeSelector: { sandbox: 'yes' }, tolerations: [{ key: 'sandbox', operator: 'Exists' }] };
    await make(t, RUNTIME_CLASSES, named(t.ns, { handler: 'box', overhead: { podFixed: { cpu: '250m' } }, scheduling }));
    const shown = specFields('overhead', 'nodeSelector', 'tolerations');
    await tryPod(t, { runtimeClassName: t.ns, nodeSelector: { zone: 'a' } }, shown);
    await tryPod(t, { runtimeClassName: t.ns, tolerations: [{ key: 'sandbox', value: 'x', effect: 'NoSchedule' }] }, shown);
    await tryPod(t, { runtimeClassName: t.ns, nodeSelector: { sandbox: 'no' } });
  },

  async 'a pod is refused for a missing runtime class or an overhead that is not its class'(t) {
    await make(t, RUNTIME_CLASSES, named(t.ns, { handler: 'box', overhead: { podFixed: { cpu: '250m' } } }));
    await tryPod(t, { runtimeClassName: 'absent' });
    await tryPod(t, { overhead: { cpu: '250m' } });
    for (const cpu of ['0.25', '1']) await tryPod(t, { runtimeClassName: t.ns, overhead: { cpu } }, specFields('overhead'));
  },

  async 'the default ingress class goes to ingresses without a class or a class annotation'(t) {
    const path = inGroup(t, 'networking.k8s.io/v1', 'ingresses');
    const ingress = (name, spec, metadata) =>
      named(name, { spec: { defaultBackend: { service: { name: 'web', port: { number: 80 } } }, ...spec } }, metadata);
    const shown = specFields('ingressClassName');
    await t.post(path, ingress('before'), shown);
    const annotations = { 'ingressclass.kubernetes.io/is-default-class': 'true' };
    await make(t, INGRESS_CLASSES, named(t.ns, { spec: { controller: 'example.com/proxy' } }, { annotations }));
    await untilDefaulted(t, path, ingress('trial'), 'ingressClassName', t.ns);
    await t.post(path, ingress('unnamed'), shown);
    await t.post(path, ingress('named', { ingressClassName: 'other' }), shown);
    await t.post(path, ingress('annotated', {}, { annotations: { 'kubernetes.io/ingress.class': 'old' } }), shown);
    await t.patch(`${path}/before`, 'merge', { metadata: { labels: { a: 'b' } } }, shown);
  },

  async 'mutating plugins run before validation, and validation before the name conflict'(t) {
    await make(t, core(t, 'pods'), pod('taken'));
    await t.post(core(t, 'pods'), pod('taken', { serviceAccountName: 'absent', restartPolicy: 'Sometimes' }));
    await t.post(core(t, 'pods'), pod('taken', { restartPolicy: 'Sometimes' }));
    await t.post(core(t, 'pods'), pod('taken'));
  },
};
