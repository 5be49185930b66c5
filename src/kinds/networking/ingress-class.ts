import type { IngressClass, IngressClassParametersReference, IngressClassSpec } from '../../model/schema/types/networking-v1.ts';
import type { Rule } from '../../model/validation/field.ts';
import { dnsLabel, dnsSubdomain, domainPrefixedPath } from '../../model/validation/names.ts';
import { fields, immutable, maxBytes, oneOf, orZero } from '../../model/validation/rules.ts';
import { ageColumn, column, nameColumn } from '../../rest/columns.ts';
import { defineKind } from '../../rest/kind.ts';
import { typedReference } from './typed-reference.ts';

const namespaceSuitsScope: Rule<IngressClassParametersReference> = (parameters) => {
  const { scope } = parameters.value;
  const namespace = parameters.at('namespace');
  if (scope === 'Cluster' && namespace.value !== undefined) namespace.forbidden("is only for the scope 'Namespace'");
  if (scope === 'Namespace' && namespace.value === undefined) namespace.required("the scope 'Namespace' needs one");
  if (scope === 'Namespace') namespace.check(dnsLabel);
};

const spec = fields<IngressClassSpec>({
  controller: orZero('', maxBytes(250), domainPrefixedPath),
  parameters: fields<IngressClassParametersReference>(
    { scope: oneOf('Cluster', 'Namespace') },
    typedReference,
    namespaceSuitsScope,
  ),
});

const formatName = ({ metadata: { name, annotations } }: IngressClass): string =>
  `${name}${annotations?.['ingressclass.kubernetes.io/is-default-class'] === 'true' ? ' (default)' : ''}`;

function formatParameters({ spec: { parameters } }: IngressClass): string {
  if (!parameters) return '<none>';
  return `${parameters.kind}${parameters.apiGroup ? `.${parameters.apiGroup}` : ''}/${parameters.name}`;
}

export const ingressClass = defineKind<IngressClass>({
  apiVersion: 'networking.k8s.io/v1',
  kind: 'IngressClass',
  resource: 'ingressclasses',
  isNamespaced: false,
  name: dnsSubdomain,
  needsQualifiedFinalizers: true,

  defaults({ spec: { parameters } }) {
    if (parameters) parameters.scope ??= 'Cluster';
  },

  validate: fields<IngressClass>({ spec }),
  validateUpdate: (object, old) => immutable(object.at('spec'), old.spec, 'controller'),
  generation: (object) => object.spec,

  columns: [
    { ...nameColumn, unless: 'defaultsAndArchitectureInTables' },
    { ...nameColumn, needs: 'defaultsAndArchitectureInTables', cell: formatName },
    column('Controller', 'The controller that implements it.', (object) => object.spec.controller ?? ''),
    column('Parameters', "The object that holds the controller's settings.", formatParameters),
    ageColumn,
  ],
});
