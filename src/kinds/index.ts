// Every built-in kind. A group's index lists its own.
import { authenticationKinds } from './authentication/index.ts';
import { authorizationKinds } from './authorization/index.ts';
import { flowcontrolKinds } from './flowcontrol/index.ts';
import type { Kind } from './kind.ts';
import { rbacKinds } from './rbac/index.ts';

export const builtinKinds: readonly Kind[] = [...authenticationKinds, ...authorizationKinds, ...flowcontrolKinds, ...rbacKinds];
