import { notFound } from '../../../api/errors.ts';
import type { ApiObject, MaybePromise } from '../../../api/object.ts';
import type { Core } from '../../../server/core.ts';
import type { AdmissionRequest } from '../../plugin.ts';

/** Says why a node may not make a request, in words that follow `node "name"`, or nothing when it may. */
export type Restriction = (request: AdmissionRequest, node: string, core: Core) => MaybePromise<string | undefined>;

/** Here the real server's 404 names the resource in the singular. */
export function lookUp<T extends ApiObject>(core: Core, singular: 'pod' | 'node', namespace: string, name: string): T {
  const entry = core.objects.view<T>(`${singular}s`).entry(namespace, name);
  if (!entry) throw notFound({ group: '', resource: singular }, name);
  return entry.read();
}
