export const ROOT = '/registry/';

/** The part of a key that names its resource: one segment, or two after an API group and after `services`. */
export function prefixOf(key: string): string {
  const firstEnd = key.indexOf('/', ROOT.length) + 1;
  const first = key.slice(ROOT.length, firstEnd);
  const end = first === 'services/' || first.includes('.') ? key.indexOf('/', firstEnd) + 1 : firstEnd;
  return key.slice(0, end || firstEnd || ROOT.length);
}
