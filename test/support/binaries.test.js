import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { basename, dirname, join } from 'node:path';
import { expect } from 'chai';
import { findBinaries } from './binaries.js';
import { ETCD_VERSION } from './releases.js';
import { scratchDirectory } from './scratch.js';

const NAMES = ['kube-apiserver', 'kube-controller-manager', 'kube-scheduler', 'kubectl', 'etcd'];
const sha256 = (data) => createHash('sha256').update(data).digest('hex');

function scripts(names, body, directory = scratchDirectory()) {
  mkdirSync(directory, { recursive: true });
  for (const name of names) writeFileSync(join(directory, name), `#!/bin/sh\n${body}\n`, { mode: 0o755 });
  return directory;
}

describe('finding the control plane', () => {
  let server, releases, cache, respond;

  before(async () => {
    server = createServer((request, response) => {
      const body = respond(request.url);
      response.writeHead(body ? 200 : 404).end(body);
    });
    await once(server.listen(0, '127.0.0.1'), 'listening');
    const base = `http://127.0.0.1:${server.address().port}`;
    releases = { kubernetes: base, etcd: base };
  });
  after(() => server.close());
  beforeEach(() => {
    cache = scratchDirectory('cache');
    respond = () => undefined;
  });

  const find = (env) => findBinaries({ env: { XDG_CACHE_HOME: cache, ...env }, releases, log() {} });
  const failure = (env) =>
    find(env).then(
      () => 'no error',
      (error) => error.message,
    );
  const cached = () => readdirSync(join(cache, 'kubectl-safe-delete'));

  it('takes programs from PATH only if they are of the version asked for', async () => {
    const env = { PATH: scripts(NAMES, 'echo v1.29.7'), KUBEBUILDER_ASSETS: scripts(NAMES, 'echo v1.34.0') };
    expect(dirname((await find({ ...env, SAFE_DELETE_K8S: '1.29' })).etcd)).to.equal(env.PATH);
    expect(dirname((await find(env)).kubectl)).to.equal(env.KUBEBUILDER_ASSETS);
    expect(await failure({ ...env, SAFE_DELETE_K8S: '1.2' })).to.include('No Kubernetes 1.2 control plane');
  });

  it('installs through conda once, however many ask at the same time', async () => {
    const source = scripts(NAMES, '');
    const PATH = scripts(
      ['conda'],
      `/bin/mkdir "$5" && /bin/cp -R "${source}" "$5/bin" && echo "$@" > "$5/asked"`,
    );
    const all = await Promise.all([1, 2, 3].map(() => find({ PATH })));
    expect(cached()).to.deep.equal(['1.34.3']);
    const asked = readFileSync(join(all[0].etcd, '../../asked'), 'utf8');
    expect(asked).to.include('-c conda-forge kubernetes-server=1.34.3 kubernetes-client=1.34.3 etcd');
    expect([...all, await find({})]).to.deep.equal(Array(4).fill(all[0]));
  });

  it('says what to install when all else fails', async () => {
    const message = await failure({ PATH: scripts(['mamba'], 'echo offline >&2; exit 1') });
    expect(message).to.include('offline').and.include('Install micromamba').and.include('KUBEBUILDER_ASSETS');
    expect(await failure({ SAFE_DELETE_K8S: '../latest' })).to.include('Set it to a version');
  });

  if (process.platform === 'linux') {
    describe('from the official releases', () => {
      const folder = `etcd-${ETCD_VERSION}-linux-${process.arch.replace('x64', 'amd64')}`;
      let publish;

      before(() => {
        const parent = dirname(scripts(['etcd'], 'echo etcd', join(scratchDirectory(), folder)));
        const archive = execFileSync('tar', ['-czf', '-', '-C', parent, folder]);
        publish = (url) => {
          const name = basename(url);
          if (name === 'SHA256SUMS') return `0  other.zip\n${sha256(archive)}  ${folder}.tar.gz\n`;
          if (name === `${folder}.tar.gz`) return archive;
          if (!url.startsWith('/v1.34.3/bin/linux/')) return undefined;
          return name.endsWith('.sha256') ? sha256(basename(name, '.sha256')) : name;
        };
      });

      it('downloads all five', async () => {
        respond = publish;
        const found = await find({});
        expect(readFileSync(found.apiServer, 'utf8')).to.equal('kube-apiserver');
        expect(execFileSync(found.etcd, { encoding: 'utf8' })).to.equal('etcd\n');
      });

      it('keeps nothing when a checksum is wrong', async () => {
        for (const ending of ['/kubectl', '.tar.gz']) {
          respond = (url) => (url.endsWith(ending) ? 'damaged' : publish(url));
          expect(await failure({})).to.include(`${ending}: its checksum is`);
          expect(cached()).to.deep.equal([]);
        }
      });
    });
  }
});
