// Downloads the official builds of Kubernetes and etcd, and checks them against their published checksums.
import { execFile } from 'node:child_process';
import { createHash } from 'node:crypto';
import { createWriteStream } from 'node:fs';
import { mkdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { promisify } from 'node:util';

export const ETCD_VERSION = 'v3.5.21';

const OFFICIAL = {
  kubernetes: 'https://dl.k8s.io/release',
  etcd: 'https://github.com/etcd-io/etcd/releases/download',
};

export async function downloadReleases(version, prefix, from = OFFICIAL) {
  if (process.platform !== 'linux') throw new Error('Kubernetes publishes its servers for Linux only');
  const arch = { x64: 'amd64', ppc64: 'ppc64le' }[process.arch] ?? process.arch;
  const bin = join(prefix, 'bin');
  await mkdir(bin, { recursive: true });

  const tag = /^\d+\.\d+$/.test(version)
    ? await text(`${from.kubernetes}/stable-${version}.txt`)
    : `v${version}`;
  for (const name of ['kube-apiserver', 'kube-controller-manager', 'kube-scheduler', 'kubectl']) {
    const url = `${from.kubernetes}/${tag}/bin/linux/${arch}/${name}`;
    await download(url, join(bin, name), (await text(`${url}.sha256`)).split(/\s/)[0]);
  }

  const folder = `etcd-${ETCD_VERSION}-linux-${arch}`;
  const sums = (await text(`${from.etcd}/${ETCD_VERSION}/SHA256SUMS`)).split('\n');
  const sum = sums.find((line) => line.trim().endsWith(`${folder}.tar.gz`))?.split(/\s/)[0];
  const archive = join(prefix, 'etcd.tar.gz');
  await download(`${from.etcd}/${ETCD_VERSION}/${folder}.tar.gz`, archive, sum);
  await promisify(execFile)('tar', ['-xzf', archive, '-C', bin, '--strip-components=1', `${folder}/etcd`]);
  await rm(archive);
}

async function get(url) {
  const response = await fetch(url).catch((error) => {
    throw new Error(`${url}: ${error.cause?.message ?? error.message}`);
  });
  if (!response.ok) throw new Error(`${url}: HTTP ${response.status}`);
  return response;
}

async function text(url) {
  return (await (await get(url)).text()).trim();
}

async function download(url, file, expected) {
  const hash = createHash('sha256');
  await pipeline(
    (await get(url)).body,
    async function* (chunks) {
      for await (const chunk of chunks) {
        hash.update(chunk);
        yield chunk;
      }
    },
    createWriteStream(file, { mode: 0o755 }),
  );
  const actual = hash.digest('hex');
  if (actual !== expected) throw new Error(`${url}: its checksum is ${actual}, not ${expected}`);
}
