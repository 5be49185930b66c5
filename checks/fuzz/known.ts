// The differences that Pinnace keeps on purpose. Each has a row in docs/compatibility.md, which says why.

import type { Difference } from './compare.ts';
import type { Reply } from './server.ts';
import { PATCH_TYPES, type Step } from './step.ts';
import { textAt, valueAt } from './tree.ts';

const sends = ({ step }: Difference, text: string): boolean => JSON.stringify(step.body ?? '').includes(text);
const isOnlyAbout = ({ lines }: Difference, pattern: RegExp): boolean => lines.every((line) => pattern.test(line));
const says = ({ body }: Reply, pattern: RegExp): boolean => pattern.test(textAt(body, 'message') ?? '');

const KNOWN: Readonly<Record<string, (difference: Difference) => boolean>> = {
  'an integer that overflows its 32-bit field in an apply or a strategic merge patch': ({ step, product }) =>
    (step.type === PATCH_TYPES.apply || step.type === PATCH_TYPES.strategic) &&
    says(product, /cannot unmarshal number -?\d{10} .* int32/),

  'a write that field tracking cannot follow': (difference) =>
    difference.step.type !== PATCH_TYPES.apply && isOnlyAbout(difference, /metadata\.managedFields: reference nothing/),

  'a Binding with a malformed annotation': ({ step, reference, product }) =>
    /bindings?$/.test(step.path) &&
    !step.path.includes('rbac') &&
    reference.status === 201 &&
    says(product, /^Pod .* metadata\.annotations/),

  'a Service patched to ExternalName and back': (difference) =>
    difference.step.method === 'PATCH' &&
    isOnlyAbout(difference, /spec\.internalTrafficPolicy: reference "Local", product "Cluster"/),

  'a PUT that makes a Service ExternalName and gives it a new clusterIP': (difference) =>
    textAt(difference.reference.body, 'spec', 'type') === 'ExternalName' &&
    isOnlyAbout(difference, /spec\.clusterIPs: .*product nothing/),

  'a TokenReview of a token that begins with a space': ({ step, reference }) =>
    step.path.endsWith('/tokenreviews') && textAt(reference.body, 'status', 'user', 'username') === 'system:anonymous',

  'an Eviction with invalid options': ({ step, product }) =>
    step.path.endsWith('/eviction') && says(product, /^DeleteOptions.* is invalid/),

  'a dry run of a DELETE that takes off the last finalizer': ({ step, reference, product }) =>
    step.method === 'DELETE' &&
    JSON.stringify(step).includes('dryRun') &&
    reference.status === 200 &&
    product.status === 200 &&
    textAt(reference.body, 'kind') !== 'Status' &&
    !textAt(reference.body, 'metadata', 'name') &&
    !valueAt(reference.body, ['items']),

  'an apply to a list that repeats a key, in another version than its manager wrote': ({ reference }) =>
    reference.status === 500 && says(reference, /^\.\S+ duplicate entries for key/),

  'a PUT or an apply to the status of a Service that does not exist': ({ step, product }) =>
    (step.method === 'PUT' || step.type === PATCH_TYPES.apply) &&
    /\/services\/.*\/status$/.test(step.path) &&
    product.status === 404,

  'raw JSON whose keys come in another order': ({ step, reference, product }) =>
    /controllerrevisions|resourceclaim/.test(step.path) &&
    says(reference, /(data|Raw|parameters).*field is immutable/) &&
    !says(product, /field is immutable/),

  'an unchanged atomic list that holds a quantity': (difference) =>
    difference.step.type !== PATCH_TYPES.apply &&
    isOnlyAbout(difference, /managedFields/) &&
    /horizontalpodautoscalers|limitranges|resourceslices|statefulsets/.test(difference.step.path) &&
    (difference.lines.some((line) => /f:(metrics|currentMetrics|limits|devices|volumeClaimTemplates)\b/.test(line)) ||
      JSON.stringify(difference.reference.body).includes('{"f:spec":{"f:metrics":{}}}')),

  'a fraction of a second in a time of whole seconds': (difference) =>
    sends(difference, ':05.500000Z') &&
    (isOnlyAbout(difference, /managedFields|generation/) || says(difference.reference, /immutable/)),
};

/** The real server marks a pod as disrupted before it refuses the options of its eviction, so from there on the two differ. */
export const leavesThemApart = ({ path }: Step, { status }: Reply): boolean => path.endsWith('/eviction') && status === 422;

export const knownAs = (difference: Difference): string | undefined =>
  Object.keys(KNOWN).find((name) => KNOWN[name]?.(difference));
