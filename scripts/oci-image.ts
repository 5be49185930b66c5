// Packs files of this machine into an OCI image with one layer. It needs tar and ldd, and no registry or daemon.
import { execFileSync, spawnSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { cpSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, join, resolve } from 'node:path';

const LIBRARIES = '/usr/local/lib';
const MEDIA = 'application/vnd.oci.image';

export interface Image {
  readonly name: string;
  readonly entrypoint: string;
  /** Puts the image's files under `root`. */
  fill(root: string): void;
}

/** Copies the shared libraries that a program or an addon needs. Only the loader has a path that is fixed. */
export function addLibraries(root: string, file: string): void {
  const found = spawnSync('ldd', [file], { encoding: 'utf8' }).stdout.match(/\/\S+(?= \(0x)/g) ?? [];
  for (const library of found) {
    const isLoader = basename(library).startsWith('ld-');
    cpSync(library, join(root, isLoader ? library : join(LIBRARIES, basename(library))), { dereference: true });
  }
}

export function addProgram(root: string, file: string, name: string): void {
  cpSync(file, join(root, 'usr/local/bin', name), { dereference: true });
  addLibraries(root, file);
}

export function writeImage(archive: string, { name, entrypoint, fill }: Image): void {
  const work = mkdtempSync(join(tmpdir(), 'pinnace-image-'));
  const [root, layout] = [join(work, 'root'), join(work, 'layout')];
  function blob(type: string, content: Buffer | object): { mediaType: string; digest: string; size: number } {
    const bytes = Buffer.isBuffer(content) ? content : Buffer.from(JSON.stringify(content));
    const hash = createHash('sha256').update(bytes).digest('hex');
    writeFileSync(join(layout, 'blobs/sha256', hash), bytes);
    return { mediaType: `${MEDIA}.${type}`, digest: `sha256:${hash}`, size: bytes.length };
  }
  try {
    for (const folder of [join(root, 'usr/local/bin'), join(layout, 'blobs/sha256')]) mkdirSync(folder, { recursive: true });
    fill(root);
    const sameEachTime = ['--sort=name', '--mtime=@0', '--owner=0', '--group=0', '--numeric-owner', '--mode=go+rX,go-w'];
    execFileSync('tar', ['-cf', join(work, 'layer.tar'), ...sameEachTime, '-C', root, '.']);
    const layer = blob('layer.v1.tar', readFileSync(join(work, 'layer.tar')));
    const platform = { os: 'linux', architecture: process.arch === 'x64' ? 'amd64' : process.arch };
    const config = blob('config.v1+json', {
      ...platform,
      config: { Env: ['PATH=/usr/local/bin', `LD_LIBRARY_PATH=${LIBRARIES}`], Entrypoint: [entrypoint] },
      rootfs: { type: 'layers', diff_ids: [layer.digest] },
    });
    const manifest = blob('manifest.v1+json', {
      schemaVersion: 2,
      mediaType: `${MEDIA}.manifest.v1+json`,
      config,
      layers: [layer],
    });
    const annotations = { 'io.containerd.image.name': name, 'org.opencontainers.image.ref.name': name };
    writeFileSync(
      join(layout, 'index.json'),
      JSON.stringify({ schemaVersion: 2, manifests: [{ ...manifest, platform, annotations }] }),
    );
    writeFileSync(join(layout, 'oci-layout'), '{"imageLayoutVersion":"1.0.0"}');
    execFileSync('tar', ['-cf', resolve(archive), ...sameEachTime, '-C', layout, 'oci-layout', 'index.json', 'blobs']);
  } finally {
    rmSync(work, { recursive: true, force: true });
  }
}
