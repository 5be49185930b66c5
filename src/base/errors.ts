// The failures that reach a client as a `Status`. Codes, reasons, details and opening phrases are protocol.
import { describeProblem, describeProblems, type Problem } from './problems.ts';

export interface GroupResource {
  readonly group: string;
  /** The plural name, such as `deployments`. */
  readonly resource: string;
}

interface GroupKind {
  readonly group: string;
  readonly kind: string;
}

export interface StatusDetails {
  name?: string;
  group?: string;
  kind?: string;
  uid?: string;
  causes?: { reason?: string; message?: string; field?: string }[];
  retryAfterSeconds?: number;
}

export class ApiError extends Error {
  readonly code: number;
  /** Empty where the real server gives none. */
  readonly reason: string;
  readonly details: StatusDetails | undefined;
  /** A list that has expired says here how to go on. */
  readonly metadata: { continue?: string } = {};

  constructor(code: number, reason: string, message: string, details?: StatusDetails) {
    super(message);
    this.code = code;
    this.reason = reason;
    this.details = details;
  }
}

/** A wrong flag, option or file. It stops the server from starting, and its message is the one line that the user sees. */
export class ConfigurationError extends Error {}

export const hasReason = (error: unknown, reason: string): error is ApiError =>
  error instanceof ApiError && error.reason === reason;
export const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));
export const stackOf = (error: unknown): string => (error instanceof Error && error.stack) || String(error);

/** `pods` or `deployments.apps`. This also identifies a resource inside the server. */
export const qualifiedName = ({ group, resource }: GroupResource): string => (group ? `${resource}.${group}` : resource);

const quote = JSON.stringify;

function about(group: string, kind: string, name: string): StatusDetails {
  return { ...(name && { name }), ...(group && { group }), ...(kind && { kind }) };
}

export const badRequest = (message: string): ApiError => new ApiError(400, 'BadRequest', message);
export const unauthorized = (): ApiError => new ApiError(401, 'Unauthorized', 'Unauthorized');
export const notAcceptable = (message: string): ApiError => new ApiError(406, 'NotAcceptable', message);
export const expired = (message: string): ApiError => new ApiError(410, 'Expired', message);
export const tooLarge = (why: string): ApiError => new ApiError(413, 'RequestEntityTooLarge', `Request entity too large: ${why}`);
export const unsupportedMediaType = (message: string): ApiError => new ApiError(415, 'UnsupportedMediaType', message);
export const unavailable = (message: string): ApiError => new ApiError(503, 'ServiceUnavailable', message);

/** A 500 with no reason or details, which is how the real server answers an error that it has not classified. */
export const unclassified = (message: string): ApiError => new ApiError(500, '', message);

export function internalError(why: string): ApiError {
  return new ApiError(500, 'InternalError', `Internal error occurred: ${why}`, { causes: [{ message: why }] });
}

export function forbidden(target: GroupResource, name: string, why: string): ApiError {
  const subject = target.resource ? `${qualifiedName(target)}${name && ` ${quote(name)}`} is forbidden` : 'forbidden';
  return new ApiError(403, 'Forbidden', `${subject}: ${why}`, about(target.group, target.resource, name));
}

export function notFound(target: GroupResource, name: string): ApiError {
  return new ApiError(
    404,
    'NotFound',
    `${qualifiedName(target)} ${quote(name)} not found`,
    about(target.group, target.resource, name),
  );
}

export const noSuchPath = (): ApiError => new ApiError(404, 'NotFound', 'the server could not find the requested resource', {});

export function methodNotAllowed(target?: GroupResource): ApiError {
  const details = target ? about(target.group, target.resource, '') : {};
  return new ApiError(405, 'MethodNotAllowed', 'the server does not allow this method on the requested resource', details);
}

export function alreadyExists(target: GroupResource, name: string, prefix = ''): ApiError {
  const message = `${prefix}${qualifiedName(target)} ${quote(name)} already exists`;
  return new ApiError(409, 'AlreadyExists', message, about(target.group, target.resource, name));
}

export function conflict(target: GroupResource, name: string, why: string): ApiError {
  const message = `Operation cannot be fulfilled on ${qualifiedName(target)} ${quote(name)}: ${why}`;
  return new ApiError(409, 'Conflict', message, about(target.group, target.resource, name));
}

/** Thousands of causes may each repeat a long enum. */
const MAX_CAUSES_CHARACTERS = 2 * 1024 * 1024;

export function invalid({ group, kind }: GroupKind, name: string, problems: readonly Problem[]): ApiError {
  const causes = [];
  let room = MAX_CAUSES_CHARACTERS;
  for (const problem of problems) {
    const cause = { reason: problem.reason, message: describeProblem(problem), field: problem.field };
    causes.push(cause);
    room -= cause.message.length + cause.field.length;
    if (room < 0) break;
  }
  const listed = describeProblems(problems.slice(0, causes.length));
  const message = `${group ? `${kind}.${group}` : kind} ${quote(name)} is invalid: ${listed}`;
  return new ApiError(422, 'Invalid', message, { ...about(group, kind, name), causes });
}

export function tooManyRequests(message: string, retryAfterSeconds: number): ApiError {
  return new ApiError(429, 'TooManyRequests', message, retryAfterSeconds ? { retryAfterSeconds } : {});
}

export function timedOut(why: string, details: StatusDetails = {}): ApiError {
  return new ApiError(504, 'Timeout', `Timeout: ${why}`, details);
}
