import type { MaybePromise } from '../../model/object.ts';
import type { AdmissionRequest } from '../../rest/admission.ts';
import type { Core } from '../../rest/core.ts';
import { staticManifests } from './static-manifests.ts';

export type Admit = (request: AdmissionRequest) => MaybePromise<void>;

/** Costs nothing, and loads nothing, while no object of the resource `id` is stored or in a file. */
export function whenConfigured(core: Core, id: string, load: () => Promise<Admit>): Admit {
  const configurations = core.objects.view(id);
  const manifests = core.use(staticManifests);
  let loading: Promise<Admit> | undefined;
  let admit: Admit | undefined;
  return (request) => {
    if (configurations.size === 0 && !manifests.has(id)) return undefined;
    if (admit) return admit(request);
    loading ??= load();
    return loading.then((loaded) => {
      admit = loaded;
      return loaded(request);
    });
  };
}
