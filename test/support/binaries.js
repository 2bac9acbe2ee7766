// Finds, or installs, etcd, kube-apiserver, kube-controller-manager, kube-scheduler and kubectl.
import { execFile } from 'node:child_process';
import { accessSync, constants } from 'node:fs';
import { mkdir, mkdtemp, rename, rm } from 'node:fs/promises';
import { devNull, homedir } from 'node:os';
import { delimiter, dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { downloadReleases } from './releases.js';

const run = promisify(execFile);

const PROGRAMS = {
  apiServer: 'kube-apiserver',
  controllerManager: 'kube-controller-manager',
  scheduler: 'kube-scheduler',
  kubectl: 'kubectl',
  etcd: 'etcd',
};

/** The patch that is installed when only a minor version is asked for. */
const PATCHES = { 1.29: '1.29.4', 1.34: '1.34.3' };

/**
 * Gives `{ apiServer, controllerManager, scheduler, kubectl, etcd, minor }`: five paths, and the version as "1.34".
 * `releases` replaces the addresses of the official downloads.
 */
export async function findBinaries({ env = process.env, releases, log = console.error } = {}) {
  const asked = (env.SAFE_DELETE_K8S || '1.34').replace(/^v/, '');
  const minor = /^(1\.\d+)(\.\d+)?$/.exec(asked)?.[1];
  if (!minor) throw new Error(`SAFE_DELETE_K8S is "${asked}". Set it to a version such as 1.29 or 1.34.3.`);
  const version = PATCHES[asked] ?? asked;
  const cache = join(env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'kubectl-safe-delete', version);
  const path = (env.PATH ?? '').split(delimiter).filter(Boolean);

  const found =
    locate([join(cache, 'bin')]) ??
    (await ofVersion(locate(path), asked)) ??
    (await ofVersion(env.KUBEBUILDER_ASSETS && locate([env.KUBEBUILDER_ASSETS]), asked));
  if (found) return { ...found, minor };

  const installers = ['micromamba', 'mamba', 'conda']
    .filter((name) => which(name, path))
    .map((name) => [name, (prefix) => installFromCondaForge(which(name, path), version, prefix, env)]);
  installers.push(['the official releases', (prefix) => downloadReleases(version, prefix, releases)]);

  const failures = [];
  for (const [source, install] of installers) {
    log(`Installing Kubernetes ${version} and etcd with ${source}, once, into ${cache}`);
    try {
      await fillCache(cache, install);
      return { ...locate([join(cache, 'bin')]), minor };
    } catch (error) {
      failures.push(`  ${source}: ${error.message.trim()}`);
    }
  }
  throw new Error(
    [
      `No Kubernetes ${asked} control plane was found, and none could be installed.`,
      ...failures,
      `Install micromamba and run this again. Or put ${Object.values(PROGRAMS).join(', ')}`,
      'on PATH, or in a directory that KUBEBUILDER_ASSETS names.',
    ].join('\n'),
  );
}

function which(name, directories) {
  return directories
    .map((directory) => join(directory, name))
    .find((file) => {
      try {
        accessSync(file, constants.X_OK);
        return true;
      } catch {
        return false;
      }
    });
}

/** All five or nothing. Those beside the API server win: a kubectl elsewhere is often a wrapper. */
function locate(directories) {
  const apiServer = which(PROGRAMS.apiServer, directories);
  if (!apiServer) return undefined;
  const order = [dirname(apiServer), ...directories];
  const found = Object.entries(PROGRAMS).map(([key, name]) => [key, which(name, order)]);
  return found.every(([, file]) => file) ? Object.fromEntries(found) : undefined;
}

async function ofVersion(found, asked) {
  if (!found) return undefined;
  const questions = [
    [found.apiServer, '--version'],
    [found.controllerManager, '--version'],
    [found.scheduler, '--version'],
    [found.kubectl, 'version', '--client'],
  ];
  for (const [file, ...args] of questions) {
    const answer = await run(file, args, { env: { KUBECONFIG: devNull }, timeout: 30_000 }).catch(() => ({}));
    const version = /v(\d+\.\d+\.\d+)/.exec(answer.stdout ?? '')?.[1];
    if (!`${version}.`.startsWith(`${asked}.`)) return undefined;
  }
  return found;
}

/** The cache appears by one rename, so that no process sees half of it, however many install at once. */
async function fillCache(cache, install) {
  await mkdir(dirname(cache), { recursive: true });
  const scratch = await mkdtemp(`${cache}.partial-`);
  try {
    const prefix = join(scratch, 'prefix');
    await install(prefix);
    if (!locate([join(prefix, 'bin')])) throw new Error('it did not provide all five programs');
    await rename(prefix, cache).catch(async () => {
      if (locate([join(cache, 'bin')])) return;
      await rm(cache, { recursive: true, force: true });
      await rename(prefix, cache);
    });
  } finally {
    await rm(scratch, { recursive: true, force: true });
  }
}

async function installFromCondaForge(tool, version, prefix, env) {
  const packages = [`kubernetes-server=${version}`, `kubernetes-client=${version}`, 'etcd'];
  const args = ['create', '-y', '-q', '-p', prefix, '--override-channels', '-c', 'conda-forge', ...packages];
  await run(tool, args, { env, maxBuffer: 2 ** 26 });
}
