// Keeps a proxied site's redirects and links under the path of its proxy.
import { promisify } from 'node:util';
import { brotliDecompress, unzip } from 'node:zlib';
import type { Reply } from '../../http/client/message.ts';

/** A larger page goes through with its links as they are. */
const MAX_PAGE_BYTES = 4 * 1024 * 1024;
const DECODERS = new Map<string | undefined, (bytes: Buffer, limit: { maxOutputLength: number }) => Promise<Buffer>>([
  [undefined, async (bytes) => bytes],
  ['gzip', promisify(unzip)],
  ['deflate', promisify(unzip)],
  ['br', promisify(brotliDecompress)],
]);
const LINK_ATTRIBUTES =
  /(\s(?:href|src|action|formaction|cite|background|codebase|data|longdesc|manifest|poster|usemap|icon|profile|classid)=)(?:"([^"]*)"|'([^']*)'|([^\s"'>]+))/gi;

/** A comment, or a tag with the text inside it that holds no tags, or any other opening tag. */
const MARKUP = /<!--.*?(?:-->|$)|(<(script|style|textarea)\b[^<>]*>)(.*?(?:<\/\2|$))|(<[a-z][^<>]*>)/gis;

/** Moves a link from the root of the site to `prefix`. Relative links work as they are, and other sites' stay theirs. */
export function rewriteLink(link: string, prefix: string, ownHosts: readonly string[]): string {
  const [, host, path = ''] = /^(?:(?:https?:)?\/\/([^/]*))?(.*)$/s.exec(link) ?? [];
  if ((host !== undefined && !ownHosts.includes(host)) || !path.startsWith('/')) return link;
  return path.startsWith(prefix) ? path : prefix + path;
}

function rewriteHtml(html: string, prefix: string, ownHosts: readonly string[]): string {
  return html.replace(MARKUP, (markup, opening?: string, _name?: string, text = '', plain?: string) => {
    const tag = opening ?? plain;
    return tag === undefined ? markup : rewriteTag(tag, prefix, ownHosts) + text;
  });
}

function rewriteTag(tag: string, prefix: string, ownHosts: readonly string[]): string {
  return tag.replace(LINK_ATTRIBUTES, (whole, name: string, double?: string, single?: string, bare?: string) => {
    const link = double ?? single ?? bare ?? '';
    const moved = rewriteLink(link, prefix, ownHosts);
    return moved === link ? whole : `${name}"${moved.replaceAll('"', '&#34;')}"`;
  });
}

/** The body of an HTML reply as it came. Any other reply, or one that is too long, is left to be read by another. */
export async function readPage({ headers, body }: Reply): Promise<Buffer | undefined> {
  if (!headers['content-type']?.startsWith('text/html')) return undefined;
  const chunks: Buffer[] = [];
  let length = 0;
  for await (const chunk of body.iterator({ destroyOnReturn: false })) {
    length += chunk.length;
    chunks.push(chunk);
    if (length <= MAX_PAGE_BYTES) continue;
    body.unshift(Buffer.concat(chunks));
    return undefined;
  }
  return Buffer.concat(chunks);
}

/** The page with its links moved, and no longer compressed. Undefined when it cannot be unpacked. */
export async function rewritePage(
  page: Buffer,
  encoding: string | undefined,
  prefix: string,
  ownHosts: readonly string[],
): Promise<Buffer | undefined> {
  const plain = await DECODERS.get(encoding)?.(page, { maxOutputLength: MAX_PAGE_BYTES }).catch(() => undefined);
  return plain && Buffer.from(rewriteHtml(plain.toString('latin1'), prefix, ownHosts), 'latin1');
}
