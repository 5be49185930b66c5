// What each distribution passes to kube-apiserver, as changes to the harness's flags, which are kubeadm's. Names and values were read from
// the public files named; a value that they leave open is a usual one. Paths, addresses, certificates and keys are the harness's.
// A set gets `{dir, pki, etcd}` from flag-sets.mjs.
import { freePort } from '../../../harness/servers.mjs';
import { egress } from './_egress.mjs';
import { audited } from './_files.mjs';
import { admission, file } from './_setup.mjs';

const CONFIG = 'apiserver.config.k8s.io';
const ISSUER = 'https://kubernetes.default.svc';
const without = (...names) => Object.fromEntries(names.map((name) => [name, undefined]));
const plugins = (names) => ({ 'enable-admission-plugins': names.trim().split(/\s+/).join() });

const ecdhe = (...ciphers) => ['ECDSA', 'RSA'].flatMap((key) => ciphers.map((cipher) => `TLS_ECDHE_${key}_WITH_${cipher}`));
const GCM = ['AES_128_GCM_SHA256', 'AES_256_GCM_SHA384'];
const CBC = ['AES_128_CBC_SHA', 'AES_256_CBC_SHA'];
const TLS_13 = [...GCM, 'CHACHA20_POLY1305_SHA256'].map((cipher) => `TLS_${cipher}`);
const STRONG = [...TLS_13, ...ecdhe(...GCM, 'CHACHA20_POLY1305', 'CHACHA20_POLY1305_SHA256')];

const policy = (...rules) => ({ apiVersion: 'audit.k8s.io/v1', kind: 'Policy', metadata: { creationTimestamp: null }, rules });
const auditLog = (dir, ...rules) => ({
  ...audited(dir, policy(...rules)),
  'audit-log-maxage': 30,
  'audit-log-maxbackup': 10,
  'audit-log-maxsize': 100,
});

function encrypted(dir, provider, name, type = { apiVersion: `${CONFIG}/v1`, kind: 'EncryptionConfiguration' }) {
  const providers = [{ [provider]: { keys: [{ name, secret: Buffer.alloc(32, 7).toString('base64') }] } }, { identity: {} }];
  return {
    'encryption-provider-config': file(dir, 'encryption.json', { ...type, resources: [{ resources: ['secrets'], providers }] }),
  };
}
const OLDER_TYPE = { apiVersion: 'v1', kind: 'EncryptionConfig' };

function podSecurity(version, levels, namespaces) {
  const defaults = Object.fromEntries(
    Object.entries(levels).flatMap(([mode, level]) => [
      [mode, level],
      [`${mode}-version`, 'latest'],
    ]),
  );
  return {
    apiVersion: `pod-security.admission.config.k8s.io/${version}`,
    kind: 'PodSecurityConfiguration',
    defaults,
    exemptions: { usernames: [], runtimeClasses: [], namespaces },
  };
}
const RESTRICTED = { enforce: 'restricted', audit: 'restricted', warn: 'restricted' };
const eventLimits = (...limits) => ({ apiVersion: 'eventratelimit.admission.k8s.io/v1alpha1', kind: 'Configuration', limits });

function authorizationFile(dir) {
  const authorizers = [
    { type: 'Node', name: 'node' },
    { type: 'RBAC', name: 'rbac' },
  ];
  return {
    'authorization-mode': undefined,
    'authorization-config': file(dir, 'authorization.json', {
      apiVersion: `${CONFIG}/v1beta1`,
      kind: 'AuthorizationConfiguration',
      authorizers,
    }),
  };
}

/** Cluster traffic goes to a CONNECT proxy over mutual TLS. No case sends any, so nothing listens there. */
async function tunnel({ dir, pki }, version, ...direct) {
  const tlsConfig = { caBundle: pki.ca.cert, clientCert: pki.kubeletClient.cert, clientKey: pki.kubeletClient.key };
  const egressSelections = [
    {
      name: 'cluster',
      connection: {
        proxyProtocol: 'HTTPConnect',
        transport: { tcp: { url: `https://127.0.0.1:${await freePort()}`, tlsConfig } },
      },
    },
    ...direct.map((name) => ({ name, connection: { proxyProtocol: 'Direct' } })),
  ];
  const path = file(dir, 'egress.json', {
    apiVersion: `apiserver.k8s.io/${version}`,
    kind: 'EgressSelectorConfiguration',
    egressSelections,
  });
  return { 'egress-selector-config-file': path, 'enable-aggregator-routing': true };
}

const etcdOverTls = async ({ pki, etcd }) => ({
  'etcd-servers': await etcd('https'),
  'etcd-cafile': pki.ca.cert,
  'etcd-certfile': pki.admin.cert,
  'etcd-keyfile': pki.admin.key,
});
const eventsApart = async ({ etcd }) => ({ 'etcd-servers-overrides': `/events#${await etcd('https')}` });

// k3s-io/k3s: pkg/daemons/control/server.go and deps/deps.go. Without --advertise-port, which only its own fork of the server knows.
const k3s = async (own, program = 'k3s') => ({
  ...(await tunnel(own, 'v1beta1')),
  'anonymous-auth': false,
  'api-audiences': `${ISSUER}.cluster.local,${program}`,
  'cert-dir': own.dir,
  'kubelet-certificate-authority': own.pki.ca.cert,
  profiling: false,
  'service-cluster-ip-range': '10.43.0.0/16',
  'service-node-port-range': '30000-32767',
  'storage-backend': 'etcd3',
});

// rancher/rke2: pkg/executor/staticpod/staticpod.go, pkg/rke2/psa.go and pkg/rke2/rke2.go, on top of k3s.
const rke2 = async (own, levels, exempt) => ({
  ...(await k3s(own, 'rke2')),
  ...(await etcdOverTls(own)),
  ...admission(own.dir, { PodSecurity: { configuration: podSecurity('v1beta1', levels, exempt) } }),
  ...plugins('NodeRestriction'),
  ...encrypted(own.dir, 'aescbc', 'aescbckey'),
  'encryption-provider-config-automatic-reload': true,
});

export default {
  // siderolabs/talos: control_plane_static_pod.go and internal/k8stemplates/apiserver.go in internal/app/machined/pkg/controllers/k8s,
  // and the generated configuration in pkg/machinery/config/configpatcher/testdata/patchdelete/controlplane_orig.yaml.
  Talos: async (own) => ({
    ...(await etcdOverTls(own)),
    ...admission(own.dir, {
      PodSecurity: { path: '', configuration: podSecurity('v1alpha1', { ...RESTRICTED, enforce: 'baseline' }, ['kube-system']) },
    }),
    ...plugins('NodeRestriction'),
    ...auditLog(own.dir, { level: 'Metadata' }),
    ...authorizationFile(own.dir),
    ...encrypted(own.dir, 'secretbox', 'key2', OLDER_TYPE),
    'anonymous-auth': false,
    'api-audiences': ISSUER,
    'service-account-issuer': ISSUER,
    profiling: false,
    'tls-min-version': 'VersionTLS12',
    'tls-cipher-suites': STRONG,
  }),

  k3s: async (own) => ({ ...(await k3s(own)), 'etcd-servers': await own.etcd('unix') }),

  RKE2: (own) => rke2(own, { enforce: 'privileged' }, []),

  // The same files, and the default audit policy in pkg/podtemplate.
  'RKE2 with the CIS profile': async (own) => ({
    ...(await rke2(own, RESTRICTED, ['kube-system', 'compliance-operator-system', 'tigera-operator'])),
    ...auditLog(own.dir, { level: 'None' }),
    'service-account-extend-token-expiration': false,
  }),

  // k0sproject/k0s: pkg/component/controller/apiserver.go and pkg/constant/constant.go.
  k0s: async (own) => ({
    ...(await etcdOverTls(own)),
    ...egress(own.dir, { cluster: 'GRPC' }),
    'anonymous-auth': false,
    'api-audiences': `${ISSUER},system:konnectivity-server`,
    'kubelet-certificate-authority': own.pki.ca.cert,
    profiling: false,
    'service-account-issuer': ISSUER,
    'service-account-jwks-uri': `${ISSUER}/openid/v1/jwks`,
    'tls-min-version': 'VersionTLS12',
    'tls-cipher-suites': ecdhe(...GCM, 'CHACHA20_POLY1305_SHA256'),
    v: 1,
  }),

  // gardener/gardener: pkg/component/kubernetes/apiserver, pkg/component/apiserver, and admissionplugins.go and tls_cipher_suites.go in pkg/utils/kubernetes.
  'a Gardener shoot': async (own) => ({
    ...(await etcdOverTls(own)),
    ...(await eventsApart(own)),
    ...(await tunnel(own, 'v1alpha1', 'controlplane', 'etcd')),
    ...authorizationFile(own.dir),
    ...encrypted(own.dir, 'aescbc', 'key1'),
    ...without('requestheader-allowed-names'),
    ...plugins(`Priority NamespaceLifecycle LimitRanger PodSecurity ServiceAccount NodeRestriction DefaultStorageClass DefaultTolerationSeconds
      ResourceQuota StorageObjectInUseProtection MutatingAdmissionWebhook ValidatingAdmissionWebhook`),
    'admission-control-config-file': file(own.dir, 'admission.json', {
      apiVersion: `${CONFIG}/v1`,
      kind: 'AdmissionConfiguration',
      plugins: null,
    }),
    'audit-policy-file': file(own.dir, 'audit-policy.json', policy({ level: 'None' })),
    'authentication-config': file(own.dir, 'authentication.json', {
      apiVersion: `${CONFIG}/v1beta1`,
      kind: 'AuthenticationConfiguration',
      anonymous: { enabled: false },
      jwt: null,
    }),
    'api-audiences': 'kubernetes',
    'event-ttl': '1h0m0s',
    'external-hostname': 'localhost',
    'http2-max-streams-per-connection': 1000,
    'livez-grace-period': '1m',
    'max-requests-inflight': 400,
    'max-mutating-requests-inflight': 200,
    profiling: false,
    'shutdown-delay-duration': '15s',
    'tls-cipher-suites': [...TLS_13, ...ecdhe(...GCM, 'CHACHA20_POLY1305')],
    'token-auth-file': own.pki.tokens,
    v: 2,
  }),

  // clastix/kamaji: internal/builders/controlplane/deployment.go, internal/resources/konnectivity and api/v1alpha1/tenantcontrolplane_types.go.
  'Kamaji with Konnectivity': async (own) => ({
    ...(await etcdOverTls(own)),
    ...egress(own.dir, { cluster: 'GRPC' }),
    ...plugins(`CertificateApproval CertificateSigning CertificateSubjectRestriction DefaultIngressClass DefaultStorageClass DefaultTolerationSeconds
      LimitRanger MutatingAdmissionWebhook NamespaceLifecycle PersistentVolumeClaimResize Priority ResourceQuota RuntimeClass ServiceAccount
      StorageObjectInUseProtection TaintNodesByCondition ValidatingAdmissionWebhook`),
    'etcd-compaction-interval': 0,
    'etcd-prefix': '/default_tenant',
    'service-cluster-ip-range': '10.96.0.0/16',
  }),

  // loft-sh/vcluster: pkg/k8s/k8s.go.
  vcluster: async ({ etcd }) => ({
    ...without('enable-admission-plugins', 'kubelet-client-certificate', 'kubelet-client-key', 'kubelet-preferred-address-types'),
    'advertise-address': '127.0.0.1',
    'endpoint-reconciler-type': 'none',
    'etcd-servers': await etcd('unix'),
    profiling: false,
  }),

  // kubernetes/kops: tests/integration/update_cluster/minimal-1.34/data/aws_s3_object_nodeupconfig-master-us-test-1a_content.
  kOps: async (own) => ({
    ...(await etcdOverTls(own)),
    ...(await eventsApart(own)),
    ...without('enable-bootstrap-token-auth'),
    ...plugins(`DefaultStorageClass DefaultTolerationSeconds LimitRanger MutatingAdmissionWebhook NamespaceLifecycle NodeRestriction ResourceQuota
      RuntimeClass ServiceAccount ValidatingAdmissionPolicy ValidatingAdmissionWebhook`),
    'anonymous-auth': false,
    'api-audiences': 'kubernetes.svc.default',
    'apiserver-count': 1,
    'kubelet-preferred-address-types': 'InternalIP,Hostname,ExternalIP',
    'service-account-issuer': ISSUER,
    'service-account-jwks-uri': `${ISSUER}/openid/v1/jwks`,
    'service-cluster-ip-range': '100.64.0.0/13',
    'storage-backend': 'etcd3',
    v: 2,
  }),

  // canonical/microk8s, branch 1.34: kube-apiserver, admission-control-config-file.yaml and eventconfig.yaml in microk8s-resources/default-args.
  async MicroK8s({ dir, pki, etcd }) {
    file(dir, 'eventconfig.yaml', eventLimits({ type: 'Server', qps: 5000, burst: 20_000 }));
    const older = [
      'TLS_ECDHE_RSA_WITH_3DES_EDE_CBC_SHA',
      ...['3DES_EDE_CBC_SHA', ...CBC, ...GCM].map((cipher) => `TLS_RSA_WITH_${cipher}`),
    ];
    return {
      ...admission(dir, { EventRateLimit: { path: 'eventconfig.yaml' } }),
      ...plugins('EventRateLimit'),
      ...without('enable-bootstrap-token-auth'),
      'authorization-mode': 'AlwaysAllow',
      'cert-dir': dir,
      'etcd-servers': await etcd('unix', 'kine.sock:12379'),
      'event-ttl': '5m',
      'feature-gates': 'ListFromCacheSnapshot=false,SizeBasedListCostEstimate=false,DetectCacheInconsistency=false',
      'kubelet-certificate-authority': pki.ca.cert,
      'kubelet-preferred-address-types': 'InternalIP,Hostname,InternalDNS,ExternalDNS,ExternalIP',
      profiling: false,
      'service-account-issuer': ISSUER,
      'service-cluster-ip-range': '10.152.183.0/24',
      'tls-cipher-suites': [...STRONG, ...ecdhe(...CBC), ...older],
    };
  },

  // kubernetes-sigs/kubespray: docs/operations/hardening.md, and templates, defaults and vars in roles/kubernetes/control-plane.
  // Its audit policy is longer: these rules use each of its fields.
  async 'kubespray, hardened'(own) {
    const { dir, pki } = own;
    const settings = {
      EventRateLimit: eventLimits(
        { type: 'Namespace', qps: 50, burst: 100, cacheSize: 2000 },
        { type: 'User', qps: 50, burst: 100 },
      ),
      ResourceQuota: { apiVersion: `${CONFIG}/v1`, kind: 'ResourceQuotaConfiguration' },
      PodNodeSelector: { podNodeSelectorPluginConfig: { clusterDefaultNodeSelector: null } },
      PodSecurity: podSecurity('v1beta1', RESTRICTED, ['kube-system']),
    };
    return {
      ...(await etcdOverTls(own)),
      ...admission(
        dir,
        Object.fromEntries(
          Object.entries(settings).map(([name, content]) => [name, { path: file(dir, `${name}.yaml`, content) }]),
        ),
      ),
      ...plugins(`EventRateLimit AlwaysPullImages ServiceAccount NamespaceLifecycle NodeRestriction LimitRanger ResourceQuota MutatingAdmissionWebhook
        ValidatingAdmissionWebhook PodNodeSelector PodSecurity`),
      ...auditLog(
        dir,
        {
          level: 'None',
          users: ['system:kube-scheduler'],
          verbs: ['get'],
          namespaces: ['kube-system'],
          resources: [{ group: '', resources: ['endpoints'] }],
        },
        { level: 'None', userGroups: ['system:nodes'], resources: [{ group: '', resources: ['nodes/status'] }] },
        { level: 'None', nonResourceURLs: ['/healthz*'] },
        { level: 'Metadata', resources: [{ group: '', resources: ['secrets'] }], omitStages: ['RequestReceived'] },
        { level: 'RequestResponse', resources: [{ group: '' }, { group: 'settings.k8s.io' }], omitStages: ['RequestReceived'] },
      ),
      ...encrypted(dir, 'secretbox', 'key', OLDER_TYPE),
      'anonymous-auth': 'True',
      'apiserver-count': 1,
      'default-not-ready-toleration-seconds': 300,
      'default-unreachable-toleration-seconds': 300,
      'enable-aggregator-routing': 'False',
      'endpoint-reconciler-type': 'lease',
      'etcd-compaction-interval': '5m0s',
      'event-ttl': '1h0m0s',
      'kubelet-certificate-authority': pki.ca.cert,
      'kubelet-preferred-address-types': 'InternalDNS,InternalIP,Hostname,ExternalDNS,ExternalIP',
      profiling: 'False',
      'request-timeout': '120s',
      'service-account-lookup': 'True',
      'service-node-port-range': '30000-32767',
      'storage-backend': 'etcd3',
      'tls-min-version': 'VersionTLS12',
      'tls-cipher-suites': [...ecdhe('AES_128_GCM_SHA256'), 'TLS_ECDHE_ECDSA_WITH_CHACHA20_POLY1305'],
    };
  },

  // aquasecurity/kube-bench: section 1.2 of cfg/cis-1.12/master.yaml. It leaves the event limits, the time-out and the audit policy open.
  'the CIS benchmark': async (own) => ({
    ...(await etcdOverTls(own)),
    ...admission(own.dir, {
      DenyServiceExternalIPs: null,
      AlwaysPullImages: null,
      EventRateLimit: { configuration: eventLimits({ type: 'Server', qps: 50, burst: 100 }) },
    }),
    ...auditLog(own.dir, { level: 'Metadata' }),
    ...encrypted(own.dir, 'aescbc', 'key1'),
    'anonymous-auth': false,
    'kubelet-certificate-authority': own.pki.ca.cert,
    profiling: false,
    'request-timeout': '300s',
    'service-account-extend-token-expiration': false,
    'service-account-lookup': true,
    'tls-cipher-suites': STRONG,
  }),
};
