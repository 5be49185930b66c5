import type { Kind } from '../../../rest/kind.ts';
import { customResourceDefinition } from './custom-resource-definition.ts';

export const apiextensionsKinds: Kind[] = [customResourceDefinition];
