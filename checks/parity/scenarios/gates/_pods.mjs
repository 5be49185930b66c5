// Pod samples with the fields that gates add. Rules that change after 1.34, such as those for sidecars, are left out.
import { container } from '../kinds/_samples/_parts.mjs';
import { sweepFlags } from './_sweep.mjs';

// The Node authorizer would wait for the alpha PodCertificateRequest API, which these cases do not need.
export const flags = sweepFlags(
  {
    on: `ImageVolume ContainerRestartRules EnvFiles HostnameOverride ClusterTrustBundle ClusterTrustBundleProjection PodCertificateRequest
    ResourceHealthStatus DRAExtendedResource SELinuxMount`,
  },
  { 'authorization-mode': 'RBAC' },
);

export const pod = (spec, inContainer, rest) => ({ spec: { containers: [{ ...container, ...inContainer }], ...spec }, ...rest });
export const projected = (...sources) => [{ name: 'trust', projected: { sources } }];
export const restartOn = (operator, ...values) => ({ action: 'Restart', exitCodes: { operator, values } });
export const fromFile = (fileKeyRef, volume = { emptyDir: {} }) =>
  pod(
    { volumes: [{ name: 'vars', ...volume }] },
    { env: [{ name: 'MODE', valueFrom: { fileKeyRef: { volumeName: 'vars', path: 'app.env', key: 'MODE', ...fileKeyRef } } }] },
  ).spec;
export const certificate = (more) => ({
  podCertificate: { signerName: 'example.com/pods', keyType: 'ED25519', credentialBundlePath: 'both.pem', ...more },
});

const widget = { 'example.com/widget': '1' };
const upTo = (count) => Array.from({ length: count }, (_, index) => index + 1);

const samples = {
  minimal: pod(),
  'image volume': pod(
    { volumes: [{ name: 'data', image: { reference: 'registry.example/data:1', pullPolicy: 'Never' } }] },
    {
      volumeMounts: [{ name: 'data', mountPath: '/data', subPath: 'part' }],
    },
  ),
  'restart rules': pod(
    { initContainers: [{ name: 'setup', image: 'setup:1', restartPolicy: 'OnFailure' }] },
    {
      restartPolicy: 'Never',
      restartPolicyRules: [restartOn('In', 42)],
    },
  ),
  'env file': { spec: fromFile({ optional: true }) },
  hostname: pod({ hostnameOverride: 'web.shop.example' }),
  'trust bundles': pod({
    volumes: projected(
      { clusterTrustBundle: { name: 'roots', path: 'named.pem', optional: true } },
      {
        clusterTrustBundle: {
          signerName: 'example.com/pods',
          labelSelector: { matchLabels: { live: 'yes' } },
          path: 'signed.pem',
        },
      },
    ),
  }),
  certificates: pod({
    volumes: projected(certificate({ maxExpirationSeconds: 7200 }), {
      podCertificate: {
        signerName: 'example.com/pods',
        keyType: 'ECDSAP384',
        keyPath: 'key.pem',
        certificateChainPath: 'chain.pem',
      },
    }),
  }),
  'device health': pod(
    { resourceClaims: [{ name: 'gpu', resourceClaimName: 'shared-gpu' }] },
    { resources: { limits: widget, claims: [{ name: 'gpu', request: 'main' }] } },
    {
      status: {
        containerStatuses: [
          {
            name: 'app',
            image: 'app',
            imageID: 'id',
            ready: true,
            restartCount: 0,
            allocatedResourcesStatus: [
              { name: 'example.com/widget', resources: [{ resourceID: 'widget-0', health: 'Healthy' }] },
              { name: 'claim:gpu/main' },
            ],
          },
        ],
      },
    },
  ),
  'extended claim': pod(
    {},
    { resources: { limits: widget } },
    {
      status: {
        extendedResourceClaimStatus: {
          resourceClaimName: 'made-for-pod',
          requestMappings: [{ containerName: 'app', resourceName: 'example.com/widget', requestName: 'request-0' }],
        },
      },
    },
  ),
};

const ruled = (restartPolicyRules) => ({ ...container, restartPolicy: 'Never', restartPolicyRules });

export default [
  {
    apiVersion: 'v1',
    kind: 'Pod',
    resource: 'pods',
    samples,
    fields:
      /volumes\[0\]\.image|subPath|restartPolicy|fileKeyRef|hostnameOverride|clusterTrustBundle|podCertificate|allocatedResourcesStatus|extendedResourceClaimStatus/,
    tries: {
      'spec.volumes': [
        ...['data', 'data:latest', 'data:2', `data@sha256:${'0'.repeat(64)}`].map((reference) => [
          { name: 'data', image: { reference } },
        ]),
        [{ name: 'data', image: { reference: 'data:2' }, emptyDir: {} }],
      ],
      'spec.volumes[0]': [
        [{ clusterTrustBundle: { path: 'a', name: 'roots', signerName: 'example.com/pods' } }],
        [{ clusterTrustBundle: { path: 'a', name: 'roots', labelSelector: {} } }],
        [{ clusterTrustBundle: { path: 'a', name: 'example.com:pods:one' } }],
        [{ clusterTrustBundle: { path: 'both.pem', name: 'roots' } }, certificate()],
        ...['RSA3072', 'ECDSAP256', 'RSA2048'].map((keyType) => [
          { podCertificate: { keyType, signerName: 'example.com/pods', keyPath: 'a' } },
        ]),
        ...[3599, 3600, 7862400, 7862401].map((maxExpirationSeconds) => [
          { podCertificate: { maxExpirationSeconds, ...certificate().podCertificate } },
        ]),
      ].map((sources) => ({ projected: { sources }, name: 'trust' })),
      'spec.containers[0]': [
        ruled(upTo(20).map((code) => restartOn('NotIn', code))),
        ruled(upTo(21).map((code) => restartOn('NotIn', code))),
        ruled([restartOn('In', ...upTo(255))]),
        ruled([restartOn('In', ...upTo(256))]),
      ],
      'spec.securityContext.seLinuxChangePolicy': ['MountOption'],
      'spec.hostnameOverride': ['a'.repeat(63), `${'a'.repeat(60)}.com`, `${'a'.repeat(61)}.com`],
      spec: [
        { hostNetwork: true, hostnameOverride: 'web', containers: [container] },
        { setHostnameAsFQDN: true, hostnameOverride: 'web', containers: [container] },
        { hostname: 'other', subdomain: 'shop', hostnameOverride: 'web', containers: [container] },
        fromFile({}),
        fromFile({}, { configMap: { name: 'settings' } }),
        fromFile({ key: 'a=b' }),
      ],
    },
  },
];
