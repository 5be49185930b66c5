// What may be recorded of a failure whose text could quote a secret. The client still gets the whole text.
import { ApiError } from './errors.ts';

export const WITHHELD = 'the explanation is not recorded, as it may quote the request';

/** The server's own texts for these name the object, and nothing in it. */
const ABOUT_NAMES = new Set(['AlreadyExists', 'Conflict', 'NotFound']);

/** A path up to its first key. A mistake in YAML can turn a value into a key. */
export const withoutKeys = (field: string): string => field.split('[', 1).join();

export function withheld(error: ApiError): ApiError {
  const { code, reason, message, details } = error;
  if (message.startsWith('admission webhook')) return new ApiError(code, reason, `${message.split(':', 1)}: ${WITHHELD}`);
  if (ABOUT_NAMES.has(reason)) return error;
  const causes = details?.causes?.map(({ reason, field }) => ({ reason, field: field && withoutKeys(field) }));
  return new ApiError(code, reason, WITHHELD, details && { ...details, causes });
}

/** Where an error was thrown, without what it says. */
export function framesOf(error: unknown): string {
  if (!(error instanceof Error)) return WITHHELD;
  return `${error.name}: ${WITHHELD}${error.stack?.slice(String(error).length) ?? ''}`;
}
