// Keeps the pods of a namespace on the nodes that its annotation, or the cluster's default, selects.

import { unclassified } from '../../../base/errors.ts';
import { mapOf, record, text } from '../../../config/shape.ts';
import type { MaybePromise } from '../../../model/object.ts';
import type { Pod } from '../../../model/schema/types/core-v1.ts';
import { isLabelValue, isQualifiedName } from '../../../model/validation/names.ts';
import type { AdmissionPlugin, AdmissionRequest } from '../../../rest/admission.ts';
import type { Core } from '../../../rest/core.ts';
import { created, refusal, withNamespaceAnnotations } from '../requests.ts';
import { lenientPluginSettings } from '../settings.ts';
import { assign } from '../steps.ts';

const ANNOTATION = 'scheduler.alpha.kubernetes.io/node-selector';
const CLUSTER_DEFAULT = 'clusterDefaultNodeSelector';

/** Beside the cluster's default, each entry names a namespace and the labels that its pods may select. */
const configuration = record({ podNodeSelectorPluginConfig: mapOf(text) });

function parseLabels(list: string | undefined, source: string): Map<string, string> {
  const labels = new Map<string, string>();
  for (const item of list ? list.split(',') : []) {
    const [key = '', value, ...more] = item.split('=').map((part) => part.trim());
    if (value === undefined || more.length > 0 || !isQualifiedName(key) || !isLabelValue(value))
      throw unclassified(`${source} must be a list of labels, such as pool=blue,disk=fast`);
    labels.set(key, value);
  }
  return labels;
}

export async function podNodeSelector(core: Core): Promise<AdmissionPlugin> {
  const settings = (await lenientPluginSettings(core, 'PodNodeSelector', configuration))?.podNodeSelectorPluginConfig;
  const setting = (name: string): Map<string, string> => parseLabels(settings?.get(name), `PodNodeSelector's setting ${name}`);

  function judge(request: AdmissionRequest, isMutating: boolean): MaybePromise<void> {
    const spec = created<Pod>(request)?.spec;
    if (!spec) return;
    return withNamespaceAnnotations(core, request, ({ [ANNOTATION]: annotation }) => {
      const imposed =
        annotation === undefined ? setting(CLUSTER_DEFAULT) : parseLabels(annotation, `the namespace's annotation ${ANNOTATION}`);
      const [clash] = Object.entries(spec.nodeSelector ?? {}).find(([key, value]) => (imposed.get(key) ?? value) !== value) ?? [];
      if (clash) throw refusal(request, `its nodeSelector conflicts with its namespace's ${clash}=${imposed.get(clash)}`);
      if (isMutating && imposed.size > 0)
        assign(request, '/spec', spec, { nodeSelector: { ...Object.fromEntries(imposed), ...spec.nodeSelector } });

      const allowed = setting(request.namespace);
      const beyond = Object.entries(spec.nodeSelector ?? {}).find(([key, value]) => allowed.get(key) !== value);
      if (beyond && allowed.size > 0) throw refusal(request, `pods of this namespace may not select ${beyond.join('=')}`);
    });
  }
  return { resources: ['pods'], mutate: (request) => judge(request, true), validate: (request) => judge(request, false) };
}
