// The kinds of the core group that are pods, make pods, or give them storage.
import type { Kind } from '../../rest/kind.ts';
import { persistentVolume } from './persistent-volume.ts';
import { persistentVolumeClaim } from './persistent-volume-claim.ts';
import { pod } from './pod.ts';
import { binding } from './pod-binding.ts';
import { podTemplateKind } from './pod-template.ts';
import { replicationController } from './replication-controller.ts';

export const corePodKinds: Kind[] = [
  binding,
  persistentVolume,
  persistentVolumeClaim,
  pod,
  podTemplateKind,
  replicationController,
];
