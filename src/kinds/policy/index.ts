import type { Kind } from '../../rest/kind.ts';
import { podDisruptionBudget } from './pod-disruption-budget.ts';

export const policyKinds: Kind[] = [podDisruptionBudget];
