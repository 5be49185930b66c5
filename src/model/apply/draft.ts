// Builds the nodes of field sets. The objects of one workload have the same fields, so a node that was built before is
// found again by following its branches, and is not sorted, allocated or printed a second time.
import { sortByStep } from './steps.ts';

export interface FieldNode {
  readonly [step: string]: FieldNode;
}

/** The key that marks a node with branches as a member of the set itself. */
export const SELF = '.';

const MAX_REMEMBERED_BYTES = 1024 * 1024;
const BYTES_PER_DRAFT = 200;
const SHARED = Symbol('shared');

const share = (node: FieldNode): FieldNode => Object.freeze(Object.defineProperty(node, SHARED, { value: true }));

/** A path with nothing below it. */
export const LEAF: FieldNode = share({});

/** Some branches of a node. It is immutable: `with` gives the draft that has one more. */
export class Draft {
  static #empty = new Draft(undefined, '', LEAF, true);
  static #rememberedBytes = 0;

  static get empty(): Draft {
    return Draft.#empty;
  }

  readonly #earlier: Draft | undefined;
  readonly #step: string;
  readonly #child: FieldNode;
  /** Only drafts whose branches are all shared are remembered, so that each one's size is accounted for. */
  readonly #isShared: boolean;
  #likeliest: Draft | undefined;
  #others: Map<string, Map<FieldNode, Draft>> | undefined;
  #node: FieldNode | undefined;
  #nodeWithSelf: FieldNode | undefined;

  private constructor(earlier: Draft | undefined, step: string, child: FieldNode, isShared: boolean) {
    this.#earlier = earlier;
    this.#step = step;
    this.#child = child;
    this.#isShared = isShared;
  }

  /** The step must be new to this draft. */
  with(step: string, child: FieldNode): Draft {
    const likeliest = this.#likeliest;
    if (likeliest !== undefined && likeliest.#child === child && likeliest.#step === step) return likeliest;
    return this.#others?.get(step)?.get(child) ?? this.#grow(step, child);
  }

  /** Undefined for the empty set. `isSorted` says that the branches were added in their order. */
  finish(withSelf: boolean, isSorted = false): FieldNode | undefined {
    if (!this.#earlier) return withSelf ? LEAF : undefined;
    if (withSelf) this.#nodeWithSelf ??= this.#build({ [SELF]: LEAF }, isSorted);
    else this.#node ??= this.#build({}, isSorted);
    return withSelf ? this.#nodeWithSelf : this.#node;
  }

  #grow(step: string, child: FieldNode): Draft {
    if (!this.#isShared || !(SHARED in child)) return new Draft(this, step, child, false);
    Draft.#rememberedBytes += BYTES_PER_DRAFT + step.length;
    if (Draft.#rememberedBytes > MAX_REMEMBERED_BYTES) {
      Draft.#empty = new Draft(undefined, '', LEAF, true);
      Draft.#rememberedBytes = 0;
      return new Draft(this, step, child, false);
    }
    const next = new Draft(this, step, child, true);
    if (this.#likeliest) {
      this.#others ??= new Map();
      this.#others.set(step, (this.#others.get(step) ?? new Map()).set(child, next));
    } else this.#likeliest = next;
    return next;
  }

  #build(node: Record<string, FieldNode>, isSorted: boolean): FieldNode {
    const branches: Draft[] = [];
    for (let draft: Draft = this; draft.#earlier; draft = draft.#earlier) branches.push(draft);
    branches.reverse();
    for (const branch of isSorted ? branches : sortByStep(branches, (draft) => draft.#step)) node[branch.#step] = branch.#child;
    return this.#isShared ? share(node) : node;
  }
}
