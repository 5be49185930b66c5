import type { Rule } from '../../../model/validation/field.ts';
import { dns1035Label, dnsLabel } from '../../../model/validation/names.ts';
import { isStoredText } from '../../../model/validation/stored-text.ts';

/** Also for a reference to a Service, which stays valid once it is stored. */
export const serviceName: Rule<string> = (name) =>
  (name.scope.features.has('RelaxedServiceNameValidation') || isStoredText(name) ? dnsLabel : dns1035Label)(name);
