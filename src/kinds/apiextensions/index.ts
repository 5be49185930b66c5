import type { Kind } from '../kind.ts';
import { customResourceDefinition } from './custom-resource-definition.ts';

export const apiextensionsKinds: Kind[] = [customResourceDefinition];
