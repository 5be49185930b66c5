// --runtime-config=api/beta=true with no gate changed: which versions appear, and that they are views of the same objects.
import { setTimeout as sleep } from 'node:timers/promises';
import { given, read } from '../kinds/_objects.mjs';
import devices from '../kinds/_samples/_devices.mjs';
import { inNamespace, rule } from '../webhook/_admission.mjs';
import { asFirstBeta } from './_device-betas.mjs';
import { aggregated, groupVersions, resourceList } from './_discovery.mjs';
import { switches } from './_gates.mjs';
import { applying, BINDINGS, offer, POLICIES } from './_mutating.mjs';

export { release } from './_gates.mjs';
export const flags = switches({ apis: 'api/beta' });
export const concurrency = 4;

const BETAS = [
  ...['admissionregistration', 'authentication', 'certificates', 'coordination', 'networking', 'resource', 'storage'].map(
    (group) => `${group}.k8s.io/v1beta1`,
  ),
  'resource.k8s.io/v1beta2',
  'flowcontrol.apiserver.k8s.io/v1beta3',
  'autoscaling/v2beta2',
  'batch/v1beta1',
  'resource.k8s.io/v1alpha3',
];
const VERSIONS = ['v1', 'v1beta2', 'v1beta1'];

/** Writes the rich sample in each version, and reads it in all of them. */
const conversion = ({ kind, resource, cluster, samples }) => [
  `a ${kind} is the same object in every version`,
  async (t) => {
    const collection = (version) => `/apis/resource.k8s.io/${version}${cluster ? '' : `/namespaces/${t.ns}`}/${resource}`;
    for (const name of VERSIONS) {
      const { spec } = samples.rich;
      await t.post(collection(name), { metadata: { name }, spec: name === 'v1beta1' ? asFirstBeta[kind](spec) : spec });
      for (const version of VERSIONS) await t.get(`${collection(version)}/${name}`);
    }
  },
];

export default {
  'the groups list their beta versions after the stable ones': (t) => t.get('/apis', groupVersions),
  ...Object.fromEntries(BETAS.map((version) => [`discovery of ${version}`, (t) => t.get(`/apis/${version}`, resourceList)])),
  ...Object.fromEntries(
    ['networking', 'resource', 'storage'].map((group) => [
      `aggregated discovery of ${group}`,
      (t) => t.get('/apis', aggregated(`${group}.k8s.io`)),
    ]),
  ),
  ...Object.fromEntries(devices.map(conversion)),

  async 'each served version has an APIService'(t) {
    await t.get('/apis/apiregistration.k8s.io/v1/apiservices', {
      pick: ({ items }) => items.filter(({ spec }) => spec.version.includes('beta')).map(({ spec }) => spec),
    });
  },

  async 'the OpenAPI index lists the beta versions'(t) {
    t.record(
      'versions',
      Object.keys(JSON.parse((await t.quietly.get('/openapi/v3')).bytes).paths)
        .filter((path) => path.includes('beta'))
        .sort(),
    );
  },

  async 'of the kinds whose gate is off, only trust bundles are not served'(t) {
    for (const path of [
      'admissionregistration.k8s.io/v1beta1/mutatingadmissionpolicies',
      'certificates.k8s.io/v1beta1/clustertrustbundles',
      'coordination.k8s.io/v1beta1/leasecandidates',
    ]) {
      t.record(path, (await t.quietly.get(`/apis/${path}`)).status);
    }
  },

  async 'a mutating policy is stored, but without its gate does nothing'(t) {
    const matchConstraints = { resourceRules: [rule(['configmaps'], ['CREATE'])], namespaceSelector: inNamespace(t) };
    await t.post(POLICIES, {
      metadata: { name: t.ns },
      spec: { matchConstraints, reinvocationPolicy: 'Never', mutations: [applying('Object{data: {"hit": "yes"}}')] },
    });
    await t.post(BINDINGS, { metadata: { name: t.ns }, spec: { policyName: t.ns } });
    await sleep(2500); // with the gate on, a policy is in force within a second or so
    await offer(t, { a: '1' });
  },

  async 'a beta version of a stable kind answers with a warning'(t) {
    await t.get('/apis/networking.k8s.io/v1beta1/servicecidrs/kubernetes', {
      says: ['deprecated', 'v1.37'],
      pick: ({ apiVersion, spec }) => ({ apiVersion, spec }),
    });
    await t.post('/apis/storage.k8s.io/v1beta1/volumeattributesclasses', {
      metadata: { name: 'fast' },
      driverName: 'disk.example.com',
      parameters: { speed: 'high' },
    });
    await t.get('/apis/storage.k8s.io/v1/volumeattributesclasses/fast');
  },

  async 'a watch in one version follows writes in another'(t) {
    const claims = (version) => `/apis/resource.k8s.io/${version}/namespaces/${t.ns}/resourceclaims`;
    const watch = await t.watch(
      `${claims('v1beta1')}?watch=1&resourceVersion=${(await read(t, claims('v1beta1'))).metadata.resourceVersion}`,
    );
    await given(t, claims('v1'), {
      metadata: { name: 'one' },
      spec: { devices: { requests: [{ name: 'main', exactly: { deviceClassName: 'gpu' } }] } },
    });
    t.record('the event', await watch.next());
  },

  async 'an apply in one version conflicts with the owner in another'(t) {
    const apply = (version, manager, expression) =>
      t.patch(
        `/apis/resource.k8s.io/${version}/deviceclasses/${t.ns}?fieldManager=${manager}`,
        'apply',
        {
          apiVersion: `resource.k8s.io/${version}`,
          kind: 'DeviceClass',
          metadata: { name: t.ns },
          spec: { selectors: [{ cel: { expression } }] },
        },
        { managedFields: true },
      );
    await apply('v1beta1', 'older', 'true');
    await apply('v1', 'newer', 'false');
  },
};
