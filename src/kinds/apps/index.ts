import type { Kind } from '../../rest/kind.ts';
import { controllerRevision } from './controller-revision.ts';
import { daemonSet } from './daemon-set.ts';
import { deployment } from './deployment.ts';
import { replicaSet } from './replica-set.ts';
import { statefulSet } from './stateful-set.ts';

export const appsKinds: Kind[] = [controllerRevision, daemonSet, deployment, replicaSet, statefulSet];
