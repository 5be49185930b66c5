// Gives every pod a service account that exists, and that account's token and pull secrets.

import { setTimeout as sleep } from 'node:timers/promises';
import { environmentSources, isMirrorPod, secretsOf } from '../../../access/authz/node/pod-references.ts';
import { PROJECTED_TOKEN_SECONDS } from '../../../access/kinds/authentication/token-request.ts';
import { generateName } from '../../../base/generate-name.ts';
import { clone } from '../../../base/json.ts';
import type { MaybePromise } from '../../../model/object.ts';
import type { Pod, PodSpec, ServiceAccount, Volume } from '../../../model/schema/types/core-v1.ts';
import type { AdmissionPlugin, AdmissionRequest } from '../../../rest/admission.ts';
import type { Core } from '../../../rest/core.ts';
import { containersIn, created, refusal } from '../requests.ts';
import { assign } from '../steps.ts';

const TOKEN_PATH = '/var/run/secrets/kubernetes.io/serviceaccount';
const VOLUME_PREFIX = 'kube-api-access-';
const DEFAULT_ACCOUNT_WAIT = { tries: 20, pauseMs: 50 };

function tokenVolume(name: string): Volume {
  const sources = [
    { serviceAccountToken: { expirationSeconds: PROJECTED_TOKEN_SECONDS, path: 'token' } },
    { configMap: { name: 'kube-root-ca.crt', items: [{ key: 'ca.crt', path: 'ca.crt' }] } },
    { downwardAPI: { items: [{ path: 'namespace', fieldRef: { apiVersion: 'v1', fieldPath: 'metadata.namespace' } }] } },
  ];
  return { name, projected: { sources, defaultMode: 0o644 } };
}

function mountToken(request: AdmissionRequest, spec: PodSpec): void {
  const present = spec.volumes?.find(({ name }) => name.startsWith(VOLUME_PREFIX))?.name;
  const name = present ?? generateName(VOLUME_PREFIX);
  let isMounted = false;
  for (const [at, container] of containersIn(spec, 'initContainers', 'containers')) {
    const { volumeMounts = [] } = container;
    if (volumeMounts.some(({ mountPath }) => mountPath === TOKEN_PATH)) continue;
    assign(request, at, container, { volumeMounts: [...volumeMounts, { name, readOnly: true, mountPath: TOKEN_PATH }] });
    isMounted = true;
  }
  if (!present && isMounted) assign(request, '/spec', spec, { volumes: [...(spec.volumes ?? []), tokenVolume(name)] });
}

function checkMirrorPod(request: AdmissionRequest, pod: Pod): void {
  const projectsToken = pod.spec.volumes?.some(({ projected }) =>
    projected?.sources?.some((source) => source.serviceAccountToken),
  );
  if (pod.spec.serviceAccountName || projectsToken) throw refusal(request, 'a mirror pod may not reference service accounts');
  if (secretsOf(pod).length > 0) throw refusal(request, 'a mirror pod may not reference secrets');
}

/** An account can ask that its pods use only the secrets that it lists. */
function checkSecrets(request: AdmissionRequest, spec: PodSpec, account: ServiceAccount): void {
  if (!/^(1|t|T|true|True|TRUE)$/.test(account.metadata.annotations?.['kubernetes.io/enforce-mountable-secrets'] ?? '')) return;
  function demandListed(used: (string | undefined)[], list: 'secrets' | 'imagePullSecrets'): void {
    const listed = new Set(account[list]?.map(({ name }) => name));
    for (const name of used) {
      if (!listed.has(name))
        throw refusal(request, `the secret "${name}" is not in the ${list} of the service account ${account.metadata.name}`);
    }
  }
  const mounted = (spec.volumes ?? []).flatMap(({ secret }) => (secret ? [secret.secretName] : []));
  demandListed([...mounted, ...environmentSources(spec).secrets], 'secrets');
  demandListed(
    (spec.imagePullSecrets ?? []).map(({ name }) => name),
    'imagePullSecrets',
  );
}

export function serviceAccount(core: Core): AdmissionPlugin {
  const find = (namespace: string, name: string): ServiceAccount | undefined =>
    core.objects.view<ServiceAccount>('serviceaccounts').get(namespace, name);

  /** The controller manager makes the default account a moment after its namespace. */
  async function awaitAccount(request: AdmissionRequest, name: string): Promise<ServiceAccount> {
    const { namespace, caller } = request;
    await core.objects.catchUp(caller);
    for (let tries = name === 'default' ? DEFAULT_ACCOUNT_WAIT.tries : 0; tries > 0 && !find(namespace, name); tries--) {
      await sleep(DEFAULT_ACCOUNT_WAIT.pauseMs);
    }
    const account = find(namespace, name);
    if (!account)
      throw refusal(request, `error looking up service account ${namespace}/${name}: serviceaccount "${name}" not found`);
    return account;
  }

  function withAccount(
    request: AdmissionRequest,
    { serviceAccountName }: PodSpec,
    use: (account: ServiceAccount) => void,
  ): MaybePromise<void> {
    if (!serviceAccountName) throw refusal(request, 'no service account specified for the pod');
    const account = find(request.namespace, serviceAccountName);
    return account ? use(account) : awaitAccount(request, serviceAccountName).then(use);
  }

  return {
    resources: ['pods'],

    mutate(request) {
      const pod = created<Pod>(request);
      if (!pod) return;
      if (isMirrorPod(pod)) return checkMirrorPod(request, pod);
      const { spec } = pod;
      if (!spec.serviceAccountName) assign(request, '/spec', spec, { serviceAccountName: 'default', serviceAccount: 'default' });
      return withAccount(request, spec, (account) => {
        if (spec.automountServiceAccountToken ?? account.automountServiceAccountToken ?? true) mountToken(request, spec);
        if (!spec.imagePullSecrets?.length && account.imagePullSecrets)
          assign(request, '/spec', spec, { imagePullSecrets: clone(account.imagePullSecrets) });
        checkSecrets(request, spec, account);
      });
    },

    validate(request) {
      if (request.subresource === 'ephemeralcontainers') {
        const { spec } = request.object as Pod;
        return withAccount(request, spec, (account) =>
          checkSecrets(request, { ephemeralContainers: spec.ephemeralContainers }, account),
        );
      }
      const pod = created<Pod>(request);
      if (!pod) return;
      if (isMirrorPod(pod)) return checkMirrorPod(request, pod);
      return withAccount(request, pod.spec, (account) => checkSecrets(request, pod.spec, account));
    },
  };
}
