// A protobuf field starts with a tag: its number, and which of these layouts its value has.
export const VARINT = 0;
export const FIXED64 = 1;
export const DELIMITED = 2;
export const FIXED32 = 5;

export const tagOf = (number: number, wireType: number): number => (number << 3) | wireType;
