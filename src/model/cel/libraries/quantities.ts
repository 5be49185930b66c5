import { Quantity } from '../../codec/quantity.ts';
import { fail } from '../errors.ts';
import { BOOL, DOUBLE, INT, namedType, STRING } from '../types.ts';
import { Double, type Int, Ordered, toInt } from '../values/value.ts';
import { comparisons } from './comparisons.ts';
import { cannotRead } from './conversions.ts';
import { func, method, type Overload, SCANS, since } from './overload.ts';

const QUANTITY = namedType<Amount>('kubernetes.Quantity');
const DECIMAL_EXPONENTS: Readonly<Record<string, number>> = { n: -9, u: -6, m: -3, '': 0, k: 3, M: 6, G: 9, T: 12, P: 15, E: 18 };
const MAX_DECIMAL_DIGITS = 18;
/** How many digits may precede each binary suffix. */
const MAX_BINARY_DIGITS: Readonly<Record<string, number>> = { Ki: 11, Mi: 8, Gi: 5, Ti: 2, Pi: 0, Ei: 0 };

class Amount extends Ordered {
  readonly typeName: string = QUANTITY.name;

  constructor(
    readonly quantity: Quantity,
    readonly isWrittenWhole: boolean,
  ) {
    super();
  }

  get isInteger(): boolean {
    return this.isWrittenWhole && Math.abs(this.quantity.toNumber()) < 2 ** 63;
  }

  compareTo(other: this): number {
    return this.quantity.compare(other.quantity);
  }
}

/** Kubernetes goes by the spelling: `1.5k` is an integer, but `1000m`, `1.0` and `1Pi` are not. */
function isWrittenWhole(text: string): boolean {
  const [, whole = '', fraction = '', suffix = ''] = /^[+-]?0*(\d*)\.?(\d*)(.*)$/.exec(text) ?? [];
  const digits = Math.max(whole.length, 1) + fraction.length;
  const binaryLimit = MAX_BINARY_DIGITS[suffix];
  if (binaryLimit !== undefined) return fraction === '' && digits <= binaryLimit;
  return digits <= MAX_DECIMAL_DIGITS && (DECIMAL_EXPONENTS[suffix] ?? Number(suffix.slice(1))) >= fraction.length;
}

function toAmount(text: string): Amount {
  return new Amount(Quantity.tryParse(text) ?? cannotRead(text, 'a quantity such as 1.5Gi'), isWrittenWhole(text));
}

function arithmetic(name: string, operate: (left: Quantity, right: Quantity) => Quantity): Overload[] {
  const combine = (left: Amount, right: Amount): Amount =>
    new Amount(operate(left.quantity, right.quantity), left.isWrittenWhole && right.isWrittenWhole);
  return [
    method(name, [QUANTITY, QUANTITY], QUANTITY, combine),
    method(name, [QUANTITY, INT], QUANTITY, (left, right) => combine(left, new Amount(Quantity.of(right), true))),
  ];
}

function asInteger({ isInteger, quantity }: Amount): Int {
  return isInteger ? toInt(quantity.value()) : fail('the quantity is not an integer; ask isInteger() first');
}

export const quantities: Overload[] = since(28, [
  func('quantity', [STRING], QUANTITY, toAmount, SCANS),
  func('isQuantity', [STRING], BOOL, (text) => Quantity.tryParse(text) !== undefined, SCANS),
  func('sign', [QUANTITY], INT, ({ quantity }) => quantity.sign()),
  method('isInteger', [QUANTITY], BOOL, ({ isInteger }) => isInteger),
  method('asInteger', [QUANTITY], INT, asInteger),
  method('asApproximateFloat', [QUANTITY], DOUBLE, ({ quantity }) => new Double(quantity.toNumber())),
  ...arithmetic('add', (left, right) => left.add(right)),
  ...arithmetic('sub', (left, right) => left.subtract(right)),
  ...comparisons(QUANTITY),
]);
