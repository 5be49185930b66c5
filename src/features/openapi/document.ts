import { promisify } from 'node:util';
import { gzip } from 'node:zlib';
import type { JsonObject } from '../../base/json.ts';
import type { Exchange } from '../../http/exchange.ts';
import { COMPRESS_FROM_BYTES, GZIP_HEADERS, GZIP_OPTIONS, takesGzip } from '../../http/reply.ts';
import { stringifyJson } from '../../model/codec/json.ts';

/** The bytes of a document, made once however many ask, and again only after a failure. */
export class Document {
  readonly hash: string;
  private readonly build: () => Promise<Buffer>;
  private plain: Promise<Buffer> | undefined;
  private compressed: Promise<Buffer> | undefined;

  constructor(hash: string, build: () => Promise<Buffer>) {
    this.hash = hash;
    this.build = build;
  }

  async send(exchange: Exchange, contentType: string): Promise<void> {
    this.plain ??= this.build().catch((error) => {
      this.plain = undefined;
      throw error;
    });
    const bytes = await this.plain;
    if (bytes.length <= COMPRESS_FROM_BYTES || !takesGzip(exchange)) return exchange.send(200, contentType, bytes);
    this.compressed ??= promisify(gzip)(bytes, GZIP_OPTIONS);
    exchange.send(200, contentType, await this.compressed, GZIP_HEADERS);
  }
}

/** An object's members as JSON text without the braces, to be joined with others. */
export const membersOf = (object: JsonObject): Buffer => Buffer.from(stringifyJson(object).slice(1, -1));

const COMMA = Buffer.from(',');

/** Joins literal text and lists of `membersOf` results into one document. */
export function joinJson(...sections: (string | readonly Buffer[])[]): Buffer {
  const pieces = sections.flatMap((section) => {
    if (typeof section === 'string') return Buffer.from(section);
    return section.filter((members) => members.length > 0).flatMap((members, index) => (index > 0 ? [COMMA, members] : members));
  });
  return Buffer.concat(pieces);
}

export const BEARER_TOKEN = {
  BearerToken: { description: 'A bearer token.', type: 'apiKey', name: 'authorization', in: 'header' },
};
