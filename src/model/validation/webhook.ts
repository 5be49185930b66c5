// Where a webhook is, as admission configurations and CustomResourceDefinitions say it.
import { NOT_HTTPS } from '../../base/phrases/fields.ts';
import { parseUrl } from '../../base/url.ts';
import type { ServiceReference, WebhookClientConfig } from '../schema/types/admissionregistration-v1.ts';
import type { Rule } from './field.ts';
import { portNumber } from './ip.ts';
import { dns1035Label, dnsSubdomain } from './names.ts';
import { fields, required } from './rules.ts';

const webhookUrl: Rule<string> = (field) => {
  const url = parseUrl(field.value);
  const form = 'the form is https://host[:port][/path]';
  if (!url) field.required(`it is not a URL; ${form}`);
  else if (url.user !== undefined)
    field
      .with('<hidden>')
      .invalid(`${url.scheme === 'https' ? '' : `${NOT_HTTPS}, and it `}may not hold a user name or password; ${form}`);
  else if (url.scheme !== 'https') field.invalid(`${NOT_HTTPS}; ${form}`);
  else if (!url.host || url.query || url.fragment) field.invalid(`${form}, with no query or fragment`);
};

const servicePath: Rule<string> = (path) => {
  if (path.value === '' || path.value === '/') return;
  if (!path.value.startsWith('/')) path.invalid("must start with a '/'");
  for (const segment of path.value.slice(1).replace(/\/$/, '').split('/')) dnsSubdomain(path.with(segment));
};

/** The real server reports each of these two under the other's path. */
const namesService: Rule<ServiceReference> = (reference) => {
  if (!reference.value.name) reference.at('namespace').required("the service's name is missing");
  if (!reference.value.namespace) reference.at('name').required("the service's namespace is missing");
};

const service = fields<ServiceReference>(
  {
    port: portNumber,
    path: servicePath,
  },
  namesService,
);

export const webhookClientConfig: Rule<WebhookClientConfig> = (config) => {
  if ((config.value.url === undefined) === (config.value.service === undefined))
    config.required('give exactly one of url and service');
  else config.check(fields<WebhookClientConfig>({ url: webhookUrl, service }));
};

/** The versions of a review that a webhook takes, of which the server must know one. */
export const reviewVersions: Rule<readonly string[]> = required((list) => {
  const seen = new Set<string>();
  for (const version of list.items()) {
    if (seen.has(version.value)) version.invalid('is listed twice');
    else version.check(dns1035Label);
    seen.add(version.value);
  }
  if (!seen.has('v1') && !seen.has('v1beta1')) list.invalid('must include v1 or v1beta1');
});
