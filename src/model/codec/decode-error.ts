/** Input that is not a well-formed value of its type. The client's fault, so a 400. */
export class DecodeError extends Error {}

/** Takes a remark on input that was decoded nevertheless, such as `unknown field "spec.colour"`. */
export type Report = (problem: string) => void;

/** How many unknown fields, or duplicate ones, are reported for one document. */
export const MAX_REPORTS = 100;
/** How deeply objects and arrays may nest in a document. */
export const MAX_NESTING = 10_000;
/** How many objects of built-in types may lie around one another, as they can in the schema of a CRD. */
export const MAX_TYPE_NESTING = 500;

/** How many objects of built-in types one request may hold. Each costs time in every step. */
export const MAX_TYPED_OBJECTS = 200_000;
/** A path is repeated for every problem below it. */
const MAX_STEP_LENGTH = 1024;

export const tooManyObjects = (): DecodeError => new DecodeError(`it holds more than ${MAX_TYPED_OBJECTS} objects`);
export const typeTooDeep = (): DecodeError => new DecodeError(`exceeded max depth: nest at most ${MAX_TYPE_NESTING} schemas`);

export type Path = readonly (string | number)[];

/** `spec.containers[1].name` */
export function formatPath(path: Path): string {
  return path
    .map((step, index) => (typeof step === 'number' ? `[${step}]` : (index === 0 ? '' : '.') + step.slice(0, MAX_STEP_LENGTH)))
    .join('');
}

/** Quotes a user's text for a message, without repeating megabytes of it. */
export const excerpt = (text: string): string => JSON.stringify(text.length > 80 ? `${text.slice(0, 80)}…` : text);
