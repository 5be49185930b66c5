// The options that requests carry in their query, read and checked as the real server does.

import { badRequest, invalid, unclassified } from '../base/errors.ts';
import { EXACT_ZERO, MATCH_WITH_CONTINUE, MATCH_WITHOUT_VERSION } from '../base/phrases/verbs.ts';
import type { Problem } from '../base/problems.ts';
import { isSet } from '../http/request-info.ts';
import type { Features } from '../model/release/features.ts';
import type { DeleteOptions } from '../model/schema/types/meta-v1.ts';
import { Field } from '../model/validation/field.ts';
import { maxBytes, oneOf, satisfies, unlessBlank } from '../model/validation/rules.ts';

const MAX_MANAGER_BYTES = 128;
const REVISION = /^\d{1,19}$/;
const UNPRINTABLE = /[^\p{L}\p{M}\p{N}\p{P}\p{S} ]/gu;

export interface WriteOptions {
  readonly dryRun?: string[];
  readonly fieldManager?: string;
  readonly fieldValidation?: string;
  readonly force?: boolean;
}

export interface ListOptions {
  readonly resourceVersion: string;
  readonly resourceVersionMatch: string;
  /** 0 or less for none. */
  readonly limit: number;
  readonly continue: string;
  readonly timeoutSeconds: number;
  readonly allowWatchBookmarks: boolean;
  readonly sendInitialEvents: boolean | undefined;
}

function refuseIfInvalid<T>(kind: string, options: T, features: Features, check: (options: Field<T>) => void): T {
  const problems: Problem[] = [];
  check(new Field(options, { object: options, old: undefined, features, problems }));
  if (problems.length > 0) throw invalid({ group: 'meta.k8s.io', kind }, '', problems);
  return options;
}

export function integerOf(query: URLSearchParams, name: string): number | undefined {
  const text = query.get(name);
  if (text === null) return undefined;
  const value = /^[+-]?0*\d{1,19}$/.test(text) ? BigInt(text) : undefined;
  // The largest 64-bit integer is a common way to say "no limit".
  if (value !== undefined && BigInt.asIntN(64, value) === value) return Math.min(Number(value), Number.MAX_SAFE_INTEGER);
  throw badRequest(`${name} must be a whole number, not ${JSON.stringify(text)}`);
}

const booleanOf = (query: URLSearchParams, name: string): boolean | undefined =>
  query.has(name) ? isSet(query, name) : undefined;
const dryRunOf = (query: URLSearchParams): string[] | undefined => (query.has('dryRun') ? query.getAll('dryRun') : undefined);

function checkDryRun(dryRun: Field<string[] | undefined>): void {
  if (dryRun.value?.some((stage) => stage !== 'All')) dryRun.notSupported(['All']);
}

/** A resourceVersion as a revision, where 0 stands for none. */
export function parseRevision(resourceVersion: string | undefined | null): number {
  if (!resourceVersion) return 0;
  if (REVISION.test(resourceVersion)) return Number(resourceVersion);
  throw unclassified(`resourceVersion: Invalid value: ${JSON.stringify(resourceVersion)}: must be one that the server gave out`);
}

/** The manager of a write that names none: its User-Agent up to the first slash. */
export function managerOf(userAgent = ''): string {
  const [product = ''] = userAgent.split('/', 1);
  return product.replace(UNPRINTABLE, '').slice(0, MAX_MANAGER_BYTES);
}

export function writeOptionsOf(query: URLSearchParams, kind: string, features: Features, isApply = false): WriteOptions {
  if (query.size === 0 && !isApply) return {};
  const options = {
    dryRun: dryRunOf(query),
    fieldManager: query.get('fieldManager') || undefined,
    fieldValidation: query.get('fieldValidation') || undefined,
    force: kind === 'PatchOptions' ? booleanOf(query, 'force') : undefined,
  };
  return refuseIfInvalid(kind, options, features, (field) => {
    if (isApply && !options.fieldManager) field.at('fieldManager').required('is required for apply patch');
    if (!isApply && options.force !== undefined) field.at('force').forbidden('may not be specified for non-apply patch');
    const isPrintable = (name: string): boolean => name.search(UNPRINTABLE) < 0;
    field.at('fieldManager').check(maxBytes(MAX_MANAGER_BYTES), satisfies(isPrintable, 'use printable characters only'));
    checkDryRun(field.at('dryRun'));
    field.at('fieldValidation').check(oneOf('Ignore', 'Strict', 'Warn'));
  });
}

export function deleteOptionsOf(query: URLSearchParams): DeleteOptions {
  const uid = query.get('uid') ?? undefined;
  const resourceVersion = query.get('resourceVersion') ?? undefined;
  return {
    gracePeriodSeconds: integerOf(query, 'gracePeriodSeconds'),
    preconditions: (uid ?? resourceVersion) === undefined ? undefined : { uid, resourceVersion },
    orphanDependents: booleanOf(query, 'orphanDependents'),
    propagationPolicy: query.get('propagationPolicy') ?? undefined,
    dryRun: dryRunOf(query),
    ignoreStoreReadErrorWithClusterBreakingPotential: booleanOf(query, 'ignoreStoreReadErrorWithClusterBreakingPotential'),
  };
}

export function checkDeleteOptions(options: DeleteOptions, features: Features): DeleteOptions {
  return refuseIfInvalid('DeleteOptions', options, features, (field) => {
    const policy = field.at('propagationPolicy');
    if (policy.value !== undefined && options.orphanDependents !== undefined)
      policy.invalid('set this or orphanDependents, not both');
    policy.check(oneOf('Foreground', 'Background', 'Orphan'));
    const isUnsafe = field.at('ignoreStoreReadErrorWithClusterBreakingPotential');
    if (isUnsafe.value && features.has('AllowUnsafeMalformedObjectDeletion'))
      isUnsafe.invalid('is not supported: remove an unreadable object with "etcdctl del" or "pinnace salvage --without"');
    checkDryRun(field.at('dryRun'));
  });
}

function checkListOptions(field: Field<ListOptions>, isWatch: boolean): void {
  const { resourceVersion, sendInitialEvents } = field.value;
  const match = field.at('resourceVersionMatch');
  if (match.value && field.value.continue) match.forbidden(MATCH_WITH_CONTINUE);
  if (isWatch) {
    if (sendInitialEvents !== undefined && !field.scope.features.has('WatchList'))
      field.at('sendInitialEvents').forbidden('is not in this release: list, and then watch');
    if (sendInitialEvents !== undefined && match.value !== 'NotOlderThan')
      match.forbidden('must be NotOlderThan with sendInitialEvents');
    const sendsState = !match.value && sendInitialEvents === undefined && (resourceVersion === '' || resourceVersion === '0');
    if (field.value.continue && sendsState && field.scope.features.has('WatchList'))
      match.forbidden('is NotOlderThan in a watch that starts with the present state, so continue may not be used');
    if (match.value && sendInitialEvents === undefined) match.forbidden('a watch takes it only with sendInitialEvents');
    match.check(unlessBlank(oneOf('NotOlderThan')));
    return;
  }
  if (match.value && !resourceVersion) match.forbidden(MATCH_WITHOUT_VERSION);
  if (match.value === 'Exact' && resourceVersion === '0') match.forbidden(EXACT_ZERO);
  match.check(unlessBlank(oneOf('Exact', 'NotOlderThan')));
  if (sendInitialEvents !== undefined) field.at('sendInitialEvents').forbidden('is for watches only');
}

export function listOptionsOf(query: URLSearchParams, isWatch: boolean, features: Features): ListOptions {
  const options = {
    resourceVersion: query.get('resourceVersion') ?? '',
    resourceVersionMatch: query.get('resourceVersionMatch') ?? '',
    limit: integerOf(query, 'limit') ?? 0,
    continue: query.get('continue') ?? '',
    timeoutSeconds: integerOf(query, 'timeoutSeconds') ?? 0,
    allowWatchBookmarks: isSet(query, 'allowWatchBookmarks'),
    sendInitialEvents: booleanOf(query, 'sendInitialEvents'),
  };
  refuseIfInvalid('ListOptions', options, features, (field) => checkListOptions(field, isWatch));
  // A get or a watch answers 500 to the same mistake.
  if (!isWatch && options.resourceVersion && !REVISION.test(options.resourceVersion))
    throw badRequest(`invalid resource version: ${JSON.stringify(options.resourceVersion)} is not one that the server gave out`);
  return options;
}
