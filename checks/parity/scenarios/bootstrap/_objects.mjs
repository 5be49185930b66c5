// Where the server keeps its own objects, and how they are compared.
export const FLOW = '/apis/flowcontrol.apiserver.k8s.io/v1';
export const API_SERVICES = '/apis/apiregistration.k8s.io/v1/apiservices';
export const PRIORITY_CLASSES = '/apis/scheduling.k8s.io/v1/priorityclasses';
export const SERVICE = '/api/v1/namespaces/default/services/kubernetes';
export const ENDPOINTS = '/api/v1/namespaces/default/endpoints/kubernetes';
export const ENDPOINT_SLICE = '/apis/discovery.k8s.io/v1/namespaces/default/endpointslices/kubernetes';
export const SERVICE_CIDR = '/apis/networking.k8s.io/v1/servicecidrs/kubernetes';
export const AUTHENTICATION_MAP = '/api/v1/namespaces/kube-system/configmaps/extension-apiserver-authentication';
export const TRACKING_MAP = '/api/v1/namespaces/kube-system/configmaps/kube-apiserver-legacy-service-account-token-tracking';
export const SYSTEM_LEASES = '/apis/coordination.k8s.io/v1/namespaces/kube-system/leases';

/** Rules as a map from each target to its sorted verbs, so that their grouping and order do not count. */
function canonicalRules(rules) {
  const verbsByTarget = {};
  for (const { verbs, apiGroups = [], resources = [], resourceNames = [''], nonResourceURLs = [] } of rules ?? []) {
    const objects = apiGroups.flatMap((group) =>
      resources.flatMap((resource) => resourceNames.map((name) => `${group}/${resource} ${name}`.trim())),
    );
    for (const target of [...objects, ...nonResourceURLs.map((url) => `url ${url}`)]) {
      verbsByTarget[target] = [...new Set([...(verbsByTarget[target] ?? []), ...verbs])].sort();
    }
  }
  return verbsByTarget;
}

/** How to record one of the server's own objects: without its prose, and without the port that this run happened to get. */
export function ownObject(t) {
  function pick(object) {
    const masked = JSON.parse(JSON.stringify(object, (_key, value) => (value === t.server.port ? '<secure port>' : value)));
    return 'rules' in masked ? { ...masked, rules: canonicalRules(masked.rules) } : masked;
  }
  return { pick, ignore: ['message', 'description'] };
}

/** Records an object once it exists and `isReady`; some appear only shortly after the server says that it is ready. */
export async function showWhen(t, path, isReady = () => true, options = ownObject(t)) {
  await t.eventually(
    `${path} is in place`,
    async () => {
      const reply = await t.quietly.get(path);
      return reply.status === 200 && isReady(reply.body);
    },
    75_000,
  );
  return t.get(path, options);
}

export const hasConditions = (object) => object.status?.conditions?.length > 0;
