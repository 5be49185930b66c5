// Holds pods to the Pod Security Standard that their namespace names. Workloads get only a warning.
import { internalError } from '../../../../base/errors.ts';
import { isEqual } from '../../../../base/json.ts';
import { allContainers } from '../../../../kinds/pod-spec/container-lists.ts';
import type { ApiObject } from '../../../../model/object.ts';
import type { Namespace, Pod, PodTemplateSpec } from '../../../../model/schema/types/core-v1.ts';
import type { AdmissionPlugin, AdmissionRequest } from '../../../../rest/admission.ts';
import type { Core } from '../../../../rest/core.ts';
import { rememberPerEntry } from '../../../../rest/remember.ts';
import { refusal, written } from '../../requests.ts';
import { violationsOf } from './controls.ts';
import { checkNamespace } from './namespaces.ts';
import { LABEL_PREFIX, type Policy, readSettings, type Settings, type Standard } from './policy.ts';

const WORKLOADS = [
  'podtemplates',
  'replicationcontrollers',
  'daemonsets.apps',
  'deployments.apps',
  'replicasets.apps',
  'statefulsets.apps',
  'cronjobs.batch',
  'jobs.batch',
];

interface TemplateHolder {
  template?: PodTemplateSpec;
  spec?: TemplateHolder;
  jobTemplate?: TemplateHolder;
}

const templateIn = (holder: TemplateHolder | undefined): PodTemplateSpec | undefined =>
  holder && (holder.template ?? templateIn(holder.spec ?? holder.jobTemplate));

const imagesOf = (pod: ApiObject): unknown[] => allContainers((pod as Pod).spec).map(({ image }) => image);

/** A pod that is there already is judged again only when it is to run something new. */
function podIn({ operation, subresource, object, old }: AdmissionRequest): Pod | undefined {
  if (operation === 'CREATE') return subresource ? undefined : (object as Pod);
  return object && old && subresource !== 'status' && !isEqual(imagesOf(object), imagesOf(old)) ? (object as Pod) : undefined;
}

function exemption(
  { isExempt }: Settings,
  { namespace, caller }: AdmissionRequest,
  { spec }: PodTemplateSpec,
): string | undefined {
  if (isExempt('namespaces', namespace)) return 'namespace';
  if (isExempt('usernames', caller.user.name)) return 'user';
  return isExempt('runtimeClasses', spec.runtimeClassName) ? 'runtimeClass' : undefined;
}

function complaint(pod: PodTemplateSpec, standard: Standard): string | undefined {
  const violations = violationsOf(pod, standard);
  return violations.length > 0
    ? `PodSecurity "${standard.title}": ${violations.map(({ explanation }) => explanation).join(', ')}`
    : undefined;
}

function judge(request: AdmissionRequest, pod: PodTemplateSpec, { enforce, audit, warn }: Policy): void {
  const { caller, resource } = request;
  const audited = complaint(pod, audit);
  if (audited) caller.annotate(`${LABEL_PREFIX}audit-violations`, `would violate ${audited}`);
  if (resource.id === 'pods') {
    caller.annotate(`${LABEL_PREFIX}enforce-policy`, enforce.title);
    const refused = complaint(pod, enforce);
    if (refused) throw refusal(request, `violates ${refused}`);
  }
  const warned = complaint(pod, warn);
  if (warned) caller.warn(`would violate ${warned}`);
}

export async function podSecurity(core: Core): Promise<AdmissionPlugin> {
  const settings = await readSettings(core);
  const policyIn = rememberPerEntry(({ metadata }: Namespace) => settings.policyOf(metadata.labels));
  return {
    resources: ['namespaces', 'pods', ...WORKLOADS],
    validate(request) {
      const { id } = request.resource;
      if (id === 'namespaces') return checkNamespace(core, settings, request);
      const pod = id === 'pods' ? podIn(request) : templateIn(written<ApiObject & TemplateHolder>(request));
      if (!pod) return;
      const exemptBy = exemption(settings, request, pod);
      if (exemptBy) return request.caller.annotate(`${LABEL_PREFIX}exempt`, exemptBy);
      const namespace = core.objects.view<Namespace>('namespaces').entry('', request.namespace);
      if (namespace) judge(request, pod, policyIn(namespace));
      else if (id === 'pods') throw internalError(`the namespace ${request.namespace} of the pod does not exist`);
    },
  };
}
