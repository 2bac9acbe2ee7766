import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect } from 'chai';
import { createClientCertificate } from '../support/certificates.js';
import { startFaultProxy } from '../support/fault-proxy.js';
import * as faults from '../support/faults.js';
import { startHttpProxy, startSocksProxy } from '../support/forward-proxies.js';
import {
  ClusterRole,
  ClusterRoleBinding,
  ConfigMap,
  customType,
  Deployment,
  grant,
  KEYS,
  Namespace,
  Secret,
  sleep,
  useCluster,
} from '../support/index.js';
import { kubeconfig, NAMESPACES, sideBySide, writeFiles } from '../support/side-by-side.js';
import { startWebProxy } from '../support/web.js';

const PLUGIN = fileURLToPath(new URL('../support/exec-plugin.js', import.meta.url));
const preload = (name) => `--import=${new URL(`../support/preload/${name}.js`, import.meta.url)}`;
const text = (path) => readFileSync(path, 'utf8');
const base64 = (content) => Buffer.from(content).toString('base64');

/** Passes a request on, and gives its response these Warning headers. */
const withWarnings =
  (...warning) =>
  async ({ forward, response }) => {
    const upstream = await forward();
    upstream.pipe(response.writeHead(upstream.statusCode, { ...upstream.headers, warning }));
  };

const DEPRECATION = 'Relic is deprecated; use Novelty';
const Relic = customType('old.example.com', 'Relic');
Object.assign(Relic.crd.spec.versions[0], { deprecated: true, deprecationWarning: DEPRECATION });

describe('connecting, beside kubectl', () => {
  let certificate, lab, admin, limited;
  const cluster = useCluster(async () => {
    certificate = await createClientCertificate('limited');
    return {
      ownProcess: true,
      audit: true,
      crds: [Relic],
      apiServerFlags: [`--client-ca-file=${certificate.ca}`],
    };
  });
  const { api } = cluster;
  const both = (setup, expected) => sideBySide(cluster, setup, expected);

  /** Files with one kubeconfig, whose context has these settings. */
  const config = ({ server = {}, user = admin } = {}) => ({
    config: kubeconfig({
      current: 'main',
      clusters: { main: { ...lab, ...server } },
      users: { main: user },
      contexts: { main: { cluster: 'main', user: 'main' } },
    }),
  });

  before(async () => {
    lab = { server: cluster.server, 'certificate-authority': cluster.caFile };
    admin = { token: cluster.tokens.admin };
    limited = { token: cluster.tokens.limited };
    for (const name of NAMESPACES.slice(1)) await cluster.namespace(name);
    await api.create(ClusterRoleBinding('limited', grant(ClusterRole('cluster-admin'), 'limited')));
  });

  describe('a kubeconfig', () => {
    const context = (namespace, user = 'me') => ({ cluster: 'lab', user, namespace });
    const several = () => ({
      a: kubeconfig({ contexts: { one: context('first') }, users: { me: limited } }),
      b: kubeconfig({
        current: 'one',
        contexts: { one: context('second'), two: context('second', 'other') },
        users: { me: { ...admin, as: 'nobody' }, other: admin },
        clusters: { lab },
      }),
      c: kubeconfig({ current: 'two', clusters: { lab: { server: `${cluster.server}/wrong` } } }),
      empty: '',
    });
    const env = { KUBECONFIG: 'missing:empty:a::b:c' };

    it('is merged from several files: the first entry wins whole, and missing files are skipped', () =>
      both({ files: several(), env }, { user: 'limited', namespace: 'first' }));

    it('gives way to --context, --user and -n', async () => {
      await both({ files: several(), env, args: ['--context=two'] }, { namespace: 'second' });
      await both({ files: several(), env, args: ['--user=other', '-n', 'default'] });
    });

    it('is read alone under --kubeconfig, which has to exist', async () => {
      await both({ files: { ...several(), ...config() }, env, args: ['--kubeconfig=config'] });
      await both({ files: config(), args: ['--kubeconfig=missing'] }, /Cannot read kubeconfig missing/);
    });

    it('is found in the home directory', () =>
      both({ files: { '.kube/config': config().config }, env: { KUBECONFIG: undefined } }));

    it('has paths that are relative to the file that holds them', () =>
      both({
        env: { KUBECONFIG: 'x/config:y/config' },
        files: {
          'x/config': kubeconfig({ clusters: { main: { ...lab, 'certificate-authority': 'ca' } } }),
          'x/ca': cluster.ca,
          'y/config': config({ user: { tokenFile: 'token' } }).config,
          'y/token': `${admin.token}\n`,
          token: limited.token,
        },
      }));

    it('must have what a flag names', async () => {
      for (const section of ['context', 'cluster', 'user']) {
        await both({ files: config(), args: [`--${section}=typo`] }, RegExp(`no ${section} named "typo"`));
      }
    });

    it('is an error when malformed, with the line but not its text', () =>
      both({ files: { config: `users:\n- user:\n    token: ${admin.token}: x\n` } }, /line 3/));
  });

  describe('credentials', () => {
    it('can be a client certificate: in files, inline or in flags', async () => {
      const { cert, key } = certificate;
      const inline = { 'client-certificate-data': base64(text(cert)), 'client-key-data': base64(text(key)) };
      const args = [`--client-certificate=${cert}`, `--client-key=${key}`];
      for (const setup of [
        { files: config({ user: { 'client-certificate': cert, 'client-key': key } }) },
        { files: config({ user: inline }) },
        { files: config({ user: {} }), args },
      ]) {
        await both(setup, { user: 'limited' });
      }
    });

    it('come from a token file, or from --token, before a token', async () => {
      const files = { ...config({ user: { ...admin, tokenFile: 'token' } }), token: limited.token };
      await both({ files }, { user: 'limited' });
      await both({ files: config(), args: [`--token=${limited.token}`] }, { user: 'limited' });
    });

    it('are the token while the token file is missing, and never an empty file', async () => {
      await both({ files: config({ user: { ...limited, tokenFile: 'missing' } }) }, { user: 'limited' });
      const user = {
        tokenFile: 'token',
        'client-certificate': certificate.cert,
        'client-key': certificate.key,
      };
      await both({ files: { ...config({ user }), token: '' } }, /token file \S+ is empty/);
    });

    it('are read again from a token file that was replaced', async () => {
      const proxy = await startFaultProxy(cluster, { http2: false });
      const home = writeFiles({
        ...config({ server: { server: proxy.server }, user: { tokenFile: 'token' } }),
        token: 'old',
      });
      const rotate = faults.after(() => writeFileSync(join(home, 'token'), admin.token));
      proxy.inject({}, rotate);
      const target = await api.create(ConfigMap('rotated'));

      await cluster.run('configmap rotated --yes', { home, kubeconfig: 'config', exit: 0 });

      expect(proxy.requests[0].status).to.equal(401);
      expect(await api.exists(target)).to.equal(false);
    });

    it('are reported when the server rejects them', () =>
      both({ files: config(), args: ['--token=wrong'] }, /did not accept the credentials/));

    it('can impersonate a user and groups', async () => {
      const args = ['--as=zoë', '--as-group=system:masters', '--as-group=a,b'];
      const as = { username: 'zoë', groups: ['system:masters', 'a,b', 'system:authenticated'] };
      await both({ files: config(), args }, { as });
      await both({ files: config({ user: { ...admin, as: 'zoë', 'as-groups': as.groups } }) }, { as });
      await both({ files: config(), args: ['--as-group=system:masters'] }, /without a user/);
    });

    it('can impersonate a UID and extra fields, and --as-group replaces the groups', () => {
      const extra = { 'example.com/scope (a%)': ['read', 'write'] };
      const user = { ...admin, as: 'me', 'as-uid': '7', 'as-groups': ['old'], 'as-user-extra': extra };
      const as = { username: 'me', uid: '7', groups: ['system:masters', 'system:authenticated'], extra };
      return both({ files: config({ user }), args: ['--as-group=system:masters'] }, { as });
    });
  });

  describe('an exec plugin', () => {
    const plugin = (answers, more, server) => ({
      ...config({
        server,
        user: {
          exec: {
            apiVersion: 'client.authentication.k8s.io/v1',
            command: './bin/login',
            args: ['--realm', 'a b'],
            env: [
              { name: 'ANSWERS', value: JSON.stringify(answers) },
              { name: 'LOG', value: 'log' },
            ],
            interactiveMode: 'IfAvailable',
            ...more,
          },
        },
      }),
      'bin/login': `#!/bin/sh\nexec node '${PLUGIN}' "$@"\n`,
      log: '',
    });
    const runsIn = ({ home }) =>
      text(join(home, 'log'))
        .split('\n')
        .slice(0, -1)
        .map((line) => JSON.parse(line));

    it('runs once, and is told what kubectl tells it', async () => {
      const runs = [];
      const extensions = [{ name: 'client.authentication.k8s.io/exec', extension: { audience: 'lab' } }];
      const files = plugin([admin], { provideClusterInfo: true }, { extensions });

      await both({ files, afterEach: (result) => runs.push(runsIn(result)) });

      expect(runs[1]).to.have.length(1).and.deep.equal(runs[0]);
    });

    it('can give a client certificate', () => {
      const answer = { clientCertificateData: text(certificate.cert), clientKeyData: text(certificate.key) };
      return both({ files: plugin([answer]) }, { user: 'limited' });
    });

    it('can answer in YAML, or in JSON with tabs', async () => {
      const answer = {
        apiVersion: 'client.authentication.k8s.io/v1',
        kind: 'ExecCredential',
        status: limited,
      };
      for (const content of [answer, JSON.stringify(answer, undefined, '\t')]) {
        const files = { ...plugin([]), 'bin/login': '#!/bin/sh\ncat answer\n', answer: content };
        await both({ files }, { user: 'limited' });
      }
    });

    it("is looked for on the user's PATH: not on the one that it is given, nor in the working directory", async () => {
      const script = (name) =>
        `#!/bin/sh\necho '${JSON.stringify({ apiVersion: 'client.authentication.k8s.io/v1', kind: 'ExecCredential', status: { token: cluster.tokens[name] } })}'\n`;
      const tools = writeFiles({ 'mine/sign-in': script('limited'), 'other/sign-in': script('admin') });
      const env = [{ name: 'PATH', value: join(tools, 'other') }];
      const files = plugin([], { command: 'sign-in', env });
      await both({ files, env: { PATH: join(tools, 'mine') } }, { user: 'limited' });
      await both({ files: { ...files, 'sign-in': script('admin') }, env: { PATH: '.' } }, /was not found/);
    });

    // kubectl is left out: it has the policy only from 1.35.
    it('runs only if the kuberc allows it, for completion too', async () => {
      const target = await api.create(ConfigMap('guarded'));
      const run = async (args, policy, exit) => {
        const home = writeFiles(plugin([admin]));
        const kuberc = { apiVersion: 'kubectl.config.k8s.io/v1beta1', kind: 'Preference', ...policy(home) };
        const env = { KUBERC: join(writeFiles({ kuberc }), 'kuberc') };
        const result = await cluster.run(args, { home, kubeconfig: 'config', env, exit });
        return { said: result.stderr.replace(/\s+/g, ' '), runs: runsIn(result).length };
      };
      const COMPLETE = ['__complete', 'configmap', ''];
      const denyAll = () => ({ credentialPluginPolicy: 'DenyAll' });
      const allow = (path) => (home) => ({
        credentialPluginPolicy: 'Allowlist',
        credentialPluginAllowlist: [{ command: join(home, path) }],
      });

      for (const policy of [denyAll, allow('other/login')]) {
        const { said, runs } = await run('configmap guarded --yes', policy, 1);
        expect(said).to.match(/credential plugin "\S+bin\/login" is not allowed by the kuberc/);
        expect(runs).to.equal(0);
      }
      expect(await run(COMPLETE, denyAll)).to.include({ runs: 0 });
      expect(await run(COMPLETE, allow('bin/login'))).to.include({ runs: 1 });
      expect(await run(`configmap guarded --dry-run --token=${admin.token}`, denyAll, 0)).to.include({
        runs: 0,
      });
      expect(await run('configmap guarded --yes', allow('bin/login'), 0)).to.include({ runs: 1 });
      expect(await api.exists(target)).to.equal(false);
    });

    it('does not run under --token', () =>
      both({
        files: plugin([limited]),
        args: [`--token=${admin.token}`],
        afterEach: (result) => expect(runsIn(result)).to.deep.equal([]),
      }));

    it('runs again after a 401', () =>
      both({
        files: plugin([{ token: 'revoked' }, admin]),
        afterEach: (result) => expect(runsIn(result)).to.have.length(2),
      }));

    it('does not run on and on while the server rejects what it gives', async () => {
      const result = await both({ files: plugin([{ token: 'revoked' }]) }, /did not accept the credentials/);
      expect(runsIn(result).length).to.be.within(2, 3);
    });

    it('runs again when its token has expired', async () => {
      const proxy = await startFaultProxy(cluster, { http2: false });
      const lifeMs = 2000;
      const outlast = faults.after(() => sleep(lifeMs));
      proxy.inject(
        ({ verb, headers }) => verb === 'discover' && headers.authorization.endsWith(limited.token),
        outlast,
        Infinity,
      );
      const files = plugin([{ ...limited, lifeMs }, admin], {}, { server: proxy.server });

      await both({ files, afterEach: (result) => expect(runsIn(result)).to.have.length(2) });
    });

    it('can prompt at a terminal, and leaves it fit for the confirmation', async () => {
      const files = plugin([{ prompt: 'Password: ' }], { interactiveMode: 'Always' });
      for (const command of [[cluster.binaries.kubectl, 'delete'], undefined]) {
        const target = await api.create(ConfigMap('prompted'));
        const home = writeFiles(files);
        const terminal = cluster.terminal('configmap prompted', { command, home, kubeconfig: 'config' });
        await terminal.untilOutput('Password: ');
        terminal.type(admin.token + KEYS.enter);
        if (!command) {
          await terminal.untilOutput(/y\/N/i);
          terminal.type(`y${KEYS.enter}`);
        }
        expect(await terminal.done).to.include({ code: 0 });
        expect(await api.exists(target)).to.equal(false);
      }
      await both({ files }, /needs a terminal/);
    });

    it('is named when it is missing, fails or prints something else', async () => {
      const missing = plugin([], { command: 'no-such-login', installHint: 'Get it from the wiki' });
      await both({ files: missing }, /"no-such-login" was not found.*Get it from the wiki/);
      const script = (line) => ({ files: { ...plugin([]), 'bin/login': `#!/bin/sh\n${line}\n` } });
      await both(script('echo session over >&2; exit 7'), /session over.*exit code 7/);
      await both(script(`echo ${admin.token}`), /did not print JSON/);
    });
  });

  describe("a kuberc's defaults for kubectl delete", () => {
    const homeWith = (defaults, version = 'v1beta1') => {
      const options = Object.entries(defaults).map(([name, value]) => ({ name, default: value }));
      const section =
        version === 'v1alpha1'
          ? { overrides: [{ command: 'delete', flags: options }] }
          : {
              defaults: [
                { command: 'get', options: [{ name: 'context', default: 'other' }] },
                { command: 'delete', options },
              ],
            };
      const kuberc = { apiVersion: `kubectl.config.k8s.io/${version}`, kind: 'Preference', ...section };
      return writeFiles({ '.kube/kuberc': kuberc });
    };

    it('stop a run that would delete elsewhere, or for real, until the flag is given', async () => {
      const here = await api.create(ConfigMap('twin', { namespace: 'default' }));
      const there = await api.create(ConfigMap('twin', { namespace: 'first' }));
      const home = homeWith({ namespace: 'first' });
      for (const [flag, where] of [
        ['--namespace', home],
        ['--dry-run', homeWith({ 'dry-run': 'server' }, 'v1alpha1')],
        ['--token', homeWith({ token: 'hunter2' }, 'v1')],
      ]) {
        const { stderr } = await cluster.run('configmap twin --yes', { home: where, exit: 2 });
        expect(stderr).to.include(flag).and.include('kuberc').and.not.include('hunter2');
      }
      await cluster.run('configmap twin --yes -n first', { home, exit: 0 });
      expect([await api.exists(here), await api.exists(there)]).to.deep.equal([true, false]);
    });

    it('are no obstacle where they choose neither the cluster nor the objects', async () => {
      await api.create(ConfigMap('asked', { namespace: 'default' }));
      const home = homeWith({ interactive: 'true', 'dry-run': 'none', wait: 'false' });
      await cluster.run('configmap asked --yes', { home, exit: 0 });
    });
  });

  describe('the server', () => {
    const withoutCa = { 'certificate-authority': undefined };

    it('is chosen by --cluster, or by --server with no kubeconfig at all', async () => {
      const files = config({ server: { server: `${cluster.server}/wrong` } });
      files.config.clusters.push({ name: 'right', cluster: lab });
      await both({ files }, /not a Kubernetes API server/);
      await both({ files, args: ['--cluster=right'] });
      const args = [`--server=${cluster.server}`, `--token=${admin.token}`, '--certificate-authority=ca'];
      await both({ files: { ca: cluster.ca }, args });
    });

    it('can have a path prefix', async () => {
      const { server } = await startFaultProxy(cluster, { prefix: '/k8s/clusters/c-1', http2: false });
      await both({ files: config({ server: { server: `${server}/` } }) });
    });

    it('must be trusted, unless --insecure-skip-tls-verify says otherwise', async () => {
      const files = { ...config({ server: { 'certificate-authority': certificate.ca } }), ca: cluster.ca };
      await both({ files }, /Cannot make a trusted connection/);
      await both({ files: config({ server: withoutCa }) }, /Cannot make a trusted connection/);
      await both({ files, args: ['--certificate-authority=ca'] });
      await both({ files, args: ['--insecure-skip-tls-verify'] });
      await both({ files: config({ server: { 'insecure-skip-tls-verify': true } }) }, /cannot be used with/);
    });

    it("is trusted by the system's authorities, unless the kubeconfig has its own", async () => {
      const store = { 'store/company.pem': cluster.ca, 'store/other.pem': text(certificate.ca) };
      const files = { ...config({ server: withoutCa }), ...store };
      await both({ files, env: { SSL_CERT_FILE: 'store/company.pem' } });
      await both({ files, env: { SSL_CERT_DIR: 'missing:store' } });
      await both({ files, env: { SSL_CERT_FILE: 'store/other.pem' } }, /Cannot make a trusted connection/);
      await both(
        {
          files: { ...config({ server: { 'certificate-authority': certificate.ca } }), ...store },
          env: { SSL_CERT_DIR: 'store', NODE_EXTRA_CA_CERTS: cluster.caFile },
        },
        /Cannot make a trusted connection/,
      );
    });

    it('is trusted by NODE_EXTRA_CA_CERTS', async () => {
      const object = await api.create(ConfigMap('extra', { namespace: 'default' }));
      await cluster.run('configmap extra --yes', {
        home: writeFiles(config({ server: withoutCa })),
        env: { KUBECONFIG: 'config', NODE_EXTRA_CA_CERTS: cluster.caFile },
        nodeFlags: [],
        exit: 0,
      });
      expect(await api.exists(object)).to.equal(false);
    });

    it('is checked against tls-server-name, which --server sets aside', async () => {
      const named = (name) => config({ server: { 'tls-server-name': name } });
      await both({ files: named('kubernetes.default') });
      await both({ files: named('other.invalid') }, /other\.invalid/);
      await both({ files: named('other.invalid'), args: [`--server=${cluster.server}`] });
    });

    it('is given up on after --request-timeout', async () => {
      const proxy = await startFaultProxy(cluster, { http2: false });
      proxy.inject({}, faults.hang, Infinity);
      const files = config({ server: { server: proxy.server } });
      await both({ files, args: ['--request-timeout=300ms'] }, /no answer in 0\.3s/);
    });

    it('is reported after a few attempts when nothing listens', async () => {
      const proxy = await startFaultProxy(cluster, { http2: false });
      proxy.stop();
      const files = config({ server: { server: proxy.server } });
      const { stderr } = await both({ files, args: ['-v=6'] }, /Cannot reach .*ECONNREFUSED/);
      expect(stderr.match(/GET \S+\/apis /g).length).to.be.within(1, 3);
    });
  });

  describe('a proxy', () => {
    const behind = (host, more) =>
      config({
        server: { server: `https://${host}:${cluster.port}`, 'tls-server-name': 'kubernetes', ...more },
      });
    const usedOnlyFor = (proxy, tunnel) => () => {
      const tunnels = proxy.tunnels.splice(0);
      expect(tunnels).not.to.have.length(0);
      for (const each of tunnels) expect(each).to.deep.include(tunnel);
    };

    it('is taken from proxy-url, with its login, whatever NO_PROXY says', async () => {
      const proxy = await startHttpProxy(cluster);
      await both({
        files: behind('api.invalid', { 'proxy-url': `http://me:p%40ss@${proxy.address}` }),
        env: { NO_PROXY: '*' },
        afterEach: usedOnlyFor(proxy, {
          target: `api.invalid:${cluster.port}`,
          authorization: `Basic ${base64('me:p@ss')}`,
        }),
      });
    });

    it("can speak TLS, and is then trusted by the system's authorities", async () => {
      const proxy = cluster.track(await startWebProxy(cluster, { secure: true }));
      const object = await api.create(ConfigMap('proxied', { namespace: 'default' }));
      const home = writeFiles({
        ...behind('api.invalid', { 'proxy-url': proxy.url }),
        'store/proxy.pem': text(proxy.caFile),
      });
      const run = (env, exit) =>
        cluster.run('configmap proxied --yes', {
          home,
          env: { KUBECONFIG: 'config', ...env },
          nodeFlags: [],
          exit,
        });
      expect((await run({}, 1)).stderr).to.include('Cannot make a trusted connection');
      await run({ SSL_CERT_DIR: 'store' }, 0);
      expect(await api.exists(object)).to.equal(false);
    });

    it('can speak SOCKS5', async () => {
      const proxy = await startSocksProxy(cluster);
      await both({
        files: behind('api.invalid', { 'proxy-url': `socks5://${proxy.address}` }),
        afterEach: usedOnlyFor(proxy, { target: `api.invalid:${cluster.port}` }),
      });
    });

    it('is taken from HTTPS_PROXY, except for loopback and what NO_PROXY lists', async () => {
      const proxy = await startHttpProxy(cluster);
      const env = { HTTPS_PROXY: proxy.address, NO_PROXY: 'example.invalid' };
      // This address leads to the control plane too, and does not count as loopback.
      const files = behind('0.0.0.0');
      await both({ files, env, afterEach: usedOnlyFor(proxy, { target: `0.0.0.0:${cluster.port}` }) });
      await both({ files, env: { ...env, NO_PROXY: 'example.invalid, 0.0.0.0/8' } });
      await both({ files: config(), env });
      expect(proxy.tunnels).to.deep.equal([]);
    });
  });

  describe("the server's warnings", () => {
    const warningsIn = ({ stderr }) => stderr.match(/(?<=^Warning: ).*/gm) ?? [];

    it("are shown once, and beside the JSON, for a root's deprecated type", async () => {
      const namespace = await cluster.namespace();
      await api.createAll(['a', 'b', 'c', 'd'].map((name) => Relic(name, { namespace })));

      const theirs = await cluster.kubectl(`delete relic a b -n ${namespace}`, { exit: 0 });
      const ours = await cluster.run(`relic c d -n ${namespace} --yes -o json`, { exit: 0 });

      expect(warningsIn(ours)).to.deep.equal(warningsIn(theirs)).and.deep.equal([DEPRECATION]);
      expect(JSON.stringify(ours.json)).not.to.include(DEPRECATION);
    });

    it('are not shown for a type that was only scanned or reached, nor for a hold', async () => {
      const namespace = await cluster.namespace();
      const labels = { 'pod-security.kubernetes.io/warn': 'restricted' };
      await api.patch(Namespace(namespace), { metadata: { labels } });
      for (const name of ['theirs', 'ours']) {
        await api.create(Relic(name, { controller: await api.create(Deployment(name, { namespace })) }));
      }
      const patched = await cluster.kubectl(`annotate deployment theirs a=b -n ${namespace}`, { exit: 0 });
      expect(warningsIn(patched).join()).to.include('would violate PodSecurity');

      const theirs = await cluster.kubectl(`delete deployment theirs -n ${namespace}`, { exit: 0 });
      const ours = await cluster.run(`deployment ours -n ${namespace} --yes`, { exit: 0 });

      expect(ours.stderr).to.include('Relic');
      expect(warningsIn(ours)).to.deep.equal(warningsIn(theirs)).and.deep.equal([]);
    });

    it('are read as kubectl reads them, on discovery and on a delete, however long', async () => {
      const proxy = await startFaultProxy(cluster, { http2: false });
      const long = 'x'.repeat(20_000);
      const escaped = Buffer.from('299 - "zoë said \\"no\\", twice", 110 - "stale"').toString('latin1');
      proxy.inject({ verb: 'discover' }, withWarnings('299 - "log in again soon"'), Infinity);
      proxy.inject({ verb: 'delete' }, withWarnings(escaped, 'malformed', `299 - "${long}"`), Infinity);

      await both({
        files: config({ server: { server: proxy.server } }),
        afterEach: (result) =>
          expect(warningsIn(result)).to.deep.equal(['log in again soon', 'zoë said "no", twice', long]),
      });
    });

    it("are shown for a member's delete, as plain text above the live view", async () => {
      const namespace = await cluster.namespace();
      const root = await api.create(ConfigMap('root', { namespace }));
      const slow = await api.create(Secret('slow', { controller: root, finalizers: ['example.com/slow'] }));
      const proxy = await startFaultProxy(cluster, { http2: false });
      const warn = withWarnings(Buffer.from('299 - "in use\u009b2J\u202e"').toString('latin1'));
      let terminal;
      const inLiveView = async (exchange) => {
        await terminal.untilOutput('Deleting: ');
        await warn(exchange);
      };
      proxy.inject({ verb: 'delete', resource: 'secrets', dryRun: false }, inLiveView);

      terminal = cluster.terminal(`configmap root -n ${namespace} --yes`, { kubeconfig: proxy.kubeconfig });
      await terminal.untilOutput('Warning: ');
      await api.patch(slow, { metadata: { finalizers: null } });

      const { code, raw } = await terminal.done;
      expect(code).to.equal(0);
      const ERASED_LINE = '\x1b[A\x1b[K';
      expect(raw).to.include(`${ERASED_LINE}Warning: in use\\u009b2J\\u202e\r\n`);
    });
  });

  it('logs each request under -v, without credentials', async () => {
    const proxy = await startHttpProxy(cluster);
    const server = {
      'proxy-url': `http://me:hunter2@${proxy.address}`,
    };

    const { stderr, stdout } = await both({ files: config({ server }), args: ['-v=9'] });

    expect(stderr).to.match(/DELETE \S+\/configmaps\/target-\d+ 200/);
    expect(stdout).not.to.include('DELETE');
    expect(stderr).not.to.match(/hunter2|bearer/i);
  });

  // kubectl is left out of these: it reads a Pod's credentials from a fixed path, and dials localhost:8080.
  describe('without a kubeconfig', () => {
    const inPod = () => ({
      NODE_OPTIONS: preload('pod'),
      SERVICE_ACCOUNT: writeFiles({ token: admin.token, 'ca.crt': cluster.ca, namespace: 'second' }),
      KUBERNETES_SERVICE_HOST: '127.0.0.1',
      KUBERNETES_SERVICE_PORT: `${cluster.port}`,
    });

    it("uses a Pod's credentials and namespace", async () => {
      const targets = await api.createAll(NAMESPACES.map((namespace) => ConfigMap('pod', { namespace })));

      await cluster.run('configmap pod --yes', { kubeconfig: undefined, env: inPod(), exit: 0 });

      expect(await Promise.all(targets.map(api.exists))).to.deep.equal([true, true, false]);
    });

    it('connects to nothing where no server is configured', async () => {
      const run = (files, env) =>
        cluster.run('configmap a --yes', {
          home: writeFiles(files),
          kubeconfig: 'config',
          env: { ...env, NODE_OPTIONS: `${env?.NODE_OPTIONS ?? ''} ${preload('no-network')}` },
          exit: 1,
        });
      const dangling = { config: kubeconfig({ current: 'a', contexts: { a: { cluster: 'removed' } } }) };

      expect((await run(config())).stderr).to.include('CONNECTION ATTEMPTED');
      for (const [message, files, env] of [
        ['No cluster is configured', {}, { KUBECONFIG: undefined }],
        ['No cluster is configured', { config: '' }],
        ['no current context', { config: { ...config().config, 'current-context': '' } }],
        ['leads to no cluster', dangling],
        ['leads to no cluster', dangling, inPod()],
      ]) {
        expect((await run(files, env)).stderr)
          .to.include(message)
          .and.not.include('CONNECTION ATTEMPTED');
      }
    });
  });
});
