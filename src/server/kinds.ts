// Every built-in kind. A group's index lists its own.

import { authenticationKinds } from '../access/kinds/authentication/index.ts';
import { tokenRequest } from '../access/kinds/authentication/token-request.ts';
import { authorizationKinds } from '../access/kinds/authorization/index.ts';
import { certificatesKinds } from '../access/kinds/certificates/index.ts';
import { rbacKinds } from '../access/kinds/rbac/index.ts';
import { admissionregistrationKinds } from '../features/admission/kinds/index.ts';
import { apiregistrationKinds } from '../features/aggregator/kinds/index.ts';
import { apiextensionsKinds } from '../features/crd/kinds/index.ts';
import { flowcontrolKinds } from '../features/flow/kinds/index.ts';
import { appsKinds } from '../kinds/apps/index.ts';
import { autoscalingKinds } from '../kinds/autoscaling/index.ts';
import { batchKinds } from '../kinds/batch/index.ts';
import { coordinationKinds } from '../kinds/coordination/index.ts';
import { coreKinds } from '../kinds/core/index.ts';
import { serviceAccount } from '../kinds/core/service-account.ts';
import { discoveryKinds } from '../kinds/discovery/index.ts';
import { eventsKinds } from '../kinds/events/index.ts';
import { networkingKinds } from '../kinds/networking/index.ts';
import { nodeKinds } from '../kinds/node/index.ts';
import { policyKinds } from '../kinds/policy/index.ts';
import { resourceKinds } from '../kinds/resource/index.ts';
import { schedulingKinds } from '../kinds/scheduling/index.ts';
import { storageKinds } from '../kinds/storage/index.ts';
import { storagemigrationKinds } from '../kinds/storagemigration/index.ts';
import type { Kind } from '../rest/kind.ts';

/** A ServiceAccount is a plain kind, and its tokens belong to a later layer. */
const withTokens = (kind: Kind): Kind => (kind === serviceAccount ? { ...kind, subresources: { token: tokenRequest } } : kind);

export const builtinKinds: readonly Kind[] = [
  ...admissionregistrationKinds,
  ...apiextensionsKinds,
  ...apiregistrationKinds,
  ...appsKinds,
  ...authenticationKinds,
  ...authorizationKinds,
  ...autoscalingKinds,
  ...batchKinds,
  ...certificatesKinds,
  ...coordinationKinds,
  ...coreKinds.map(withTokens),
  ...discoveryKinds,
  ...eventsKinds,
  ...flowcontrolKinds,
  ...networkingKinds,
  ...nodeKinds,
  ...policyKinds,
  ...rbacKinds,
  ...resourceKinds,
  ...schedulingKinds,
  ...storageKinds,
  ...storagemigrationKinds,
];
