// The downloads are served from loopback, laid out as their makers lay them out.
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { mkdirSync, readdirSync, readFileSync, symlinkSync, utimesSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { dirname, join } from 'node:path';
import { expect } from 'chai';
import { create, extract } from 'tar';
import { parse } from 'yaml';
import { requireSupportedNode } from '../../scripts/package/support.js';
import { copyCheckout, ROOT, runIn } from '../support/checkout.js';
import { runProgram, scratchDirectory } from '../support/index.js';
import { findTool, TOOLS } from '../support/tools.js';

const sha256 = (bytes) => createHash('sha256').update(bytes).digest('hex');
const rejection = (promise) =>
  promise.then(
    () => expect.fail('it succeeded'),
    (error) => error.message,
  );

function tarball(files) {
  const cwd = scratchDirectory();
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(cwd, path)), { recursive: true });
    writeFileSync(join(cwd, path), text, { mode: 0o755 });
  }
  return create({ cwd, gzip: true }, Object.keys(files)).concat();
}

describe('a release', () => {
  const served = new Map();
  const server = createServer(({ url }, response) =>
    response.writeHead(served.has(url) ? 200 : 404).end(served.get(url)),
  );
  let address;

  before(async () => {
    await once(server.listen(0, '127.0.0.1'), 'listening');
    address = `http://127.0.0.1:${server.address().port}`;
  });
  after(() => server.close());

  describe('with downloaded runtimes', () => {
    const UNIX = {
      'linux-amd64': 'linux-x64',
      'linux-arm64': 'linux-arm64',
      'darwin-amd64': 'darwin-x64',
      'darwin-arm64': 'darwin-arm64',
    };
    const version = process.version;
    let checkout;

    before(async () => {
      checkout = copyCheckout({ tools: true });
      // This machine's Node stands in for node.exe, so that the single-executable start-up can be run here.
      const files = { 'win-x64/node.exe': readFileSync(process.execPath) };
      for (const name of Object.values(UNIX)) {
        const folder = `node-${version}-${name}`;
        files[`${folder}.tar.gz`] = await tarball({
          [`${folder}/bin/node`]: name,
          [`${folder}/LICENSE`]: 'Node.js',
        });
      }
      for (const [name, bytes] of Object.entries(files)) served.set(`/${version}/${name}`, bytes);
      const lines = Object.entries(files).map(([name, bytes]) => `${sha256(bytes)}  ${name}\n`);
      served.set(`/${version}/SHASUMS256.txt`, lines.join(''));
    });

    async function pack(cwd, ...platforms) {
      const flags = ['--allow-unsupported-node', ...platforms.map((name) => `--platform=${name}`)];
      await runIn(cwd, 'npm', 'run', 'package', '--', '--download', `--node-dist=${address}`, ...flags);
      return parse(readFileSync(join(cwd, 'krew-manifest.yaml'), 'utf8')).spec.platforms;
    }

    async function unpack({ uri, sha256: checksum }) {
      const file = join(checkout, 'release', uri.split('/').at(-1));
      expect(sha256(readFileSync(file))).to.equal(checksum);
      const cwd = scratchDirectory();
      await extract({ file, cwd });
      return cwd;
    }

    it('gives each platform its own runtime, unchanged, in the same bytes every time', async () => {
      const platforms = await pack(checkout, ...Object.keys(UNIX));
      const runtimes = {};
      for (const platform of platforms) {
        const { os, arch } = platform.selector.matchLabels;
        runtimes[`${os}-${arch}`] = readFileSync(join(await unpack(platform), 'runtime/node'), 'utf8');
      }
      expect(runtimes).to.deep.equal(UNIX);

      const elsewhere = copyCheckout({ tools: true });
      utimesSync(join(elsewhere, 'LICENSE'), 1, 1);
      expect(await pack(elsewhere, 'linux-amd64')).to.deep.equal([platforms[0]]);
    });

    it('gives Windows an executable that starts the program through a link', async () => {
      const [platform] = await pack(checkout, 'windows-amd64');
      expect(platform.bin).to.equal('kubectl-safe_delete.exe');
      const link = join(scratchDirectory(), platform.bin);
      symlinkSync(join(await unpack(platform), platform.bin), link);
      const { stderr } = await runProgram('pod a --timeout=soon', {
        command: [link],
        env: { PATH: '' },
        exit: 2,
      });
      expect(stderr).to.include('--timeout does not take "soon"').and.not.include('Warning');
    });

    it('refuses a runtime that does not have its published checksum', async () => {
      served.set(`/${version}/node-${version}-darwin-x64.tar.gz`, 'damaged');
      expect(await rejection(pack(checkout, 'darwin-amd64'))).to.include(
        `has the checksum ${sha256('damaged')}`,
      );
    });
  });

  describe("and Node's end of life", () => {
    const on = (day, version) => () => requireSupportedNode(version, Date.parse(day));

    it('takes a long-term release until its last day', () => {
      expect(on('2027-04-29', '22.20.0')).not.to.throw();
      expect(on('2027-05-01', '22.20.0')).to.throw('Run this with Node 24 or 26.');
      for (const version of ['20.20.2', '25.9.0'])
        expect(on('2027-01-01', version)).to.throw('Run this with Node 22, 24, or 26.');
    });

    it('packs nothing once the Node that runs it has no support', async () => {
      const checkout = copyCheckout({ tools: true });
      const later = '--import=data:text/javascript,Date.now=()=>Date.UTC(2099)';
      expect(await rejection(runIn(checkout, process.execPath, later, 'scripts/package.js'))).to.include(
        `would have Node ${process.versions.node}, which is not known to get security fixes`,
      );
      expect(readdirSync(checkout)).not.to.include('release');
    });

    it('gives the image the Node of the archives, which the checks run on', () => {
      const read = (path) => readFileSync(join(ROOT, path), 'utf8');
      const jobsOf = (name) => parse(read(`.github/workflows/${name}.yaml`)).jobs;
      const major = jobsOf('release').package.steps.find(({ uses }) => uses?.includes('setup-node')).with[
        'node-version'
      ];
      const bases = [...read('Dockerfile').matchAll(/^FROM (\S+)/gm)].map(([, image]) => image);
      expect([...new Set(bases)]).to.deep.equal([`node:${major}-slim`]);
      expect(jobsOf('ci').check.strategy.matrix.include.map(({ node }) => node)).to.include(major);
    });
  });

  it('has workflows that actionlint accepts', async () => {
    const workflows = readdirSync(join(ROOT, '.github/workflows')).map((name) => `.github/workflows/${name}`);
    expect(workflows).to.have.length(2);
    expect(await runIn(ROOT, await findTool('actionlint'), ...workflows)).to.equal('');
  });

  it('can get its tools without conda, if they have their checksums', async () => {
    const { release, archive, checksums, member } = TOOLS.actionlint;
    const bytes = await tarball({ [member]: 'the tool' });
    const find = () =>
      findTool('actionlint', {
        env: { PATH: scratchDirectory(), XDG_CACHE_HOME: scratchDirectory() },
        github: address,
      });
    served.set(`/${release}/${archive}`, bytes).set(`/${release}/${checksums}`, sha256('another'));
    expect(await rejection(find())).to.include('published checksum');
    served.set(`/${release}/${checksums}`, `${sha256(bytes)}  ${archive}\n`);
    expect(readFileSync(await find(), 'utf8')).to.equal('the tool');
  });

  it('has a lock file that names no registry', () => {
    const { packages } = JSON.parse(readFileSync(join(ROOT, 'package-lock.json'), 'utf8'));
    expect(Object.keys(packages).filter((name) => packages[name].resolved)).to.deep.equal([]);
  });
});
