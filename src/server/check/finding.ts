// What a check has to say, before and after it is given its place in a file.
import type { Path } from '../../model/codec/decode-error.ts';
import type { Place } from '../../model/codec/places.ts';

/** `skipped` is for what could not be checked. Only an error fails the check. */
export type Severity = 'error' | 'warning' | 'skipped';

/** Something about one object. */
export interface Remark {
  readonly severity: Severity;
  readonly message: string;
  /** As the server spells it, which is not always as the file does. */
  readonly field?: string | undefined;
  /** The same field in the file, when that is known already. */
  readonly path?: Path | undefined;
}

export interface ObjectName {
  readonly apiVersion: string;
  readonly kind: string;
  readonly namespace?: string | undefined;
  readonly name?: string | undefined;
}

export interface Finding extends Place {
  readonly severity: Severity;
  readonly file: string;
  /** The template that Helm says the document came from. */
  readonly source?: string | undefined;
  readonly object?: ObjectName | undefined;
  readonly field?: string | undefined;
  readonly message: string;
}

export interface Report {
  /** Such as `1.36`, the oldest first. */
  readonly releases: readonly string[];
  readonly files: number;
  readonly objects: number;
  /** In the order of the files and their lines, each with the releases in which it holds. */
  readonly findings: readonly (Finding & { readonly releases: readonly string[] })[];
}

export const error = (message: string, field?: string): Remark => ({ severity: 'error', message, field });
export const warning = (message: string, field?: string): Remark => ({ severity: 'warning', message, field });
export const skipped = (message: string, field?: string): Remark => ({ severity: 'skipped', message, field });

export const counted = (count: number, noun: string): string => `${count} ${noun}${count === 1 ? '' : 's'}`;
