// A release of Kubernetes is known here by its minor number: 28 is 1.28.

export const OLDEST_RELEASE = 28;
export const NEWEST_RELEASE = 34;
export const RELEASES = Array.from({ length: NEWEST_RELEASE - OLDEST_RELEASE + 1 }, (_, index) => OLDEST_RELEASE + index);

/** The releases that have something, both ends included. A missing end is open. */
export interface History {
  readonly since?: number;
  readonly until?: number;
}

export const since = (release: number): History => ({ since: release });
export const ALWAYS: History = {};
export const NEVER: History = since(Number.POSITIVE_INFINITY);

export const isInRelease = ({ since = 0, until = Number.POSITIVE_INFINITY }: History, release: number): boolean =>
  release >= since && release <= until;
