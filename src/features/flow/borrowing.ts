// How the server's seats are divided among priority levels.
import type { PriorityLevelConfigurationSpec } from '../../model/schema/types/flowcontrol-v1.ts';
import type { Allowance, Level } from './level.ts';

const sum = (numbers: readonly number[]): number => numbers.reduce((total, next) => total + next, 0);

export const sharesOf = ({ limited, exempt }: PriorityLevelConfigurationSpec): number =>
  (limited ?? exempt)?.nominalConcurrencyShares ?? 0;

export function allowanceOf(spec: PriorityLevelConfigurationSpec, allShares: number, allSeats: number): Allowance {
  const { limited, exempt } = spec;
  const nominal = Math.ceil((allSeats * sharesOf(spec)) / allShares);
  const percent = (percentage: number): number => Math.round((nominal * percentage) / 100);
  return {
    nominal,
    lower: nominal - percent((limited ?? exempt)?.lendablePercent ?? 0),
    upper: nominal + (limited?.borrowingLimitPercent === undefined ? allSeats : percent(limited.borrowingLimitPercent)),
    isExempt: !limited,
    queuing: limited?.limitResponse.queuing,
  };
}

/** Lends seats that their own level has not used lately to the levels that want more, in proportion to what each lacks. */
export function rebalance(levels: readonly Level[]): void {
  const needs = levels.map((level) => {
    const { nominal, lower, upper, isExempt } = level.allowance;
    const demand = level.takePeakDemand();
    const spare = Math.max(0, nominal - Math.max(lower, demand));
    return { level, nominal, spare, lack: isExempt ? 0 : Math.max(0, Math.min(upper, demand) - nominal) };
  });
  const allSpare = sum(needs.map(({ spare }) => spare));
  const allLack = sum(needs.map(({ lack }) => lack));
  const lent = Math.min(allSpare, allLack);
  for (const { level, nominal, spare, lack } of needs) {
    level.setLimit(lent === 0 ? nominal : nominal + Math.floor((lent * lack) / allLack) - Math.ceil((lent * spare) / allSpare));
  }
}
