import { notFound } from '../base/errors.ts';
import type { ApiObject } from '../model/object.ts';
import type { Core } from './core.ts';

/** A copy of an object of the core group, or its 404. */
export function mustExist<T extends ApiObject>(core: Core, resource: string, namespace: string, name: string): T {
  const entry = core.objects.view<T>(resource).entry(namespace, name);
  if (!entry) throw notFound({ group: '', resource }, name);
  return entry.read();
}
