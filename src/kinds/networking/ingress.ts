import { NOT_ABSOLUTE } from '../../base/phrases/fields.ts';
import type {
  HTTPIngressPath,
  HTTPIngressRuleValue,
  Ingress,
  IngressBackend,
  IngressLoadBalancerIngress,
  IngressRule,
  IngressSpec,
  IngressTLS,
} from '../../model/schema/types/networking-v1.ts';
import type { Field, Rule } from '../../model/validation/field.ts';
import { ipAddress, notAnIp, portNumber } from '../../model/validation/ip.ts';
import { dnsSubdomain, portName, wildcardSubdomain } from '../../model/validation/names.ts';
import { all, each, fields, isBlank, required, satisfies } from '../../model/validation/rules.ts';
import { ageColumn, column, nameColumn } from '../../rest/columns.ts';
import { defineKind } from '../../rest/kind.ts';
import { formatBalancerAddresses } from '../core/service/columns.ts';
import { serviceName } from '../core/service/name.ts';
import { balancerWarnings } from '../core/service/warnings.ts';
import { typedReference } from './typed-reference.ts';

const CLASS_ANNOTATION = 'kubernetes.io/ingress.class';
const PATH_TYPES = ['Exact', 'ImplementationSpecific', 'Prefix'];
const SHOWN_HOSTS = 3;

const backend: Rule<IngressBackend> = (field) => {
  const { service, resource } = field.value;
  if (Boolean(service) === Boolean(resource)) return field.invalid('must have either a service or a resource');
  field.at('resource').check(typedReference);
  if (!service) return;
  const port = field.at('service').at('port');
  field.at('service').at('name').check(required(serviceName));
  if (service.port.name && service.port.number) field.invalid("the service's port may have a name or a number, but not both");
  else if (service.port.name) port.at('name').check(portName);
  else if (service.port.number) port.at('number').check(portNumber);
  else field.required("the service's port needs a name or a number");
};

const absolutePath: Rule<string> = satisfies((path) => path.startsWith('/'), `${NOT_ABSOLUTE}, beginning with '/'`);
const cleanPath: Rule<string> = satisfies(
  (path) => !/\/\/|\/\.\.?(?:\/|$)|%2f/i.test(path),
  "may not contain '//', '%2f', or a '.' or '..' segment",
);

const httpPath: Rule<HTTPIngressPath> = (field) => {
  const { pathType, path = '' } = field.value;
  if (pathType === undefined || pathType === null) return field.at('pathType').required();
  if (!PATH_TYPES.includes(pathType)) field.at('pathType').notSupported(PATH_TYPES);
  else if (pathType === 'ImplementationSpecific') field.at('path').check(absolutePath);
  else field.child('path', path).check(absolutePath, cleanPath);
  field.at('backend').check(backend);
};

const rule = fields<IngressRule>({
  host: all(notAnIp, wildcardSubdomain),
  http: fields<HTTPIngressRuleValue>({ paths: required(each(httpPath)) }),
});

const spec = fields<IngressSpec>(
  {
    ingressClassName: dnsSubdomain,
    defaultBackend: backend,
    rules: each(rule),
    tls: each(fields<IngressTLS>({ hosts: each(wildcardSubdomain), secretName: dnsSubdomain })),
  },
  satisfies(({ rules, defaultBackend }) => !isBlank(rules) || Boolean(defaultBackend), 'needs `defaultBackend` or `rules`'),
);

const balancerAddresses = each(fields<IngressLoadBalancerIngress>({ ip: ipAddress, hostname: all(dnsSubdomain, notAnIp) }));

const annotatedClass = ({ metadata }: Ingress): string | undefined => metadata.annotations?.[CLASS_ANNOTATION];

function checkClassesAgree(object: Field<Ingress>): void {
  const annotated = annotatedClass(object.value);
  const named = object.value.spec.ingressClassName;
  if (annotated !== undefined && named !== undefined && annotated !== named)
    object.absolute(`annotations.${CLASS_ANNOTATION}`, annotated).invalid('must match `ingressClassName` when both are given');
}

function formatHosts({ spec: { rules = [] } }: Ingress): string {
  const named = rules.flatMap(({ host }, position) => (host ? [{ host, position }] : [])).slice(0, SHOWN_HOSTS);
  const hasMore = (named[SHOWN_HOSTS - 1]?.position ?? rules.length) < rules.length - 1;
  return (named.map(({ host }) => host).join(',') || '*') + (hasMore ? ` + ${rules.length - SHOWN_HOSTS} more...` : '');
}

export const ingress = defineKind<Ingress>({
  apiVersion: 'networking.k8s.io/v1',
  kind: 'Ingress',
  resource: 'ingresses',
  shortNames: ['ing'],
  isNamespaced: true,
  name: dnsSubdomain,
  needsQualifiedFinalizers: true,

  validate(object, { old }) {
    spec(object.at('spec'));
    if (!old) checkClassesAgree(object);
  },

  warnings(object, { old }) {
    const isOnlyAnnotated = annotatedClass(object) !== undefined && object.spec.ingressClassName === undefined;
    return isOnlyAnnotated && !old ? [`annotation "${CLASS_ANNOTATION}" is deprecated; set spec.ingressClassName`] : [];
  },

  generation: (object) => object.spec,

  status: {
    validate: (object) => object.at('status').at('loadBalancer').at('ingress').check(balancerAddresses),
    warnings: balancerWarnings,
  },

  columns: [
    nameColumn,
    column('Class', 'The IngressClass that implements it.', (object) => object.spec.ingressClassName ?? '<none>'),
    column('Hosts', 'The hosts that its rules are for.', formatHosts),
    column('Address', 'Where its load balancer is reached.', ({ status }) => formatBalancerAddresses(status.loadBalancer)),
    column('Ports', 'The ports that it is served on.', (object) => (isBlank(object.spec.tls) ? '80' : '80, 443')),
    ageColumn,
  ],
  storage: { prefix: 'ingress' },
});
