// How a pod resolves names.

import { longerThan, NOT_A_SUBDOMAIN } from '../../base/phrases/names.ts';
import type { HostAlias, PodDNSConfig, PodDNSConfigOption, PodSpec } from '../../model/schema/types/core-v1.ts';
import type { Rule } from '../../model/validation/field.ts';
import { ipAddress } from '../../model/validation/ip.ts';
import { dnsSubdomain, isDnsSubdomain } from '../../model/validation/names.ts';
import { all, each, fields, maxBytes, satisfies } from '../../model/validation/rules.ts';

/** A label may begin with an underscore and have more inside, and the domain may end with a dot. */
function isSearchDomain(text: string): boolean {
  const domain = text.replace(/\.$/, '');
  const plain = domain.split('.').map((label) => label.replace(/^_/, '').replaceAll('_', '-'));
  return text === '.' || (domain.length <= 253 && isDnsSubdomain(plain.join('.')));
}

const looseDomain: Rule<string> = satisfies(
  isSearchDomain,
  `${NOT_A_SUBDOMAIN}, '_', '-' or '.', and ${longerThan(253)}; '.' alone is allowed too`,
);

/** An update is spared, as a later release may have stored the domain. */
const searchDomain: Rule<string> = (domain) => {
  if (domain.scope.old || domain.scope.features.has('RelaxedDNSSearchValidation')) looseDomain(domain);
  else dnsSubdomain(domain.with(domain.value.replace(/\.$/, '')));
};

const namedOption: Rule<PodDNSConfigOption> = (option) => {
  if (!option.value.name) option.required('must have a name');
};

const dnsConfig: Rule<PodDNSConfig> = fields<PodDNSConfig>({
  nameservers: all(
    satisfies((list) => list.length <= 3, 'must have at most 3 servers'),
    each(ipAddress),
  ),
  searches: all(
    satisfies(
      (list) => list.length <= 32 && list.join(' ').length <= 2048,
      'must be at most 32 domains, and 2048 characters with spaces between them',
    ),
    each(searchDomain),
  ),
  options: each(namedOption),
});

export const nameResolution: Rule<PodSpec> = (spec) => {
  const config = spec.at('dnsConfig');
  if (spec.value.dnsPolicy !== 'None' || config.value?.nameservers) config.check(dnsConfig);
  else if (config.value) config.at('nameservers').required('must have a server when dnsPolicy is None');
  else config.required('must be given when dnsPolicy is None');
};

export const hostAliases: Rule<readonly HostAlias[]> = each(fields<HostAlias>({ ip: ipAddress, hostnames: each(dnsSubdomain) }));

export const hostnameOverride: Rule<PodSpec> = (spec) => {
  if (spec.value.hostnameOverride === undefined) return;
  const name = spec.at('hostnameOverride');
  if (spec.value.setHostnameAsFQDN) name.forbidden('may not be given together with setHostnameAsFQDN');
  if (spec.value.hostNetwork) name.forbidden('may not be given together with hostNetwork');
  name.check(maxBytes(64), dnsSubdomain);
};
