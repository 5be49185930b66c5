import type { Kind } from '../../../rest/kind.ts';
import { clusterRoleBinding, roleBinding } from './bindings.ts';
import { clusterRole, role } from './roles.ts';

export const rbacKinds: Kind[] = [clusterRoleBinding, clusterRole, roleBinding, role];
