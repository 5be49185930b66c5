// Written by scripts/generate-schema. Do not edit.
import type { Json } from '../../../base/json.ts';
import type { Int64 } from '../schema.ts';
import type { NodeSelector } from './core-v1.ts';
import type { Condition, ListMeta, ObjectMeta, TypeMeta } from './meta-v1.ts';

export type AllocatedDeviceStatus = {
  driver: string;
  pool: string;
  device: string;
  shareID?: string;
  conditions?: Condition[] | null;
  data?: Json;
  networkData?: NetworkDeviceData;
};

export type AllocationResult = {
  devices: DeviceAllocationResult;
  nodeSelector?: NodeSelector;
  allocationTimestamp?: string;
};

export type CELDeviceSelector = {
  expression: string;
};

export type CapacityRequestPolicy = {
  default?: string | null;
  validValues?: string[];
  validRange?: CapacityRequestPolicyRange;
};

export type CapacityRequestPolicyRange = {
  min?: string;
  max?: string;
  step?: string;
};

export type CapacityRequirements = {
  requests?: { [key: string]: string };
};

export type Counter = {
  value: string;
};

export type CounterSet = {
  name: string;
  counters?: { [key: string]: Counter };
};

export type Device = {
  name: string;
  attributes?: { [key: string]: DeviceAttribute };
  capacity?: { [key: string]: DeviceCapacity };
  consumesCounters?: DeviceCounterConsumption[];
  nodeName?: string;
  nodeSelector?: NodeSelector;
  allNodes?: boolean;
  taints?: DeviceTaint[];
  bindsToNode?: boolean;
  bindingConditions?: string[];
  bindingFailureConditions?: string[];
  allowMultipleAllocations?: boolean;
  nodeAllocatableResourceMappings?: { [key: string]: NodeAllocatableResourceMapping };
  nodeAllocatableResources?: { [key: string]: NodeAllocatableResource };
};

export type DeviceAllocationConfiguration = DeviceConfiguration & {
  source: string;
  requests?: string[];
};

export type DeviceAllocationResult = {
  results?: DeviceRequestAllocationResult[];
  config?: DeviceAllocationConfiguration[];
};

export type DeviceAttribute = {
  int?: Int64;
  bool?: boolean;
  string?: string;
  version?: string;
  ints?: Int64[];
  bools?: boolean[];
  strings?: string[];
  versions?: string[];
};

export type DeviceCapacity = {
  value: string;
  requestPolicy?: CapacityRequestPolicy;
};

export type DeviceClaim = {
  requests?: DeviceRequest[] | null;
  constraints?: DeviceConstraint[];
  config?: DeviceClaimConfiguration[];
};

export type DeviceClaimConfiguration = DeviceConfiguration & {
  requests?: string[];
};

export type DeviceClass = TypeMeta & {
  metadata: ObjectMeta;
  spec: DeviceClassSpec;
};

export type DeviceClassConfiguration = DeviceConfiguration;

export type DeviceClassList = TypeMeta & {
  metadata: ListMeta;
  items?: DeviceClass[] | null;
};

export type DeviceClassSpec = {
  selectors?: DeviceSelector[];
  config?: DeviceClassConfiguration[];
  extendedResourceName?: string;
};

export type DeviceConfiguration = {
  opaque?: OpaqueDeviceConfiguration;
};

export type DeviceConstraint = {
  requests?: string[];
  matchAttribute?: string;
  distinctAttribute?: string;
};

export type DeviceCounterConsumption = {
  counterSet: string;
  counters?: { [key: string]: Counter };
};

export type DeviceRequest = {
  name: string;
  exactly?: ExactDeviceRequest;
  firstAvailable?: DeviceSubRequest[];
};

export type DeviceRequestAllocationResult = {
  request: string;
  driver: string;
  pool: string;
  device: string;
  adminAccess?: boolean;
  tolerations?: DeviceToleration[];
  bindingConditions?: string[];
  bindingFailureConditions?: string[];
  shareID?: string;
  consumedCapacity?: { [key: string]: string };
  skipNodeOperations?: string[];
};

export type DeviceSelector = {
  cel?: CELDeviceSelector;
};

export type DeviceSubRequest = {
  name: string;
  deviceClassName: string;
  selectors?: DeviceSelector[];
  allocationMode?: string;
  count?: Int64;
  tolerations?: DeviceToleration[];
  capacity?: CapacityRequirements;
};

export type DeviceTaint = {
  key: string;
  value?: string;
  effect: string;
  timeAdded?: string;
};

export type DeviceTaintRule = TypeMeta & {
  metadata: ObjectMeta;
  spec: DeviceTaintRuleSpec;
  status: DeviceTaintRuleStatus;
};

export type DeviceTaintRuleList = TypeMeta & {
  metadata: ListMeta;
  items?: DeviceTaintRule[] | null;
};

export type DeviceTaintRuleSpec = {
  deviceSelector?: DeviceTaintSelector;
  taint: DeviceTaint;
};

export type DeviceTaintRuleStatus = {
  conditions?: Condition[];
};

export type DeviceTaintSelector = {
  driver?: string;
  pool?: string;
  device?: string;
};

export type DeviceToleration = {
  key?: string;
  operator?: string;
  value?: string;
  effect?: string;
  tolerationSeconds?: Int64;
};

export type ExactDeviceRequest = {
  deviceClassName: string;
  selectors?: DeviceSelector[];
  allocationMode?: string;
  count?: Int64;
  adminAccess?: boolean;
  tolerations?: DeviceToleration[];
  capacity?: CapacityRequirements;
};

export type NetworkDeviceData = {
  interfaceName?: string;
  ips?: string[];
  hardwareAddress?: string;
};

export type NodeAllocatableMapping = {
  capacityKey?: string;
  capacityMultiplier?: string;
  deviceMultiplier?: string;
};

export type NodeAllocatableOverhead = {
  perPod?: string;
  perContainer?: string;
};

export type NodeAllocatableResource = {
  mapping?: NodeAllocatableMapping;
  overhead?: NodeAllocatableOverhead;
};

export type NodeAllocatableResourceMapping = {
  capacityKey?: string;
  allocationMultiplier?: string;
};

export type OpaqueDeviceConfiguration = {
  driver: string;
  parameters?: Json | null;
};

export type ResourceClaim = TypeMeta & {
  metadata: ObjectMeta;
  spec: ResourceClaimSpec;
  status: ResourceClaimStatus;
};

export type ResourceClaimConsumerReference = {
  apiGroup?: string;
  resource: string;
  name: string;
  uid: string;
};

export type ResourceClaimList = TypeMeta & {
  metadata: ListMeta;
  items?: ResourceClaim[] | null;
};

export type ResourceClaimSpec = {
  devices: DeviceClaim;
};

export type ResourceClaimStatus = {
  allocation?: AllocationResult;
  reservedFor?: ResourceClaimConsumerReference[];
  devices?: AllocatedDeviceStatus[];
};

export type ResourceClaimTemplate = TypeMeta & {
  metadata: ObjectMeta;
  spec: ResourceClaimTemplateSpec;
};

export type ResourceClaimTemplateList = TypeMeta & {
  metadata: ListMeta;
  items?: ResourceClaimTemplate[] | null;
};

export type ResourceClaimTemplateSpec = {
  metadata: ObjectMeta;
  spec: ResourceClaimSpec;
};

export type ResourcePool = {
  name: string;
  generation: Int64;
  resourceSliceCount: Int64;
};

export type ResourceSlice = TypeMeta & {
  metadata: ObjectMeta;
  spec: ResourceSliceSpec;
};

export type ResourceSliceList = TypeMeta & {
  metadata: ListMeta;
  items?: ResourceSlice[] | null;
};

export type ResourceSliceSpec = {
  driver: string;
  pool: ResourcePool;
  nodeName?: string;
  nodeSelector?: NodeSelector;
  allNodes?: boolean;
  devices?: Device[] | null;
  perDeviceNodeSelection?: boolean;
  sharedCounters?: CounterSet[];
  partitionTypeAttribute?: string;
  skipNodeOperations?: string[];
};
