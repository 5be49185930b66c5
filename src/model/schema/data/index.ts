// Written by scripts/generate-schema. Do not edit.
import type { PackageFacts } from '../facts.ts';
import admissionV1 from './admission-v1.json' with { type: 'json' };
import admissionregistrationV1 from './admissionregistration-v1.json' with { type: 'json' };
import apidiscoveryV2 from './apidiscovery-v2.json' with { type: 'json' };
import apiextensionsV1 from './apiextensions-v1.json' with { type: 'json' };
import apiextensionsV1beta1 from './apiextensions-v1beta1.json' with { type: 'json' };
import apiregistrationV1 from './apiregistration-v1.json' with { type: 'json' };
import appsV1 from './apps-v1.json' with { type: 'json' };
import authenticationV1 from './authentication-v1.json' with { type: 'json' };
import authorizationV1 from './authorization-v1.json' with { type: 'json' };
import autoscalingV1 from './autoscaling-v1.json' with { type: 'json' };
import autoscalingV2 from './autoscaling-v2.json' with { type: 'json' };
import batchV1 from './batch-v1.json' with { type: 'json' };
import certificatesV1 from './certificates-v1.json' with { type: 'json' };
import certificatesV1beta1 from './certificates-v1beta1.json' with { type: 'json' };
import coordinationV1 from './coordination-v1.json' with { type: 'json' };
import coordinationV1beta1 from './coordination-v1beta1.json' with { type: 'json' };
import coreV1 from './core-v1.json' with { type: 'json' };
import discoveryV1 from './discovery-v1.json' with { type: 'json' };
import discoveryV1beta1 from './discovery-v1beta1.json' with { type: 'json' };
import eventsV1 from './events-v1.json' with { type: 'json' };
import flowcontrolV1 from './flowcontrol-v1.json' with { type: 'json' };
import flowcontrolV1beta2 from './flowcontrol-v1beta2.json' with { type: 'json' };
import flowcontrolV1beta3 from './flowcontrol-v1beta3.json' with { type: 'json' };
import metaV1 from './meta-v1.json' with { type: 'json' };
import networkingV1 from './networking-v1.json' with { type: 'json' };
import nodeV1 from './node-v1.json' with { type: 'json' };
import pkgVersion from './pkg-version.json' with { type: 'json' };
import policyV1 from './policy-v1.json' with { type: 'json' };
import rbacV1 from './rbac-v1.json' with { type: 'json' };
import resourceV1 from './resource-v1.json' with { type: 'json' };
import resourceV1beta1 from './resource-v1beta1.json' with { type: 'json' };
import schedulingV1 from './scheduling-v1.json' with { type: 'json' };
import schedulingV1alpha3 from './scheduling-v1alpha3.json' with { type: 'json' };
import storageV1 from './storage-v1.json' with { type: 'json' };
import storagemigrationV1 from './storagemigration-v1.json' with { type: 'json' };

export const PACKAGES: Readonly<Record<string, PackageFacts>> = {
  'admission-v1': admissionV1,
  'admissionregistration-v1': admissionregistrationV1,
  'apidiscovery-v2': apidiscoveryV2,
  'apiextensions-v1': apiextensionsV1,
  'apiextensions-v1beta1': apiextensionsV1beta1,
  'apiregistration-v1': apiregistrationV1,
  'apps-v1': appsV1,
  'authentication-v1': authenticationV1,
  'authorization-v1': authorizationV1,
  'autoscaling-v1': autoscalingV1,
  'autoscaling-v2': autoscalingV2,
  'batch-v1': batchV1,
  'certificates-v1': certificatesV1,
  'certificates-v1beta1': certificatesV1beta1,
  'coordination-v1': coordinationV1,
  'coordination-v1beta1': coordinationV1beta1,
  'core-v1': coreV1,
  'discovery-v1': discoveryV1,
  'discovery-v1beta1': discoveryV1beta1,
  'events-v1': eventsV1,
  'flowcontrol-v1': flowcontrolV1,
  'flowcontrol-v1beta2': flowcontrolV1beta2,
  'flowcontrol-v1beta3': flowcontrolV1beta3,
  'meta-v1': metaV1,
  'networking-v1': networkingV1,
  'node-v1': nodeV1,
  'pkg-version': pkgVersion,
  'policy-v1': policyV1,
  'rbac-v1': rbacV1,
  'resource-v1': resourceV1,
  'resource-v1beta1': resourceV1beta1,
  'scheduling-v1': schedulingV1,
  'scheduling-v1alpha3': schedulingV1alpha3,
  'storage-v1': storageV1,
  'storagemigration-v1': storagemigrationV1,
};
