import type { Kind } from '../../rest/kind.ts';
import { horizontalPodAutoscaler } from './horizontal-pod-autoscaler.ts';
import { horizontalPodAutoscalerV1 } from './horizontal-pod-autoscaler-v1.ts';

export const autoscalingKinds: Kind[] = [horizontalPodAutoscaler, horizontalPodAutoscalerV1];
