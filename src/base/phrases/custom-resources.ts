// What programs look for in the errors of a custom resource's schema and rules, and in those of a definition.

/** The tests of openshift/api and istio/api assert each of these after the name of a field. */
export const IN_BODY = 'in body';
export const WRONG_TYPE = 'must be of type';
export const SHOULD_MATCH = 'should match';
export const tooShort = (limit: unknown): string => `should be at least ${limit} chars long`;
export const tooFew = (limit: unknown, noun: string): string => `should have at least ${limit} ${noun}`;
export const tooMany = (limit: unknown): string => `must have at most ${limit} ${limit === 1 ? 'item' : 'items'}`;
export const tooLong = (limit: unknown): string => `may not be more than ${limit} ${limit === 1 ? 'byte' : 'bytes'}`;
export const outOfBounds = (side: 'greater' | 'less', isExclusive: boolean | undefined, limit: unknown): string =>
  `should be ${side} than ${isExclusive ? '' : 'or equal to '}${limit}`;

/** The tests of openshift/api assert these. */
export const FITS_NONE_OF_ANY = 'must validate at least one schema (anyOf)';
export const RULES_NOT_CHECKED =
  'some validation rules were not checked because the object was invalid; correct the existing errors to complete validation';
export const EVALUATING_RULE = 'evaluating rule:';
export const NO_SUCH_KEY = 'no such key:';
export const INVALID_URI = 'invalid URI for request';

/** The tests of istio/api assert this for a duration that cannot be read. */
export const CONVERSION_ERROR = 'type conversion error from';

/** The e2e suite of Kubernetes asserts these. */
export const SYNTAX_ERROR = 'Syntax error';
export const CALL_COST_EXCEEDED = 'call cost exceeds limit';
/** In what `kubectl explain` says of a custom resource's `metadata`. */
export const OBJECT_METADATA = "Standard object's metadata.";
export const EXCEEDS_BUDGET = 'exceeds budget';

/** The integration tests of kubernetes/apiextensions-apiserver assert these of a schema that is not structural. */
export const NO_TYPE_AT_ROOT = 'must not be empty at the root';
export const NO_TYPE_OF_FIELD = 'must not be empty for specified object fields';
export const NO_TYPE_OF_ITEMS = 'must not be empty for specified array items';
export const NOT_AT_ROOT = 'must not be used at the root';
export const NOT_NESTED = 'must not be specified in a nested context';
export const DEFINED_IN = 'because it is defined in';
export const ONLY_NAMES = 'must not specify anything other than name and generateName, but metadata is implicitly specified';
export const INVALID_PATTERN = "must be a valid regular expression, but isn't:";
export const notStructural = (blank: string): string => `must be ${blank} to be structural`;
export const IF_INT_OR_STRING = 'if x-kubernetes-int-or-string is true';
export const IF_EMBEDDED = 'if x-kubernetes-embedded-resource is true';
export const ONE_SCHEMA = 'items must be a schema object and not an array';

/** Those tests also compare the description of a column that has none of its own. */
export const COLUMN_AT = 'Custom resource definition column (in JSONPath format):';

/** How the error of a webhook that answers with one of these statuses begins. Those tests assert the one for 422. */
export const WEBHOOK_STATUS_PHRASES: Readonly<Record<number, string>> = {
  400: 'the server rejected our request for an unknown reason',
  404: 'the server could not find the requested resource',
  422: 'the server rejected our request due to an error in our request',
  503: 'the server is currently unable to handle the request',
};

/** Those tests assert these of a conversion webhook's answer. */
export const wrongCount = (returned: number, sent: unknown): string => `returned ${returned} objects, expected ${sent}`;
export const mustKeep = (member: string): string => `must have the same ${member}`;
