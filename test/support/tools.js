// Finds, or installs, the programs that some tests need besides the control plane.
import { execFile } from 'node:child_process';
import { createHash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { mkdir, mkdtemp, rename, rm, writeFile } from 'node:fs/promises';
import { homedir } from 'node:os';
import { delimiter, dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { extract } from 'tar';

const TARGET = `${process.platform}_${process.arch.replace('x64', 'amd64')}`;

/**
 * A name is that of the program and of its conda-forge package, unless those are given. A program that `hasLibraries`
 * is kept with all that its package depends on. The rest is its makers' release.
 */
export const TOOLS = {
  'kubectl-krew': {
    release: 'kubernetes-sigs/krew/releases/download/v0.4.5',
    archive: `krew-${TARGET}.tar.gz`,
    checksums: `krew-${TARGET}.tar.gz.sha256`,
    member: `krew-${TARGET}`,
  },
  actionlint: {
    release: 'rhysd/actionlint/releases/download/v1.7.7',
    archive: `actionlint_1.7.7_${TARGET}.tar.gz`,
    checksums: 'actionlint_1.7.7_checksums.txt',
    member: 'actionlint',
  },
  'helm-3': { program: 'helm', condaPackage: 'kubernetes-helm=3.19.0' },
  'helm-4': { program: 'helm', condaPackage: 'kubernetes-helm=4.2.0' },
  'argocd-3.4': { program: 'argocd', condaPackage: 'argocd-cli=3.4.3' },
  'redis-server': { hasLibraries: true },
};

export async function findTool(name, { env = process.env, github = 'https://github.com' } = {}) {
  const cache = join(env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'kubectl-safe-delete', 'tools', name);
  const onPath = (program) =>
    (env.PATH ?? '')
      .split(delimiter)
      .map((directory) => join(directory, program))
      .find(existsSync);
  const installed = TOOLS[name].hasLibraries ? join(cache, 'bin', name) : cache;
  const found = existsSync(installed) ? installed : onPath(name);
  if (found) return found;

  await mkdir(dirname(cache), { recursive: true });
  const scratch = await mkdtemp(`${cache}.partial-`);
  try {
    const conda = ['micromamba', 'mamba', 'conda'].map(onPath).find(Boolean);
    const files = conda
      ? await fromCondaForge(conda, name, scratch)
      : await fromRelease(github, TOOLS[name], scratch);
    await rename(files, cache);
    return installed;
  } catch (error) {
    // A directory cannot be renamed over the one that another process has just installed.
    if (existsSync(installed)) return installed;
    throw new Error(`${name} could not be installed, so put it on PATH: ${error.message}`, { cause: error });
  } finally {
    await rm(scratch, { recursive: true, force: true });
  }
}

async function fromCondaForge(conda, name, scratch) {
  const { program = name, condaPackage = name, hasLibraries } = TOOLS[name];
  const prefix = join(scratch, 'prefix');
  const args = [
    'create',
    '-y',
    '-q',
    '-p',
    prefix,
    ...(hasLibraries ? [] : ['--no-deps']),
    '--override-channels',
    '-c',
    'conda-forge',
    condaPackage,
  ];
  await promisify(execFile)(conda, args, { maxBuffer: 2 ** 26 });
  return hasLibraries ? prefix : join(prefix, 'bin', program);
}

async function fromRelease(github, { release, archive, checksums, member }, scratch) {
  if (!release) throw new Error('it comes from conda-forge, and there is no micromamba, mamba or conda');
  const get = async (name) => {
    const response = await fetch(`${github}/${release}/${name}`);
    if (!response.ok) throw new Error(`${response.url}: HTTP ${response.status}`);
    return Buffer.from(await response.arrayBuffer());
  };
  const bytes = await get(archive);
  const checksum = createHash('sha256').update(bytes).digest('hex');
  if (!String(await get(checksums)).includes(checksum))
    throw new Error(`${archive} does not have its published checksum`);
  await writeFile(join(scratch, archive), bytes);
  await extract({ file: join(scratch, archive), cwd: scratch });
  return join(scratch, member);
}
