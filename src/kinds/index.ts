// Every built-in kind. A group's index lists its own.
import { apiextensionsKinds } from './apiextensions/index.ts';
import { appsKinds } from './apps/index.ts';
import { authenticationKinds } from './authentication/index.ts';
import { authorizationKinds } from './authorization/index.ts';
import { autoscalingKinds } from './autoscaling/index.ts';
import { batchKinds } from './batch/index.ts';
import { flowcontrolKinds } from './flowcontrol/index.ts';
import type { Kind } from './kind.ts';
import { policyKinds } from './policy/index.ts';
import { rbacKinds } from './rbac/index.ts';

export const builtinKinds: readonly Kind[] = [
  ...apiextensionsKinds,
  ...appsKinds,
  ...authenticationKinds,
  ...authorizationKinds,
  ...autoscalingKinds,
  ...batchKinds,
  ...flowcontrolKinds,
  ...policyKinds,
  ...rbacKinds,
];
