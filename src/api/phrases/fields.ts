// What programs look for in the causes of a 422 about a built-in kind.

/** Tilt (tilt-dev/tilt) deletes the object and creates it again. */
export const IMMUTABLE = 'field is immutable';
