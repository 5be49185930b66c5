// Compares the product at --emulated-version=1.28 with what a real kube-apiserver 1.28.13 logs as it starts.
import { readFileSync } from 'node:fs';
import { connect } from './harness/client.mjs';
import { start } from './harness/servers.mjs';

const V1_GROUPS =
  'admissionregistration apiextensions apiregistration authentication authorization certificates coordination discovery events networking node rbac.authorization scheduling storage';
const GROUP_VERSIONS = [
  ...V1_GROUPS.split(' ').map((group) => `${group}.k8s.io/v1`),
  'apps/v1',
  'autoscaling/v1',
  'autoscaling/v2',
  'batch/v1',
  'policy/v1',
  'flowcontrol.apiserver.k8s.io/v1beta2',
  'flowcontrol.apiserver.k8s.io/v1beta3',
];
const PLUGIN_ORDERS = {
  mutating:
    'NamespaceLifecycle,LimitRanger,ServiceAccount,NodeRestriction,TaintNodesByCondition,Priority,DefaultTolerationSeconds,DefaultStorageClass,StorageObjectInUseProtection,RuntimeClass,DefaultIngressClass,MutatingAdmissionWebhook',
  validating:
    'LimitRanger,ServiceAccount,PodSecurity,Priority,PersistentVolumeClaimResize,RuntimeClass,CertificateApproval,CertificateSigning,ClusterTrustBundleAttest,CertificateSubjectRestriction,ValidatingAdmissionPolicy,ValidatingAdmissionWebhook,ResourceQuota',
};

const server = await start('product', { release: '1.28' });
const client = connect(server);
const served = (await client.request('GET', '/apis')).body.groups.flatMap(({ versions }) =>
  versions.map(({ groupVersion }) => groupVersion),
);
const log = readFileSync(server.process.logFile, 'utf8').replaceAll(', ', ',');
const faults = [
  ...GROUP_VERSIONS.filter((name) => !served.includes(name)).map((name) => `lacks ${name}`),
  ...served.filter((name) => !GROUP_VERSIONS.includes(name)).map((name) => `also serves ${name}`),
  ...Object.entries(PLUGIN_ORDERS)
    .filter(([, order]) => !log.includes(order))
    .map(([phase]) => `does not log the ${phase} plugins in order`),
  ...(/^I\d{4} \d\d:\d\d:\d\d\.\d{6} +\d+ \S+\] /m.test(log) ? [] : ['does not log in the klog format']),
];
client.close();
await server.stop();
console.log(
  faults.length === 0
    ? '1.28: the group versions, admission order and log format match'
    : `${faults.length} differences: ${faults.join('; ')}`,
);
process.exitCode = faults.length === 0 ? 0 : 1;
