// Written by scripts/generate-schema. Do not edit.
import type { ObjectReference } from './core-v1.ts';
import type { ObjectMeta, TypeMeta } from './meta-v1.ts';

export type Endpoint = {
  addresses?: string[] | null;
  conditions: EndpointConditions;
  hostname?: string;
  targetRef?: ObjectReference;
  topology?: { [key: string]: string };
  nodeName?: string;
  hints?: EndpointHints;
};

export type EndpointConditions = {
  ready?: boolean;
  serving?: boolean;
  terminating?: boolean;
};

export type EndpointHints = {
  forZones?: ForZone[];
  forNodes?: ForNode[];
};

export type EndpointPort = {
  name?: string;
  protocol?: string;
  port?: number;
  appProtocol?: string;
};

export type EndpointSlice = TypeMeta & {
  metadata: ObjectMeta;
  addressType: string;
  endpoints?: Endpoint[] | null;
  ports?: EndpointPort[] | null;
};

export type ForNode = {
  name: string;
};

export type ForZone = {
  name: string;
};
