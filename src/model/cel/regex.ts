// Users' patterns, in Go's syntax. Matching is linear in the text, but also in the pattern, so time is limited too.

import { RE2JS, RE2JSException } from 're2js';
import { runInterruptibly } from '../../base/runtime/interruptible.ts';
import { fail, LimitError } from './errors.ts';
import { forEngine } from './go-pattern.ts';
import { type Meter, STEPS_PER_CLOCK_READING } from './meter.ts';

const MAX_REMEMBERED = 500;
const MAX_REMEMBERED_INSTRUCTIONS = 200_000;
const TIME_LIMIT_MS = 300;
/** Work is characters times instructions. At worst one unit takes about 30 ns. */
const WORK_PER_STEP = 1000;
const SURELY_QUICK_WORK = 3_000_000;

function withinTime<T>(what: string, work: () => T): T {
  const outcome = runInterruptibly(TIME_LIMIT_MS, work);
  if (!outcome) throw new LimitError(`${what} ran for more than ${TIME_LIMIT_MS} ms`);
  return outcome.value;
}

function compile(source: string, meter: Meter): RE2JS {
  meter.step(STEPS_PER_CLOCK_READING);
  try {
    return withinTime('compiling the pattern', () => RE2JS.compile(forEngine(source)));
  } catch (error) {
    if (!(error instanceof RE2JSException)) throw error;
    fail(error.message.slice(0, 256));
  }
}

export class Pattern {
  readonly size: number;
  readonly #source: string;
  #program: RE2JS | undefined;

  constructor(source: string, meter: Meter) {
    this.#source = source;
    this.#program = compile(source, meter);
    this.size = this.#program.programSize();
  }

  test(text: string, meter: Meter): boolean {
    return this.search(text.length, meter, (program) => program.test(text));
  }

  /** `run` reads at most `characters`. Throws `LimitError` when it, or all on this meter together, takes too long. */
  search<T>(characters: number, meter: Meter, run: (program: RE2JS) => T): T {
    const work = characters * this.size;
    meter.step(Math.ceil(Math.min(work, SURELY_QUICK_WORK) / WORK_PER_STEP));
    this.#program ??= compile(this.#source, meter);
    const program = this.#program;
    if (work <= SURELY_QUICK_WORK) return run(program);
    // An interrupted program may be left with half-written caches, so it is kept only if it finishes.
    this.#program = undefined;
    const result = withinTime('matching the pattern', () => run(program));
    this.#program = program;
    return result;
  }
}

const remembered = new Map<string, Pattern>();
let instructions = 0;

export function compilePattern(source: string, meter: Meter): Pattern {
  let pattern = remembered.get(source);
  if (pattern) return pattern;
  pattern = new Pattern(source, meter);
  if (remembered.size >= MAX_REMEMBERED || instructions > MAX_REMEMBERED_INSTRUCTIONS) {
    remembered.clear();
    instructions = 0;
  }
  instructions += pattern.size;
  remembered.set(source, pattern);
  return pattern;
}
