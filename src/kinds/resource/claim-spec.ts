// What a ResourceClaim, or a template for one, asks for.

import type { Namespace } from '../../model/schema/types/core-v1.ts';
import type {
  DeviceClaim,
  DeviceClaimConfiguration,
  DeviceConstraint,
  DeviceRequest,
  DeviceSubRequest,
  DeviceToleration,
  ExactDeviceRequest,
  ResourceClaimSpec,
} from '../../model/schema/types/resource-v1.ts';
import type { Field, Rule } from '../../model/validation/field.ts';
import { distinctBy } from '../../model/validation/lists.ts';
import { dnsLabel, dnsSubdomain, labelValue, qualifiedName } from '../../model/validation/names.ts';
import { all, atLeast, each, fields, oneOf, required, satisfies, unique } from '../../model/validation/rules.ts';
import type { Operation } from '../../rest/kind.ts';
import { attributeName, configuration, taintEffect, upTo } from './common.ts';
import { checkSelectors } from './selectors.ts';

type Demand = ExactDeviceRequest | DeviceSubRequest;

const ADMIN_LABEL = 'resource.kubernetes.io/admin-access';
const MAX_REQUESTS = 32;
const MAX_ALTERNATIVES = 8;
const ONE_FORM = 'needs exactly one of `exactly` and `firstAvailable`';

function demandsOf({ devices }: ResourceClaimSpec): Demand[] {
  return (
    devices.requests?.flatMap(({ exactly, firstAvailable = [] }) => (exactly ? [exactly, ...firstAvailable] : firstAvailable)) ??
    []
  );
}

export function defaultTolerations({ tolerations = [] }: { tolerations?: DeviceToleration[] }): void {
  for (const item of tolerations) item.operator ||= 'Equal';
}

export function defaultClaimSpec(spec: ResourceClaimSpec): void {
  for (const demand of demandsOf(spec)) {
    demand.allocationMode ||= 'ExactCount';
    if (demand.allocationMode === 'ExactCount') demand.count ||= 1;
    defaultTolerations(demand);
  }
}

const toleration = fields<DeviceToleration>(
  { key: qualifiedName, operator: oneOf('Equal', 'Exists'), effect: taintEffect },
  (field) => {
    const value = field.at('value');
    if (field.value.operator === 'Equal') value.check(labelValue);
    if (field.value.operator === 'Exists' && value.value) value.invalid("must be empty when `operator` is 'Exists'");
  },
);

const demand: Rule<Demand> = fields<Demand>(
  {
    deviceClassName: required(dnsSubdomain),
    allocationMode: oneOf('All', 'ExactCount'),
    tolerations: each(toleration),
  },
  (field) => {
    const count = field.at('count');
    if (field.value.allocationMode === 'ExactCount') count.check(atLeast(1));
    if (field.value.allocationMode === 'All' && count.value) count.invalid("may not be given when allocationMode is 'All'");
  },
);

const alternatives = upTo<DeviceSubRequest>(
  MAX_ALTERNATIVES,
  each(fields<DeviceSubRequest>({ name: dnsLabel }, demand)),
  distinctBy('name'),
);

const request = fields<DeviceRequest>({ name: dnsLabel, exactly: demand, firstAvailable: alternatives }, (field) => {
  const { exactly, firstAvailable } = field.value;
  if (exactly && firstAvailable) field.invalid(ONE_FORM);
  if (!exactly && !firstAvailable) field.required(ONE_FORM);
});

/** The rule for naming one of these requests, as `request` or `request/alternative`. */
export function requestReference({ requests }: DeviceClaim): Rule<string> {
  // Of two requests with one name, the last counts.
  const distinct = new Map(requests?.map((request) => [request.name, request]));
  const names = new Set(
    [...distinct.values()].flatMap(({ name, firstAvailable = [] }) => [
      name,
      ...firstAvailable.map((alternative) => `${name}/${alternative.name}`),
    ]),
  );
  return (reference) => {
    for (const part of reference.value.split('/', 2)) dnsLabel(reference.with(part));
    if (!names.has(reference.value))
      reference.invalid("must name a request of the claim, or an alternative as 'request/alternative'");
  };
}

export const requestReferences = (reference: Rule<string>): Rule<readonly string[]> =>
  upTo<string>(MAX_REQUESTS, each(reference), unique);

const qualifiedAttribute: Rule<string> = all(
  attributeName,
  satisfies((name) => name === '' || name.includes('/'), "must include a domain, as in 'example.com/name'"),
);

const namesAttribute: Rule<DeviceConstraint> = (constraint) => {
  const name = (['matchAttribute', 'distinctAttribute'] as const).find((member) => constraint.value[member] !== undefined);
  if (name) constraint.at(name).check(qualifiedAttribute);
  else (constraint.scope.features.has('DRAConsumableCapacity') ? constraint : constraint.at('matchAttribute')).required();
};

export function checkClaimSpec(spec: Field<ResourceClaimSpec>, isStored: boolean): Promise<void> {
  const devices = spec.at('devices');
  const requests = requestReferences(requestReference(devices.value));
  devices.at('requests').check(upTo<DeviceRequest>(MAX_REQUESTS, each(request), distinctBy('name')));
  devices.at('constraints').check(upTo(32, each(fields<DeviceConstraint>({ requests }, namesAttribute))));
  devices.at('config').check(upTo(32, each(fields<DeviceClaimConfiguration>({ requests }, configuration))));

  const selectors = devices
    .at('requests')
    .items()
    .flatMap((item) =>
      [item.at('exactly'), ...item.at('firstAvailable').items()].map((demanded) =>
        demanded.child('selectors', demanded.value?.selectors),
      ),
    );
  return checkSelectors(selectors, isStored);
}

/** Administrative access to devices is only for namespaces that are labelled for it. `field` is where it is first asked for. */
export function checkAdminAccess(field: Field<unknown> | undefined, { core, namespace }: Operation): void {
  if (!field) return;
  const labels = core.objects.view<Namespace>('namespaces').get('', namespace)?.metadata.labels;
  if (labels?.[ADMIN_LABEL] !== 'true')
    field.child('adminAccess').forbidden(`admin access to devices needs the label \`${ADMIN_LABEL}: "true"\` on the namespace`);
}

export function firstAdminRequest(object: Field<unknown>, { devices }: ResourceClaimSpec): Field<unknown> | undefined {
  return object
    .absolute('spec.devices.requests', devices.requests)
    .items()
    .find(({ value }) => value.exactly?.adminAccess);
}
