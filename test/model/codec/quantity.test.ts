import fc from 'fast-check';
import { expect, test } from 'vitest';
import { canonicalQuantity, Quantity, roundUpToMilli } from '../../../src/model/codec/quantity.ts';

// Each pair is what was sent to a real server, and what it answered.
const SPELLINGS = `
  1000m:1 1.5:1500m 1.0:1 1.500:1.500 +1k:+1k 01:01 -0:0 .:0 Ki:0 0.001k:1 0.123:123m 1.1234567891:1123456790n 0.1n:1n
  100000000000000000000:100E 1000E:1 1E3:1E3 1e1:10 1.5e0:1500e-3 1e19:10e18 1e-1000:1e-9 123e1000:1230e999 5e-1:500e-3
  1024Ki:1Mi 0.1Ki:102400m 0.5Ki:512 1.5Gi:1536Mi 1.0Ki:1Ki 01Ki:01Ki 0Gi:0 7Ei:7Ei 8Ei:9223372036854775807`;

test.each(
  SPELLINGS.trim()
    .split(/\s+/)
    .map((pair) => pair.split(':')),
)('%s is returned as %s', (given, returned) => {
  expect(canonicalQuantity(given)).toBe(returned);
});

test.each(['', '1K', '1ki', '1GB', '1 Gi', '1.2.3', '0x10', '1e', '1Mi1', '1'.repeat(1001)])('"%s" is refused', (text) => {
  expect(Quantity.tryParse(text)).toBeUndefined();
});

test('arithmetic is exact, and keeps the format of the first amount', () => {
  const { parse } = Quantity;
  expect(`${parse('1Gi').add(parse('512Mi'))}`).toBe('1536Mi');
  expect(`${parse('100m').multiply(3).subtract(parse('0.3'))}`).toBe('0');
  expect(`${Quantity.ZERO.add(parse('2Ki'))}`).toBe('2Ki');
  expect([parse('1001m').value(), parse('-1001m').value(), parse('1n').milliValue()]).toEqual([2n, -2n, 1n]);
  expect(roundUpToMilli('1.0001')).toBe('1001m');
});

test('huge exponents compare and add without being written out', () => {
  const huge = Quantity.parse('1e2000000000');
  expect(huge.compare(Quantity.parse('9Ei'))).toBe(1);
  expect(Quantity.parse('1').compare(huge)).toBe(-1);
  expect(`${huge.add(Quantity.parse('1'))}`).toBe('100e1999999998');
  expect(canonicalQuantity('1e-2000000000')).toBe('1e-9');
});

test('a long sum of ever smaller amounts stops growing', () => {
  const terms = Array.from({ length: 50 }, (_, step) => Quantity.parse(`1e${(50 - step) * 1500}`));
  expect(terms.reduce((sum, term) => sum.add(term)).toString().length).toBeLessThan(5000);
});

test('printing keeps the amount, and is stable', () => {
  const suffix = fc.constantFrom('', 'n', 'm', 'k', 'G', 'Ki', 'Gi', 'e3', 'e-2');
  const text = fc.tuple(fc.integer(), fc.nat(9999), suffix).map(([whole, fraction, unit]) => `${whole}.${fraction}${unit}`);
  const isKept = (given) => {
    const printed = canonicalQuantity(given);
    return Quantity.parse(printed).compare(Quantity.parse(given)) === 0 && canonicalQuantity(printed) === printed;
  };
  fc.assert(fc.property(text, isKept), { seed: 1, numRuns: 500 });
});
