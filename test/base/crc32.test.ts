import { crc32 } from 'node:zlib';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { slowCrc32 } from '../../src/base/crc32.ts';

test("the checksum for an older Node is zlib's, so that either reads the other's store", () => {
  const data = fc.oneof(fc.uint8Array({ minLength: 1 }), fc.string({ unit: 'binary', minLength: 1 }));
  fc.assert(
    fc.property(data, fc.nat(2 ** 32 - 1), (bytes, before) => void expect(slowCrc32(bytes, before)).toBe(crc32(bytes, before))),
  );
});
