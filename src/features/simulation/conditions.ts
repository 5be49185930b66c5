import { formatTime } from '../../model/codec/time.ts';

export interface Condition {
  type: string;
  status: string;
  reason?: string;
  message?: string;
  lastTransitionTime?: string | null;
}

export const statusText = (isTrue: unknown): string => (isTrue ? 'True' : 'False');

export const conditionOf = <C extends Condition>(conditions: readonly C[] | null | undefined, type: string): C | undefined =>
  conditions?.find((condition) => condition.type === type);

export const isTrue = (conditions: readonly Condition[] | null | undefined, type: string): boolean =>
  conditionOf(conditions, type)?.status === 'True';

/** A new list with this condition in it. Its time changes only with its status. */
export function withCondition<C extends Condition>(
  conditions: readonly C[] | null | undefined,
  next: NoInfer<C>,
  now: number,
): C[] {
  const old = conditionOf(conditions, next.type);
  const dated = { ...next, lastTransitionTime: old?.status === next.status ? old.lastTransitionTime : formatTime(now) };
  return old && conditions ? conditions.map((other) => (other === old ? dated : other)) : [...(conditions ?? []), dated];
}

export const timeOf = (text: string | null | undefined): number => (text ? Date.parse(text) : 0);

/** `25%` of `total`, or a plain number. */
export function amountIn(value: number | string | undefined, total: number, round: (share: number) => number): number {
  return typeof value === 'string' ? round((Number.parseInt(value, 10) * total) / 100) : (value ?? 0);
}
