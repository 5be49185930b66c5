import type { Kind } from '../../../rest/kind.ts';
import { flowSchema } from './flow-schema.ts';
import { priorityLevel } from './priority-level.ts';

export const flowcontrolKinds: Kind[] = [flowSchema, priorityLevel];
