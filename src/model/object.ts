import type { ObjectMeta } from './schema/types/meta-v1.ts';

/** Any object of the API, in the shape that its JSON has. */
export interface ApiObject {
  apiVersion?: string;
  kind?: string;
  metadata: ObjectMeta;
}

export interface TypeName {
  readonly apiVersion: string;
  readonly kind: string;
}

export type MaybePromise<T> = T | Promise<T>;

export function splitApiVersion(apiVersion: string): { group: string; version: string } {
  const slash = apiVersion.indexOf('/');
  return { group: slash < 0 ? '' : apiVersion.slice(0, slash), version: apiVersion.slice(slash + 1) };
}

export const joinApiVersion = (group: string, version: string): string => (group ? `${group}/${version}` : version);
