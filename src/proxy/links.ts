// Keeps a proxied site's redirects and links under the path of its proxy.

const LINK_ATTRIBUTES =
  /(\s(?:href|src|action|formaction|cite|background|codebase|data|longdesc|manifest|poster|usemap|icon|profile|classid)=)(?:"([^"]*)"|'([^']*)'|([^\s"'>]+))/gi;

/** Moves a link from the root of the site to `prefix`. Relative links work as they are, and other sites' stay theirs. */
export function rewriteLink(link: string, prefix: string, ownHosts: readonly string[]): string {
  const [, host, path = ''] = /^(?:(?:https?:)?\/\/([^/]*))?(.*)$/s.exec(link) ?? [];
  if ((host !== undefined && !ownHosts.includes(host)) || !path.startsWith('/')) return link;
  return path.startsWith(prefix) ? path : prefix + path;
}

export function rewriteHtml(html: string, prefix: string, ownHosts: readonly string[]): string {
  return html.replace(/<[a-z][^<>]*>/gi, (tag) =>
    tag.replace(LINK_ATTRIBUTES, (whole, name: string, double?: string, single?: string, bare?: string) => {
      const link = double ?? single ?? bare ?? '';
      const moved = rewriteLink(link, prefix, ownHosts);
      return moved === link ? whole : `${name}"${moved.replaceAll('"', '&#34;')}"`;
    }),
  );
}
