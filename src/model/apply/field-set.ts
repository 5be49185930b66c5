// Sets of field paths, held in the very form that `fieldsV1` has: a tree of steps. A path is in the set when its node is
// empty or has the key ".". The empty set is `undefined`.
//
// Sets are never changed, and an operation that changes nothing returns its first argument itself. The codecs remember
// the bytes of a set by its identity.
import { isEqual, isObject, type Json } from '../../base/json.ts';
import { Draft, type FieldNode, LEAF, SELF } from './draft.ts';
import { canonicalStep, describeStep } from './steps.ts';

export type FieldSet = FieldNode | undefined;
type Branch = [step: string, node: FieldNode];

export function isEmpty(object: object): boolean {
  for (const _ in object) return false;
  return true;
}

export const includesSelf = (set: FieldSet): boolean => set !== undefined && (set[SELF] !== undefined || isEmpty(set));

function branchesOf(node: FieldNode): Branch[] {
  const branches: Branch[] = [];
  for (const step in node) if (step !== SELF) branches.push([step, node[step] as FieldNode]);
  return branches;
}

function fromBranches(branches: Iterable<Branch>, withSelf: boolean, isSorted = false): FieldSet {
  let draft = Draft.empty;
  for (const [step, child] of branches) draft = draft.with(step, child);
  return draft.finish(withSelf, isSorted);
}

export function withSelf(set: FieldSet): FieldNode {
  return set === undefined ? LEAF : includesSelf(set) ? set : { [SELF]: LEAF, ...set };
}

function branchesBefore(node: FieldNode, end: string): Draft {
  let draft = Draft.empty;
  for (const step in node) {
    if (step === end) break;
    if (step !== SELF) draft = draft.with(step, node[step] as FieldNode);
  }
  return draft;
}

/** The set with each branch replaced, or dropped for `undefined`. */
export function mapBranches(node: FieldNode, keepsSelf: boolean, map: (child: FieldNode, step: string) => FieldSet): FieldSet {
  let draft = keepsSelf === includesSelf(node) ? undefined : Draft.empty;
  for (const step in node) {
    if (step === SELF) continue;
    const child = node[step] as FieldNode;
    const mapped = map(child, step);
    if (mapped !== child) draft ??= branchesBefore(node, step);
    if (mapped) draft = draft?.with(step, mapped);
  }
  return draft ? draft.finish(keepsSelf, true) : node;
}

export function isSubset(part: FieldSet, whole: FieldSet): boolean {
  if (part === undefined || part === whole) return true;
  if (whole === undefined || (includesSelf(part) && !includesSelf(whole))) return false;
  for (const step in part) if (step !== SELF && !isSubset(part[step], whole[step])) return false;
  return true;
}

/** A manager mostly states the same fields again, and both its sets are then the same objects as last time. */
const knownEqual = new WeakMap<FieldNode, FieldNode>();

export function isSameSet(fresh: FieldSet, stored: FieldSet): boolean {
  if (fresh === undefined || stored === undefined) return fresh === stored;
  if (knownEqual.get(stored) === fresh) return true;
  const isSame = isEqual(fresh, stored);
  if (isSame && Object.isFrozen(stored)) knownEqual.set(stored, fresh);
  return isSame;
}

function overlaps(left: FieldNode, right: FieldNode): boolean {
  for (const step in right) {
    const child = step === SELF ? undefined : left[step];
    if (child && overlaps(child, right[step] as FieldNode)) return true;
  }
  return includesSelf(right) && includesSelf(left);
}

export function union(left: FieldSet, right: FieldSet): FieldSet {
  if (left === undefined || right === undefined) return left ?? right;
  if (isSubset(right, left)) return left;
  const branches = branchesOf(left).map(([step, child]): Branch => [step, union(child, right[step]) ?? child]);
  const added = branchesOf(right).filter(([step]) => left[step] === undefined);
  const keepsSelf = includesSelf(left) || includesSelf(right);
  return fromBranches(branches.concat(added), keepsSelf, added.length === 0);
}

export function difference(left: FieldSet, right: FieldSet): FieldSet {
  if (left === undefined || right === undefined || !overlaps(left, right)) return left;
  return mapBranches(left, includesSelf(left) && !includesSelf(right), (child, step) => difference(child, right[step]));
}

export function intersection(left: FieldSet, right: FieldSet): FieldSet {
  if (left === undefined || right === undefined || !overlaps(right, left)) return undefined;
  return mapBranches(left, includesSelf(left) && includesSelf(right), (child, step) => intersection(child, right[step]));
}

export function setOfPath(names: readonly string[]): FieldNode {
  return names.reduceRight<FieldNode>((child, name) => ({ [`f:${name}`]: child }), LEAF);
}

/** The set less the path and all below it. */
export function without(set: FieldSet, [name, ...rest]: readonly string[]): FieldSet {
  if (name === undefined) return undefined;
  const target = `f:${name}`;
  if (set?.[target] === undefined) return set;
  return mapBranches(set, includesSelf(set), (child, step) => (step === target ? without(child, rest) : child));
}

/** Each path as text, such as `.spec.replicas`. The paths that end at a node come before those that go deeper. */
export function describePaths(node: FieldNode, prefix = ''): string[] {
  const branches = branchesOf(node).map(([step, child]) => ({ path: prefix + describeStep(step), child }));
  const ending = branches.filter(({ child }) => includesSelf(child)).map(({ path }) => path);
  return ending.concat(branches.flatMap(({ path, child }) => describePaths(child, path)));
}

/** The set in a client's `fieldsV1`. Throws a SyntaxError if it is malformed. */
export function readFieldSet(value: Json | undefined, isRoot = true): FieldSet {
  const node = value ?? {};
  if (!isObject(node)) throw new SyntaxError('a field set is made of objects');
  const children = new Map<string, FieldNode>();
  for (const key in node) {
    const step = key === SELF ? undefined : canonicalStep(key);
    const child = step && union(children.get(step), readFieldSet(node[key], false));
    if (step && child) children.set(step, child);
  }
  return fromBranches(children, !isRoot && (node[SELF] !== undefined || children.size === 0));
}
