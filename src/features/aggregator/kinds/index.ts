import { keepMetadata } from '../../../kinds/keep-metadata.ts';
import type {
  APIService,
  APIServiceCondition,
  APIServiceSpec,
  ServiceReference,
} from '../../../model/schema/types/apiregistration-v1.ts';
import type { Field } from '../../../model/validation/field.ts';
import { dns1035Label, dnsSubdomain, isPathSegment } from '../../../model/validation/names.ts';
import { between, each, fields, oneOf, orZero, required, unlessBlank } from '../../../model/validation/rules.ts';
import { ageColumn, column, nameColumn } from '../../../rest/columns.ts';
import { defineKind } from '../../../rest/kind.ts';
import { availableCondition, LOCAL, setAvailability } from './availability.ts';

function checkTrust(spec: Field<APIServiceSpec>): void {
  const { service, caBundle, insecureSkipTLSVerify } = spec.value;
  if (!service && caBundle) spec.child('caBundle', '<bundle>').invalid('only an APIService with a service can have one');
  if (!insecureSkipTLSVerify) return;
  if (!service) spec.at('insecureSkipTLSVerify').invalid('only an APIService with a service can set it');
  else if (caBundle) spec.at('insecureSkipTLSVerify').invalid('give a caBundle or skip verification, not both');
}

const specRules = fields<APIServiceSpec>(
  {
    group: unlessBlank(dnsSubdomain),
    version: orZero('', dns1035Label),
    groupPriorityMinimum: between(1, 20_000),
    versionPriority: between(1, 1000),
    service: fields<ServiceReference>({ namespace: required(), name: required(), port: between(1, 65_535) }),
  },
  (spec) => {
    if (!spec.value.group && spec.value.version !== 'v1') spec.at('group').required('only the version v1 can have no group');
  },
  checkTrust,
);

function validate(object: Field<APIService>): void {
  const { group = '', version = '' } = object.value.spec;
  for (const member of ['generateName', 'name'] as const) {
    const name = object.at('metadata').at(member);
    if (name.value && isPathSegment(name.value) && name.value !== `${version}.${group}`)
      name.invalid(`must be the version, a dot and the group: "${version}.${group}"`);
  }
  object.at('spec').check(specRules);
}

function availableCell(service: APIService): string {
  const { status = 'Unknown', reason } = availableCondition(service) ?? {};
  return status !== 'True' && reason ? `${status} (${reason})` : status;
}

const apiService = defineKind<APIService>({
  apiVersion: 'apiregistration.k8s.io/v1',
  kind: 'APIService',
  resource: 'apiservices',
  categories: ['api-extensions'],
  isNamespaced: false,
  // The real server writes v1beta1, and reads v1 as well.
  versions: [{ version: 'v1', served: {}, stored: {} }, { version: 'v1beta1' }],
  needsResourceVersion: true,
  storage: { prefix: 'apiregistration.k8s.io/apiservices' },
  defaults({ spec }) {
    if (spec.service) spec.service.port ??= 443;
  },
  prepare(object, { old, core }) {
    if (!old && !object.spec.service) setAvailability(object, LOCAL, core.clock.now());
  },
  validate,
  status: {
    hasNoTable: true,
    ignored: [['metadata'], ['spec']],
    prepare: keepMetadata,
    validate(object) {
      const conditions = object.at('status').at('conditions');
      conditions.check(each(fields<APIServiceCondition>({ status: oneOf('True', 'False', 'Unknown') })));
    },
  },
  columns: [
    nameColumn,
    column('Service', 'The Service that requests go to.', ({ spec: { service } }) =>
      service ? `${service.namespace}/${service.name}` : 'Local',
    ),
    column('Available', 'Whether it can take requests.', availableCell),
    ageColumn,
  ],
});

export const apiregistrationKinds = [apiService];
