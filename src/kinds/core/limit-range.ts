import { randomUUID } from 'node:crypto';
import { getMember } from '../../base/json.ts';
import { boundsOutOfOrder } from '../../base/phrases/fields.ts';
import { Quantity } from '../../model/codec/quantity.ts';
import type { LimitRange, LimitRangeItem, LimitRangeSpec } from '../../model/schema/types/core-v1.ts';
import type { Field, Rule } from '../../model/validation/field.ts';
import { distinctBy } from '../../model/validation/lists.ts';
import { dnsSubdomain, isQualifiedName, qualifiedName } from '../../model/validation/names.ts';
import { all, each, fields } from '../../model/validation/rules.ts';
import { defineKind } from '../../rest/kind.ts';
import { canOvercommit, compareAmounts, containerResourceName, resourceName, roundResources } from '../pod-spec/resources.ts';

const BOUNDS = ['min', 'max', 'default', 'defaultRequest', 'maxLimitRequestRatio'] as const;
type Bound = (typeof BOUNDS)[number];

/** In each row the first may not be above the second, and the third is blamed. */
const ORDER: readonly (readonly [Bound, Bound, Bound])[] = [
  ['min', 'max', 'min'],
  ['min', 'defaultRequest', 'defaultRequest'],
  ['defaultRequest', 'max', 'defaultRequest'],
  ['defaultRequest', 'default', 'defaultRequest'],
  ['min', 'default', 'default'],
  ['default', 'max', 'default'],
];

const spoken = (bound: Bound): string => (bound === 'defaultRequest' ? 'default request' : bound);

const type: Rule<string> = (field) => {
  if (!isQualifiedName(field.value)) qualifiedName(field);
  else if (!field.value.includes('/') && !['Pod', 'Container', 'PersistentVolumeClaim'].includes(field.value))
    field.invalid("must be Pod, Container, PersistentVolumeClaim, or a name with a domain such as 'example.com/thing'");
};

function checkResource(item: Field<LimitRangeItem>, name: string, bounds: readonly Bound[]): void {
  const amount = (bound: Bound): string | undefined => (bounds.includes(bound) ? getMember(item.value[bound], name) : undefined);
  const blame = (bound: Bound, why: string): void => item.at(bound).index(name, amount(bound)).invalid(why);
  for (const [lower, upper, blamed] of ORDER) {
    const [low, high] = [amount(lower), amount(upper)];
    if (low && high && compareAmounts(low, high) > 0)
      blame(
        blamed,
        boundsOutOfOrder(
          spoken(lower),
          low,
          lower === 'defaultRequest' && upper === 'default' ? 'default limit' : spoken(upper),
          high,
        ),
      );
  }
  const [min, max, limit, request, ratio] = BOUNDS.map(amount);
  const numberOf = (text: string): number => Quantity.parse(text).toNumber();
  if (ratio && compareAmounts(ratio, '1') < 0) blame('maxLimitRequestRatio', 'must be at least 1');
  if (ratio && min && max && numberOf(ratio) > numberOf(max) / numberOf(min))
    blame('maxLimitRequestRatio', `may not be more than max ${max} divided by min ${min}`);
  if (limit && request && !canOvercommit(name) && compareAmounts(limit, request) !== 0)
    blame('defaultRequest', `must equal the default limit of ${limit}, since ${name} cannot be overcommitted`);
}

const boundsSuitType: Rule<LimitRangeItem> = (item) => {
  const { type: target, min, max } = item.value;
  const nameRule = target === 'Pod' || target === 'Container' ? containerResourceName : resourceName;
  const bounds = BOUNDS.filter((bound) => target !== 'Pod' || !bound.startsWith('default'));
  const names = new Set<string>();
  for (const bound of BOUNDS) {
    if (!bounds.includes(bound)) {
      if (item.value[bound]) item.at(bound).forbidden("may not be given when `type` is 'Pod'");
      continue;
    }
    for (const name in item.value[bound]) {
      nameRule(item.at(bound).index(name, name));
      names.add(name);
    }
  }
  if (target === 'PersistentVolumeClaim' && !min?.storage && !max?.storage)
    item.child('limits').required('needs a min or a max for storage');
  for (const name of names) checkResource(item, name, bounds);
};

const limits = all<readonly LimitRangeItem[]>(each(fields<LimitRangeItem>({ type }, boundsSuitType)), distinctBy('type'));

function defaultItem(item: LimitRangeItem): void {
  if (item.type === 'Container') {
    if (item.max) item.default = { ...item.max, ...item.default };
    if (item.min || item.default) item.defaultRequest = { ...item.min, ...item.default, ...item.defaultRequest };
  }
  for (const bound of BOUNDS) roundResources(item[bound]);
}

export const limitRange = defineKind<LimitRange>({
  apiVersion: 'v1',
  kind: 'LimitRange',
  resource: 'limitranges',
  shortNames: ['limits'],
  isNamespaced: true,
  name: dnsSubdomain,
  needsQualifiedFinalizers: true,
  createsOnUpdate: true,

  defaults: ({ spec }) => spec.limits?.forEach(defaultItem),
  prepare({ metadata }) {
    metadata.name ||= randomUUID();
  },
  validate: fields<LimitRange>({ spec: fields<LimitRangeSpec>({ limits }) }),
});
