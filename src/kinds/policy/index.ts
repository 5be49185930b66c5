import type { Kind } from '../kind.ts';
import { podDisruptionBudget } from './pod-disruption-budget.ts';

export const policyKinds: Kind[] = [podDisruptionBudget];
