// A release of Kubernetes is known here by its minor number: 28 is 1.28.

export const NEWEST_RELEASE = 34;

/** The releases that have something, both ends included. A missing end is open. */
export interface Span {
  readonly since?: number;
  readonly until?: number;
}

export const isInRelease = ({ since = 0, until = Number.POSITIVE_INFINITY }: Span, release: number): boolean =>
  release >= since && release <= until;
