// Paths into JSON objects: list them, edit a copy at one, and say how two objects differ.

export const ABSENT = Symbol('absent');
export const isTree = (node) => node !== null && typeof node === 'object';

/** Every `[path, value]` below `node`, parents first. A path is a list of keys and indexes. */
export function entries(node, path = []) {
  if (!isTree(node)) return [];
  const children = Array.isArray(node) ? [...node.entries()] : Object.entries(node);
  return children.flatMap(([key, child]) => [[[...path, key], child], ...entries(child, [...path, key])]);
}

export const showPath = (path) =>
  path
    .map((key) => (/^[a-zA-Z]\w{0,50}$/.test(key) ? `.${key}` : `[${key}]`))
    .join('')
    .replace(/^\./, '');

/** The reverse of `showPath`: "a.b[0].c[x/y]" gives ['a', 'b', 0, 'c', 'x/y']. */
export const parsePath = (text) =>
  [...text.matchAll(/\[([^\]]*)\]|[^.[]+/g)].map(([plain, inner]) =>
    inner === undefined ? plain : /^\d+$/.test(inner) ? Number(inner) : inner,
  );

/** JSON, with long runs of one character and long lists shortened. */
export function showValue(value) {
  const text = JSON.stringify(value).replace(/(.)\1{19,}/g, (run, character) => `<${run.length} times ${character}>`);
  return text.length > 160 ? `${text.slice(0, 120)}<and ${text.length - 120} more characters>` : text;
}

/** A copy of `node` with `value` at `path`. ABSENT removes what is there, and missing parents are made. */
export function edited(node, [key, ...rest], value) {
  const copy = Array.isArray(node) || (!node && typeof key === 'number') ? [...(node ?? [])] : { ...node };
  if (rest.length > 0) copy[key] = edited(copy[key], rest, value);
  else if (value !== ABSENT) copy[key] = value;
  else if (Array.isArray(copy)) copy.splice(key, 1);
  else delete copy[key];
  return copy;
}

/** `edited` for several written paths at once: `{'spec.replicas': 2}`. */
export const changed = (node, edits) =>
  Object.entries(edits).reduce((copy, [path, value]) => edited(copy, parsePath(path), value), node);

/** What `after` holds wherever it is not like `before`, as `{path: value}`. */
export function delta(before, after, path = []) {
  if (!isTree(before) || !isTree(after) || Array.isArray(before) !== Array.isArray(after)) {
    return before === after ? {} : { [showPath(path)]: after === undefined ? '(absent)' : after };
  }
  if (Array.isArray(before) && before.length !== after.length) return { [showPath(path)]: splice(before, after) };
  const keys = Array.isArray(before) ? [...before.keys()] : [...new Set([...Object.keys(before), ...Object.keys(after)])];
  return Object.assign({}, ...keys.map((key) => delta(before[key], after[key], [...path, key])));
}

function splice(before, after) {
  const same = (a, b) => Object.keys(delta(a, b)).length === 0;
  const shortest = Math.min(before.length, after.length);
  let head = 0;
  let tail = 0;
  while (head < shortest && same(before[head], after[head])) head += 1;
  while (head + tail < shortest && same(before.at(-1 - tail), after.at(-1 - tail))) tail += 1;
  return { at: head, dropped: before.length - head - tail, added: after.slice(head, after.length - tail) };
}
