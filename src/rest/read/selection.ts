import { badRequest } from '../../base/errors.ts';
import {
  type FieldRequirement,
  matchesLabels,
  parseFieldSelector,
  parseLabelSelector,
  type Requirement,
} from '../../model/selectors.ts';
import type { Entry } from '../../storage/cache/entry.ts';
import type { Resource } from '../resource.ts';

const NAME = 'metadata.name';
const NAMESPACE = 'metadata.namespace';

const hasOwnFields = ({ kind }: Resource): boolean => kind.selectable !== undefined || kind.custom !== undefined;

const refusesNamespace = (resource: Resource): boolean => !resource.kind.isNamespaced && hasOwnFields(resource);

function unknownField(resource: Resource, field: string): Error {
  const known = [NAME, NAMESPACE, ...resource.form.fieldNames].map((name) => `"${name}"`).join(', ');
  return badRequest(
    hasOwnFields(resource) ? `field label not supported: ${field}` : `"${field}" is not a known field selector: only ${known}`,
  );
}

/** The real server parses the selectors before it looks at any other option. */
export function checkSelectorSyntax(query: URLSearchParams): void {
  parseFieldSelector(query.get('fieldSelector') ?? '');
  parseLabelSelector(query.get('labelSelector') ?? '');
}

/** The objects that a list or watch asks for. */
export class Selection {
  /** Empty for all. */
  readonly namespace: string;
  /** The one name, when it asks for one. */
  readonly name: string | undefined;
  /** The one value of the kind's indexed field, when it asks for one. */
  readonly indexed: string | undefined;
  /** A label for which it asks for one value. */
  readonly label: { readonly key: string; readonly value: string } | undefined;
  /** Whether it has a selector at all. */
  readonly isFiltered: boolean;
  /** Whether matching must know more of an object than its key. */
  readonly needsContent: boolean;
  readonly #resource: Resource;
  readonly #labels: readonly Requirement[];
  readonly #fields: readonly (FieldRequirement & { position: number })[];

  /** `name` is the one in the URL of a watch, if any. */
  constructor(resource: Resource, namespace: string, query: URLSearchParams, name = '') {
    const fields = parseFieldSelector(query.get('fieldSelector') ?? '');
    const exactly = (wanted: string | undefined): string | undefined =>
      fields.find(({ field, isEqual }) => isEqual && field === wanted)?.value;
    if (name && fields.length > 0 && exactly(NAME) !== name)
      throw badRequest("fieldSelector metadata.name doesn't match requested name");
    if (name && fields.length === 0) fields.push({ field: NAME, value: name, isEqual: true });

    this.#resource = resource;
    this.#labels = parseLabelSelector(query.get('labelSelector') ?? '');
    this.#fields = fields.map(({ field, value, isEqual }) => {
      const position = resource.form.fieldNames.indexOf(field);
      if (position < 0 && field !== NAME && (field !== NAMESPACE || refusesNamespace(resource)))
        throw unknownField(resource, field);
      return { field, value, isEqual, position };
    });
    this.namespace = namespace;
    this.name = exactly(NAME);
    this.indexed = exactly(resource.kind.indexedBy);
    const label = this.#labels.find(({ operator, values }) => operator === 'In' && values.size === 1);
    this.label = label && { key: label.key, value: [...label.values].join() };
    this.isFiltered = this.#labels.length + fields.length > 0;
    this.needsContent = this.#labels.length > 0 || this.#fields.some(({ position }) => position >= 0);
  }

  matches(entry: Entry): boolean {
    const { namespace } = this;
    if (namespace && !(entry.id.startsWith(namespace) && entry.id[namespace.length] === '/')) return false;
    if (!this.isFiltered) return true;
    const { form } = this.#resource;
    const labels = this.needsContent ? form.summary(entry).labels : undefined;
    for (const { field, position, value, isEqual } of this.#fields) {
      const actual = position >= 0 ? form.fieldValue(entry, position) : entry[field === NAME ? 'name' : 'namespace'];
      if ((actual === value) !== isEqual) return false;
    }
    return matchesLabels(this.#labels, labels);
  }
}
