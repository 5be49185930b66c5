/** Input that is not a well-formed value of its type. The client's fault, so a 400. */
export class DecodeError extends Error {}

/** Takes a remark on input that was decoded nevertheless, such as `unknown field "spec.colour"`. */
export type Report = (problem: string) => void;

/** How many unknown fields, or duplicate ones, are reported for one document. */
export const MAX_REPORTS = 100;
/** How deeply objects and arrays may nest in a document. */
export const MAX_NESTING = 10_000;
/** How deeply a built-in type may contain itself, as the schema in a CRD does. */
export const MAX_TYPE_NESTING = 1000;

export type Path = readonly (string | number)[];

/** `spec.containers[1].name` */
export function formatPath(path: Path): string {
  return path.map((step, index) => (typeof step === 'number' ? `[${step}]` : index === 0 ? step : `.${step}`)).join('');
}

/** Quotes a user's text for a message, without repeating megabytes of it. */
export const excerpt = (text: string): string => JSON.stringify(text.length > 80 ? `${text.slice(0, 80)}…` : text);
