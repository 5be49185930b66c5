// References to container images, as far as the default pull policy depends on them.

const MAX_NAME_LENGTH = 255;
const HOST = /^(?:[a-zA-Z\d](?:[-a-zA-Z\d]*[a-zA-Z\d])?(?:\.[a-zA-Z\d](?:[-a-zA-Z\d]*[a-zA-Z\d])?)*|\[[a-fA-F\d:]+\])(?::\d+)?$/;
const PATH = /^[a-z\d]+(?:(?:[._/]|__|-+)[a-z\d]+)*$/;
const DIGEST = /^(?:sha256:[a-f\d]{64}|sha384:[a-f\d]{96}|sha512:[a-f\d]{128})$/;
const IMAGE_ID = /^[a-f\d]{64}$/;

function isRepository(name: string): boolean {
  const slash = name.indexOf('/');
  const first = name.slice(0, Math.max(slash, 0));
  const hasHost = /[.:A-Z]|^localhost$/.test(first) && first.length <= MAX_NAME_LENGTH && HOST.test(first);
  const path = hasHost ? name.slice(slash + 1) : name;
  // A name of one part stands for library/<name>.
  return path.length + (slash < 0 ? 'library/'.length : 0) <= MAX_NAME_LENGTH && PATH.test(path);
}

/** Whether a well-formed reference has the tag `latest`, or neither a tag nor a digest. */
export function followsLatest(image: string): boolean {
  const at = image.indexOf('@');
  const tagged = at < 0 ? image : image.slice(0, at);
  if (tagged.endsWith(':latest'))
    return isRepository(tagged.slice(0, -':latest'.length)) && (at < 0 || DIGEST.test(image.slice(at + 1)));
  const hasTag = tagged.lastIndexOf(':') > tagged.lastIndexOf('/');
  return !hasTag && at < 0 && isRepository(image) && !IMAGE_ID.test(image);
}
