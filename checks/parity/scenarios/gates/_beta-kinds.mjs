// Samples of the kinds that only a gate and --runtime-config together bring: mutating policies, their bindings, and trust bundles.
import { CERTIFICATE, REQUEST } from '../kinds/_samples/_pem.mjs';
import { sweepFlags } from './_sweep.mjs';

export const flags = sweepFlags({
  on: 'MutatingAdmissionPolicy ClusterTrustBundle',
  apis: 'admissionregistration.k8s.io/v1beta1 certificates.k8s.io/v1beta1',
});

const admission = (kind, resource, samples, tries) => ({
  apiVersion: 'admissionregistration.k8s.io/v1beta1',
  kind,
  resource,
  cluster: true,
  samples,
  tries,
});
export const applying = (expression) => ({ patchType: 'ApplyConfiguration', applyConfiguration: { expression } });
export const patching = (expression) => ({ patchType: 'JSONPatch', jsonPatch: { expression } });
export const ROOT = atob(CERTIFICATE);

const matchConstraints = {
  resourceRules: [{ apiGroups: ['example.com'], apiVersions: ['v1'], resources: ['widgets'], operations: ['CREATE'] }],
};
const minimal = { matchConstraints, reinvocationPolicy: 'Never', mutations: [applying('Object{spec: Object.spec{size: 1}}')] };

export default [
  admission(
    'MutatingAdmissionPolicy',
    'mutatingadmissionpolicies',
    {
      minimal: { spec: minimal },
      rich: {
        spec: {
          ...minimal,
          failurePolicy: 'Ignore',
          paramKind: { apiVersion: 'example.com/v1', kind: 'Limit' },
          matchConditions: [{ name: 'large', expression: 'object.spec.size > 5' }],
          variables: [{ name: 'most', expression: 'params.most' }],
          mutations: [patching('[JSONPatch{op: "replace", path: "/spec/size", value: variables.most}]')],
        },
      },
    },
    {
      'spec.mutations[0]': [
        applying('[JSONPatch{op: "remove", path: "/a"}]'),
        applying('{"spec": {}}'),
        applying('Object{spec: params.spec}'),
        applying('Other{}'),
        patching('Object{}'),
        patching('JSONPatch{op: "remove", path: "/a"}'),
        patching('[]'),
        patching('[JSONPatch{op: 1}]'),
        patching('[JSONPatch{colour: "red"}]'),
        patching('[JSONPatch{op: "remove", path: "/" + jsonpatch.escapeKey("a/b")}]'),
        { ...applying('Object{}'), jsonPatch: { expression: '[]' } },
        { ...applying('Object{}'), patchType: 'JSONPatch' },
      ],
      'spec.matchConstraints.resourceRules[0].operations': [['DELETE'], ['UPDATE', 'CONNECT']],
      'spec.matchConstraints.matchPolicy': ['Exact', 'Near'],
    },
  ),

  admission(
    'MutatingAdmissionPolicyBinding',
    'mutatingadmissionpolicybindings',
    {
      minimal: { spec: { policyName: 'sizes' } },
      rich: {
        spec: {
          policyName: 'sizes',
          paramRef: { name: 'limits', namespace: 'shop', parameterNotFoundAction: 'Allow' },
          matchResources: { matchPolicy: 'Exact' },
        },
      },
    },
    {
      'spec.paramRef': [
        { selector: {}, parameterNotFoundAction: 'Deny' },
        { name: 'limits', selector: {}, parameterNotFoundAction: 'Deny' },
      ],
      'spec.matchResources': [
        matchConstraints,
        { resourceRules: [{ operations: ['DELETE'], apiGroups: [''], apiVersions: ['v1'], resources: ['pods'] }] },
      ],
    },
  ),

  {
    apiVersion: 'certificates.k8s.io/v1beta1',
    kind: 'ClusterTrustBundle',
    resource: 'clustertrustbundles',
    cluster: true,
    samples: {
      minimal: { spec: { trustBundle: ROOT } },
      signed: (copy) => ({
        metadata: { name: `example.com:pods:roots-${copy}` },
        spec: { signerName: 'example.com/pods', trustBundle: ROOT },
      }),
    },
    tries: {
      'spec.trustBundle': [ROOT + ROOT, `a note\n${ROOT}`, atob(REQUEST), ROOT.replace('-----\n', '-----\nNote: one\n\n')],
      'spec.signerName': ['example.com/pods'],
    },
  },
];
