// The Common Expression Language as Kubernetes has it. Load this with `await import()`: most servers never need it.
export { CompileError, EvaluationError } from './errors.ts';
export type { Bindings } from './evaluator/frame.ts';
export { Budget } from './meter.ts';
export { compile, type Outcome, type Program } from './program.ts';
export { BOOL, DYN, describeType, INT, listOf, mapOf, objectOf, STRING, type Type } from './types.ts';
export { toJson } from './values/views.ts';
