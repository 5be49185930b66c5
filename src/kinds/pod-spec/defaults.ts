// What a pod spec gets for the fields that it leaves out, in a Pod and in a template alike.

import { setAnnotation } from '../../model/annotate.ts';
import type { Container, HTTPGetAction, PodSpec, PodTemplateSpec, Probe } from '../../model/schema/types/core-v1.ts';
import { defaultVolume } from '../volumes/defaults.ts';
import { allContainers } from './container-lists.ts';
import { followsLatest } from './image.ts';
import { roundRequirements, roundResources } from './resources.ts';

/** Init containers were once declared in these, which are now discarded. */
const RETIRED_ANNOTATION = /^pod\.(?:alpha|beta)\.kubernetes\.io\/init-container(?:s|-statuses)$/;

function defaultHttpGet(action: HTTPGetAction | undefined): void {
  if (!action) return;
  action.path ||= '/';
  action.scheme ||= 'HTTP';
}

function defaultProbe(probe: Probe | undefined): void {
  if (!probe) return;
  probe.timeoutSeconds ||= 1;
  probe.periodSeconds ||= 10;
  probe.successThreshold ||= 1;
  probe.failureThreshold ||= 3;
  defaultHttpGet(probe.httpGet);
  if (probe.grpc) probe.grpc.service ??= '';
}

function defaultContainer(container: Container): void {
  container.terminationMessagePath ||= '/dev/termination-log';
  container.terminationMessagePolicy ||= 'File';
  container.imagePullPolicy ||= followsLatest(container.image ?? '') ? 'Always' : 'IfNotPresent';
  for (const port of container.ports ?? []) port.protocol ||= 'TCP';
  for (const { valueFrom } of container.env ?? []) {
    if (valueFrom?.fieldRef) valueFrom.fieldRef.apiVersion ||= 'v1';
    if (valueFrom?.fileKeyRef) valueFrom.fileKeyRef.optional ??= false;
  }
  roundRequirements(container.resources);
  defaultProbe(container.livenessProbe);
  defaultProbe(container.readinessProbe);
  defaultProbe(container.startupProbe);
  defaultHttpGet(container.lifecycle?.postStart?.httpGet);
  defaultHttpGet(container.lifecycle?.preStop?.httpGet);
}

function defaultPodSpec(spec: PodSpec): void {
  spec.restartPolicy ||= 'Always';
  spec.terminationGracePeriodSeconds ??= 30;
  spec.dnsPolicy ||= 'ClusterFirst';
  spec.securityContext ??= {};
  spec.schedulerName ||= 'default-scheduler';
  // `serviceAccount` is the older name of the same field.
  if (spec.serviceAccountName) spec.serviceAccount = spec.serviceAccountName;
  else if (spec.serviceAccount) spec.serviceAccountName = spec.serviceAccount;
  allContainers(spec).forEach(defaultContainer);
  spec.volumes?.forEach(defaultVolume);
  roundResources(spec.overhead);
  roundRequirements(spec.resources);
}

export function defaultTemplate({ metadata, spec }: PodTemplateSpec): void {
  defaultPodSpec(spec);
  for (const key in metadata.annotations) if (RETIRED_ANNOTATION.test(key)) setAnnotation(metadata, key, undefined);
}
