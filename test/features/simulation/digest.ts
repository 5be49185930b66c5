// The objects of a namespace, without what two right runs may differ in: times, random names, addresses and scoring.
const [CORE, APPS, BATCH] = ['/api/v1', '/apis/apps/v1', '/apis/batch/v1'];
export const KINDS = {
  ...{ deployments: APPS, replicasets: APPS, statefulsets: APPS, daemonsets: APPS, controllerrevisions: APPS },
  ...{ jobs: BATCH, cronjobs: BATCH, endpointslices: '/apis/discovery.k8s.io/v1', poddisruptionbudgets: '/apis/policy/v1' },
  ...{ pods: CORE, services: CORE, endpoints: CORE, persistentvolumeclaims: CORE, events: CORE },
};

const VARYING = new Set([
  ...['uid', 'resourceVersion', 'managedFields', 'generation', 'observedGeneration', 'containerID', 'zone', 'nodeName'],
  ...['endpoints.kubernetes.io/last-change-trigger-time', 'volume.kubernetes.io/selected-node'],
]);
/** Whether these are said at all depends on who is quicker. */
const RACING = /^(?:Failed(?!Indexes)|Recreating|NoPods|JobAlreadyActive)/;
/** The real controller deletes a claim by handing it to its pod, and says so. Ours deletes it. */
const UNSAID = 'SuccessfulUpdate';

const textOf = (value) => JSON.stringify(value);
const inOrder = (list) => list.sort((a, b) => textOf(a).localeCompare(textOf(b)));

function plainText(text, namespace) {
  return text
    .replace(new RegExp(`(?<![\\w/])${namespace}(?=/)`, 'g'), 'NAMESPACE')
    .replace(/\d{4}-\d\d-\d\dT[\d:.]+Z/g, 'TIME')
    .replace(/[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}/g, 'UID')
    .replace(/\b\d+\.\d+\.\d+\.\d+\b/g, 'ADDRESS')
    .replace(/(?<=-)\d{8}\b/g, 'MINUTE')
    .replace(/(?<=^|-)[bcdfghjklmnpqrstvwxz2-9]{5,10}\b/g, 'RANDOM');
}

function plain(value, namespace) {
  if (typeof value === 'string') return plainText(value, namespace);
  if (Array.isArray(value)) return inOrder(value.map((item) => plain(item, namespace)));
  if (typeof value !== 'object' || value === null) return value;
  // A message is an explanation, and those are ours.
  const kept = Object.entries(value).filter(([key]) => !VARYING.has(key) && key !== 'namespace' && key !== 'message');
  const members = kept.sort(([a], [b]) => a.localeCompare(b)).map(([key, member]) => [key, plain(member, namespace)]);
  return Object.fromEntries(members.filter(([key, member]) => key !== 'annotations' || textOf(member) !== '{}'));
}

export function digestOf({ events, ...objects }, namespace) {
  const said = events
    .filter(
      ({ reason, involvedObject }) =>
        !RACING.test(reason) && reason !== UNSAID && involvedObject.kind !== 'PersistentVolumeClaim',
    )
    .map(({ involvedObject, type, reason, source, reportingComponent }) =>
      [involvedObject.kind, type, reason, source.component ?? reportingComponent].join(' '),
    );
  return { ...plain(objects, namespace), events: [...new Set(said)].sort() };
}
