// The objects that configure a webhook or policy plugin: first those from files, then the stored ones.
import { compareText } from '../../base/json.ts';
import type { ApiObject } from '../../model/object.ts';
import type { AdmissionRequest } from '../../rest/admission.ts';
import type { Core } from '../../rest/core.ts';
import { staticManifests } from './static-manifests.ts';

/** No policy, nor from 1.37 any webhook, may be able to lock out sign-in or authorization. */
export const isReview = ({ resource: { group } }: AdmissionRequest): boolean =>
  group === 'authentication.k8s.io' || group === 'authorization.k8s.io';

const byName = (left: ApiObject, right: ApiObject): number => compareText(left.metadata.name ?? '', right.metadata.name ?? '');

/** A function that gives what `make` makes of each source's lists, one for each of `ids`. It runs again only after a change. */
export function fromConfigurations<Lists extends readonly (readonly ApiObject[])[], T>(
  core: Core,
  ids: readonly string[],
  make: (lists: Lists, isStatic: boolean) => T[],
): () => T[] {
  const manifests = core.use(staticManifests);
  const readers = ids
    .map((id) => core.objects.view<ApiObject>(id))
    .map((view) => view.derive(() => view.list().toSorted(byName)));
  let stored: ApiObject[][] = [];
  let loaded: readonly ApiObject[] | undefined;
  let made: T[] = [];
  return () => {
    // A folder's lists are replaced together.
    const current = manifests.get(ids[0] as string);
    if (current === loaded && readers.every((read, position) => read() === stored[position])) return made;
    [loaded, stored] = [current, readers.map((read) => read())];
    const fromFiles = ids.map((id) => (manifests.get(id) ?? []).toSorted(byName));
    made = [...make(fromFiles as unknown as Lists, true), ...make(stored as unknown as Lists, false)];
    return made;
  };
}
