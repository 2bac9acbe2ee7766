import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect } from 'chai';
import { stringify } from 'yaml';
import {
  concurrently,
  ConfigMap,
  HOLD,
  Namespace,
  PROGRAM,
  scratchDirectory,
  Secret,
  useCluster,
} from '../support/index.js';
import { startSocksProxy } from '../support/forward-proxies.js';
import { redirect, startWebProxy, startWebServer, WEB_HOST } from '../support/web.js';

const KUSTOMIZATION = { apiVersion: 'kustomize.config.k8s.io/v1beta1', kind: 'Kustomization' };
const lines = (text) => text.split('\n').filter(Boolean);

function directoryWith(files) {
  const directory = scratchDirectory();
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(directory, path)), { recursive: true });
    writeFileSync(join(directory, path), stringify(content));
  }
  return directory;
}

describe('kustomizations, URLs and completion', () => {
  const cluster = useCluster();
  const { api } = cluster;
  const serve = async (...args) => cluster.track(await startWebServer(...args));

  it('deletes what kubectl apply -k made, and not the namesake of its base', async () => {
    const namespace = await cluster.namespace();
    const cwd = directoryWith({
      'base/kustomization.yaml': { resources: ['web.yaml'] },
      'base/web.yaml': ConfigMap('web'),
      'my overlay/kustomization.yaml': {
        namespace,
        namePrefix: 'test-',
        resources: ['../base'],
        secretGenerator: [{ name: 'login', literals: ['password=hunter2'] }],
      },
    });
    await api.create(ConfigMap('web', { namespace }));
    await cluster.kubectl(['apply', '-k', 'my overlay'], { cwd, exit: 0 });

    const { output } = await cluster.run(['-k', 'my overlay', '--yes'], { cwd, viaKubectl: true, exit: 0 });

    expect(output).to.include('test-web').and.include('test-login-');
    const left = [...(await api.list(ConfigMap, { namespace })), ...(await api.list(Secret, { namespace }))];
    const names = left.map(({ metadata }) => metadata.name);
    expect(names.filter((name) => name !== 'kube-root-ca.crt')).to.deep.equal(['web']);
  });

  it('says what is wrong with a kustomization, or with giving one to -f', async () => {
    const namespace = await cluster.namespace();
    const web = await api.create(ConfigMap('web', { namespace }));
    const cwd = directoryWith({
      'typed/kustomization.yaml': { ...KUSTOMIZATION, resources: ['a.yaml'] },
      'typed/a.yaml': web,
      'bare/kustomization.yml': { resources: ['gone.yaml'] },
      'literal/kustomization.yaml': { secretGenerator: [{ name: 'a', literals: ['hunter2'] }] },
      'patch/kustomization.yaml': { patches: [{ patch: 'stringData: {password: hunter2}' }] },
      'env/kustomization.yaml': { secretGenerator: [{ name: 'a', envs: ['a.env'] }] },
      'nameless/kustomization.yaml': { resources: ['a.yaml'] },
      'nameless/a.yaml': { apiVersion: 'v1', kind: 'Secret', stringData: { password: 'hunter2' } },
    });
    writeFileSync(join(cwd, 'env/a.env'), 'password=hunter2\xff\n', 'latin1');
    const refused = (args, words, options) => async () => {
      const run = await cluster.run(`${args} --yes`, { cwd, viaKubectl: true, exit: 1, ...options });
      expect(run.stderr).to.include(words).and.not.include('hunter2');
    };

    await concurrently({
      directory: refused('-f typed', 'use -k typed'),
      'no kind': refused('-f bare/kustomization.yml', 'use -k bare'),
      piped: refused('-f -', 'to -k', { input: stringify(KUSTOMIZATION) }),
      'a missing resource': refused('-k bare', 'gone.yaml'),
      'a bad literal': refused('-k literal', 'literal source'),
      'a bad patch': refused('-k patch', 'PatchTransformer'),
      'a bad env file': refused('-k env', 'a line has invalid utf8'),
      'a bad Secret': refused('-k nameless', 'missing metadata.name'),
      'no kubectl': refused('-k typed', 'no kubectl on PATH', { viaKubectl: false, env: { PATH: cwd } }),
    });
    expect(await api.exists(web)).to.equal(true);
  });

  it('still takes a directory for -f if all that it reads are manifests', async () => {
    const namespace = await cluster.namespace();
    const [a, b, c] = await api.createAll(['a', 'b', 'c'].map((name) => ConfigMap(name, { namespace })));
    const cwd = directoryWith({
      'unread/Kustomization': { resources: ['a.yaml'] },
      'unread/a.yaml': a,
      'named/kustomization.yaml': { ...KUSTOMIZATION, metadata: { name: 'app' } },
      'named/b.yaml': b,
      'object/kustomization.yaml': c,
    });

    const { stderr } = await cluster.run('-f unread,named,object --ignore-not-found --yes', { cwd, exit: 0 });

    expect(stderr).to.include('use -k unread').and.include('use -k named').and.not.include('-k object');
    expect(await api.remaining([a, b, c])).to.deep.equal([]);
  });

  it("deletes what a URL has, through proxies and a redirect, with none of the cluster's credentials", async () => {
    const object = await api.create(ConfigMap('web', { namespace: await cluster.namespace() }));
    const web = await serve({ '/latest': redirect('/v1'), '/v1': stringify(object) }, { secure: true });
    const proxy = cluster.track(await startWebProxy(web));
    const socks = await startSocksProxy({ port: web.port, track: cluster.track });
    const env = { HTTPS_PROXY: proxy.url, NODE_EXTRA_CA_CERTS: web.caFile };
    const args = `-f https://${WEB_HOST}/latest?token=hunter2 --as=admin --as-group=system:masters -v`;

    const unasked = await cluster.run(args, {
      env: { ...env, HTTPS_PROXY: `socks5://${socks.address}` },
      exit: 3,
    });
    expect(unasked.output).to.include(`https://${WEB_HOST}/latest?REDACTED`);
    const { output } = await cluster.run(`${args} --yes -o json`, { env, exit: 0 });

    expect(await api.exists(object)).to.equal(false);
    expect(unasked.output + output).to.not.include('hunter2');
    expect([socks.tunnels[0].target, proxy.requests[0].url]).to.deep.equal(Array(2).fill(`${WEB_HOST}:443`));
    expect(web.requests[0].url).to.equal('/latest?token=hunter2');
    expect(JSON.stringify([proxy.requests, web.requests]))
      .to.not.include(cluster.tokens.admin)
      .and.not.match(/authorization|impersonate/);
  });

  it("trusts a URL by the system's authorities, directly and through a proxy", async () => {
    const object = await api.create(ConfigMap('web', { namespace: await cluster.namespace() }));
    const web = await serve({ '/a': stringify(object) }, { secure: true });
    const proxy = cluster.track(await startWebProxy(web, { secure: true }));
    const options = (env) => ({ env: { SSL_CERT_FILE: web.caFile, ...env }, nodeFlags: [], exit: 0 });

    expect((await cluster.run(`-f ${web.url}/a --dry-run`, options())).stdout).to.include('ConfigMap/web');
    const proxied = options({ HTTPS_PROXY: proxy.url, SSL_CERT_DIR: dirname(proxy.caFile) });
    await cluster.run(`-f https://${WEB_HOST}/a --yes`, proxied);
    expect(await api.exists(object)).to.equal(false);
  });

  it('deletes nothing if a URL cannot be trusted or read', async () => {
    const object = await api.create(ConfigMap('web', { namespace: await cluster.namespace() }));
    const plain = await serve({ '/a': stringify(object) });
    const pages = { '/a': stringify(object), '/down': redirect(`${plain.url}/a`), '/bad': 'a: [' };
    const { url, caFile } = await serve(pages, { secure: true });
    const refused = (args, words, options) => async () => {
      const env = { NODE_EXTRA_CA_CERTS: caFile };
      const { stderr } = await cluster.run(`${args} --yes`, { env, exit: 1, ...options });
      expect(stderr).to.include(words).and.not.include('hunter2');
    };

    await concurrently({
      untrusted: refused(`-f ${url}/a -s ${cluster.server} --insecure-skip-tls-verify`, 'not trusted', {
        env: {},
      }),
      downgraded: refused(`-f ${url}/down`, 'from https to http'),
      'one of two': refused(`-f ${url}/a -f ${url}/bad?key=hunter2`, '/bad?REDACTED:1:'),
      'no -f': refused(`${url}/a?key=hunter2`, 'Put -f before', { exit: 2 }),
    });
    expect(plain.requests).to.deep.equal([]);
    expect(await api.exists(object)).to.equal(true);
  });

  it('completes the flags, and the finalizers that could be stripped', async () => {
    const namespace = await cluster.namespace('stuck');
    const [stuck] = await api.createAll([
      Secret('stuck', { namespace, finalizers: ['a.example.com/stuck', HOLD] }),
      ConfigMap('root', { namespace, finalizers: ['a.example.com/root'] }),
      ConfigMap('other', { namespace, finalizers: ['a.example.com/other'] }),
    ]);
    await api.delete(stuck);
    await api.create(Namespace('calm'));
    const env = { PATH: [dirname(PROGRAM), dirname(process.execPath)].join(':') };
    const complete = async (words) => {
      const args = ['__complete', 'safe-delete', ...words.split(' ')];
      return lines((await cluster.kubectl(args, { env, exit: 0 })).stdout).map((line) => line.split('\t')[0]);
    };

    expect(await complete('--')).to.include.members(
      ['kustomize', 'helm', 'no-hooks', 'keep-history', 'older-than', 'skip-refused', 'exit-code'].map(
        (name) => `--${name}`,
      ),
    );
    const answers = {
      '-k ': [':16'],
      '-k dir ': [':4'],
      '--older-than 3': ['3d', '30d', ':4'],
      'cm root -n stuck --strip-finalizer ': ['a.example.com/root', 'a.example.com/stuck', ':4'],
      'ns stuck --strip-finalizer=x,a': ['x,a.example.com/stuck', ':4'],
      '-f a.yaml -n calm --strip-finalizer ': [':4'],
    };
    // One at a time, since completion answers with what it has read after a few seconds.
    for (const [words, answer] of Object.entries(answers))
      expect(await complete(words), words).to.deep.equal(answer);
  });
});
