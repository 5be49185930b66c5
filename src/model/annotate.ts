import type { ObjectMeta } from './schema/types/meta-v1.ts';

/** Sets one of the server's own annotations, or removes it for `undefined`. An empty map is left out, as in a decoded object. */
export function setAnnotation(metadata: ObjectMeta, key: string, value: string | undefined): void {
  const { [key]: _replaced, ...others } = metadata.annotations ?? {};
  if (value !== undefined) others[key] = value;
  metadata.annotations = Object.keys(others).length > 0 ? others : undefined;
}
