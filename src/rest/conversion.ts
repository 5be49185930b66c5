import type { ApiObject } from '../model/object.ts';

/** How an older version differs from the one that its kind declares. Neither direction changes its argument. */
export interface Conversion<Old extends ApiObject = ApiObject, Declared extends ApiObject = ApiObject> {
  toDeclared(object: Old): Declared;
  /** Absent for a version that is only read. */
  fromDeclared?(object: Declared): Old;
}
