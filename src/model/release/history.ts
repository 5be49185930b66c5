// A release of Kubernetes is known here by its minor number: 28 is 1.28.

export const OLDEST_RELEASE = 28;
export const NEWEST_RELEASE = 37;
/** What a new store takes. */
export const DEFAULT_RELEASE = 36;
export const RELEASES = Array.from({ length: NEWEST_RELEASE - OLDEST_RELEASE + 1 }, (_, index) => OLDEST_RELEASE + index);

/** The releases that have something, both ends included. A missing end is open. */
export interface History {
  readonly since?: number;
  readonly until?: number;
}

export const since = (release: number): History => ({ since: release });

export const isInRelease = ({ since = 0, until = Number.POSITIVE_INFINITY }: History, release: number): boolean =>
  release >= since && release <= until;

/** What a gate is in one release. `stage` is as the metric `kubernetes_feature_enabled` spells it. */
export interface GateState {
  readonly stage: 'ALPHA' | 'BETA' | '' | 'DEPRECATED' | undefined;
  readonly isOn: boolean;
  readonly isLocked?: boolean;
}

const STAGES = {
  alpha: { stage: 'ALPHA', isOn: false },
  betaOff: { stage: 'BETA', isOn: false },
  beta: { stage: 'BETA', isOn: true },
  gaUnlocked: { stage: '', isOn: true },
  ga: { stage: '', isOn: true, isLocked: true },
  deprecatedOn: { stage: 'DEPRECATED', isOn: true },
  deprecatedOff: { stage: 'DEPRECATED', isOn: false },
  lockedOff: { stage: 'DEPRECATED', isOn: false, isLocked: true },
} satisfies Record<string, GateState>;

/** By stage: the release in which a gate entered it. 28 also stands for any earlier one. */
export type GateHistory = { readonly [Stage in keyof typeof STAGES | 'removed']?: number | readonly number[] };

/** A release that does not know the gate gives no `stage`. Before its first the feature is off, and once removed it stays as it was. */
export function stateIn({ removed = Number.POSITIVE_INFINITY, ...stages }: GateHistory, release: number): GateState {
  let state: GateState = { stage: undefined, isOn: false };
  let latest = 0;
  for (const [stage, when] of Object.entries(stages)) {
    const entered = typeof when === 'number' ? when : (when.findLast((each) => each <= release) ?? 0);
    if (entered <= latest || entered > release) continue;
    latest = entered;
    state = STAGES[stage as keyof typeof STAGES];
  }
  return release >= Number(removed) ? { stage: undefined, isOn: state.isOn } : state;
}
