// A real etcd, kube-apiserver and kube-controller-manager on loopback.
import { generateKeyPairSync, randomBytes, randomInt } from 'node:crypto';
import { once } from 'node:events';
import { closeSync, existsSync, mkdirSync, openSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { createApi } from './api.js';
import { findBinaries } from './binaries.js';
import { createServerCertificate } from './certificates.js';
import { ConfigMap, CustomResourceDefinition, ServiceAccount } from './objects.js';
import { scratchDirectory, spawnReaped } from './scratch.js';
import { waitFor } from './wait.js';

/** `admin` and `limited` (no rights until a test grants some) run the program; `operator` is the tests' own. */
const USERS = ['admin', 'limited', 'operator', 'controllers'];

/** The names in the certificate that the API server would make for itself. */
const HOSTS = [
  '127.0.0.1',
  '10.96.0.1',
  'localhost',
  'kubernetes',
  'kubernetes.default',
  'kubernetes.default.svc',
];

/**
 * These servers live for minutes, so memory is cheaper than collecting it. Several run at once, so a second
 * thread would mostly spin while it looks for work.
 */
const GO_SETTINGS = { GOGC: '400', GOMAXPROCS: '1' };

/**
 * The volume controller's two workers often collide when they bind a claim, and it tries again only at its next resync,
 * which is usually up to 15 s away.
 */
const QUICK_CONTROLLERS = ['--kube-api-qps=500', '--kube-api-burst=1000', '--pvclaimbinder-sync-period=1s'];

const AUDIT_POLICY = {
  apiVersion: 'audit.k8s.io/v1',
  kind: 'Policy',
  omitStages: ['RequestReceived'],
  rules: [
    {
      level: 'Request',
      users: ['admin', 'limited'],
      verbs: ['delete', 'deletecollection', 'patch', 'update'],
    },
    { level: 'Metadata', users: ['admin', 'limited'] },
  ],
};

/**
 * Options: `crds` (custom types or definitions), `audit`, `apiServerFlags`, `controllerFlags`, `scheduler`, and
 * `stock`, which keeps the rate limits, the resync, the RSA certificate, etcd's fsync and Go's settings as they are shipped.
 */
export async function startControlPlane(options = {}) {
  const binaries = await findBinaries();
  for (let attempt = 1; ; attempt++) {
    const plane = new ControlPlane(binaries, options);
    try {
      return await plane.start();
    } catch (error) {
      await plane.stop();
      if (attempt === 5 || !error.message.includes('address already in use')) throw error;
    }
  }
}

class ControlPlane {
  #options;
  #running = new Map();
  #etcdUrl;

  constructor(binaries, options) {
    this.#options = options;
    this.binaries = binaries;
    this.directory = scratchDirectory('control-plane');
    this.context = 'lab';
    this.caFile = this.#file('certs/apiserver.crt');
    this.kubeconfig = this.kubeconfigOf('admin');
    this.tokens = Object.fromEntries(USERS.map((user) => [user, randomBytes(16).toString('hex')]));
  }

  async start() {
    const first = await freePorts(3);
    this.port = first;
    this.server = `https://127.0.0.1:${first}`;
    this.#etcdUrl = `http://127.0.0.1:${first + 1}`;
    this.#writeFiles();
    if (!this.#options.stock) await this.#writeCertificate();
    const peer = `http://127.0.0.1:${first + 2}`;
    this.#spawn('etcd', [
      `--data-dir=${this.#file('etcd')}`,
      `--listen-client-urls=${this.#etcdUrl}`,
      `--advertise-client-urls=${this.#etcdUrl}`,
      `--listen-peer-urls=${peer}`,
      `--initial-advertise-peer-urls=${peer}`,
      `--initial-cluster=default=${peer}`,
      ...(this.#options.stock ? [] : ['--unsafe-no-fsync']),
    ]);
    await this.startApiServer();
    // The garbage collector learns of later CRDs only after 30 s.
    await this.install(this.#options.crds ?? []);
    await this.#startControllers();
    if (this.#options.scheduler) this.#spawn('scheduler', this.#controllerFlags());
    return this;
  }

  /** Also after `stopApiServer`: on the same port, with the same data and certificate. */
  async startApiServer() {
    const { audit, apiServerFlags = [] } = this.#options;
    this.#spawn('apiServer', [
      `--etcd-servers=${this.#etcdUrl}`,
      '--bind-address=127.0.0.1',
      '--advertise-address=127.0.0.1',
      '--endpoint-reconciler-type=none',
      `--secure-port=${this.port}`,
      `--cert-dir=${this.#file('certs')}`,
      `--token-auth-file=${this.#file('tokens.csv')}`,
      '--authorization-mode=RBAC',
      '--service-cluster-ip-range=10.96.0.0/16',
      '--service-account-issuer=https://lab.invalid',
      `--service-account-key-file=${this.#file('accounts.key')}`,
      `--service-account-signing-key-file=${this.#file('accounts.key')}`,
      ...(audit ? [`--audit-policy-file=${this.#file('audit.json')}`] : []),
      ...(audit ? [`--audit-log-path=${this.#file('audit.log')}`] : []),
      ...apiServerFlags,
    ]);
    // The key is written after the certificate.
    await this.until('a certificate', () => existsSync(this.#file('certs/apiserver.key')));
    this.ca = readFileSync(this.caFile, 'utf8');
    this.api ??= createApi({ server: this.server, ca: this.ca, token: this.tokens.operator });
    await this.until('the API server', () => this.api.request('GET', '/readyz').catch(() => false));
  }

  stopApiServer() {
    return this.#kill('apiServer');
  }

  async restartApiServer() {
    await this.stopApiServer();
    await this.startApiServer();
  }

  /** Creates CRDs, and waits until they are served. */
  async install(types) {
    const names = new Set();
    for (const type of types) names.add((await this.api.create(type.crd ?? type)).metadata.name);
    const established = ({ status }) =>
      status.conditions?.some((c) => c.type === 'Established' && c.status === 'True');
    await this.until('the CRDs', async () =>
      (await this.api.list(CustomResourceDefinition)).every(
        (crd) => !names.has(crd.metadata.name) || established(crd),
      ),
    );
  }

  kubeconfigOf(user) {
    return this.#file(`${user}.kubeconfig`);
  }

  /** Writes another kubeconfig, for example with a proxy as `server`, and gives its path. */
  writeKubeconfig({
    user = 'admin',
    server = this.server,
    namespace = 'default',
    context = this.context,
    file,
  } = {}) {
    file ??= this.#file(`${randomBytes(6).toString('hex')}.kubeconfig`);
    const config = {
      apiVersion: 'v1',
      kind: 'Config',
      'current-context': context,
      clusters: [{ name: context, cluster: { server, 'certificate-authority': this.caFile } }],
      contexts: [{ name: context, context: { cluster: context, user, namespace } }],
      users: [{ name: user, user: { token: this.tokens[user] } }],
    };
    writeFileSync(file, JSON.stringify(config, null, 2), { mode: 0o600 });
    return file;
  }

  /** The audit events of `admin` and `limited`, one for each request. Needs `audit: true`. */
  requests() {
    const lines = readFileSync(this.#file('audit.log'), 'utf8').split('\n').slice(0, -1);
    const events = lines.map((line) => JSON.parse(line));
    return [...new Map(events.map((event) => [event.auditID, event])).values()];
  }

  /** Starts one more server, which ends with the others. `until` fails with its log if it ends sooner. */
  startServer(name, file, args, variables) {
    const log = openSync(this.#file(`${name}.log`), 'w');
    const env = { ...(!this.#options.stock && GO_SETTINGS), ...variables };
    const child = spawnReaped(file, args, { env, cwd: this.directory, stdio: ['ignore', log, log] });
    child.on('error', (error) => writeFileSync(this.#file(`${name}.log`), error.message));
    closeSync(log);
    this.#running.set(name, child);
  }

  async stop() {
    this.api?.close();
    await Promise.all([...this.#running.keys()].map((name) => this.#kill(name)));
    rmSync(this.directory, { recursive: true, force: true });
  }

  #controllerFlags() {
    return [`--kubeconfig=${this.kubeconfigOf('controllers')}`, '--leader-elect=false', '--secure-port=0'];
  }

  async #startControllers() {
    const { stock, controllerFlags = [] } = this.#options;
    this.#spawn('controllerManager', [
      ...this.#controllerFlags(),
      `--service-account-private-key-file=${this.#file('accounts.key')}`,
      `--root-ca-file=${this.caFile}`,
      `--flex-volume-plugin-dir=${this.#file('volume-plugins')}`,
      ...(stock ? [] : QUICK_CONTROLLERS),
      ...controllerFlags,
    ]);
    await this.until('the controllers', () => this.api.exists(ServiceAccount('default')));
    // That an object survives proves nothing until the collector is at work.
    const owner = { apiVersion: 'v1', kind: 'ConfigMap', name: 'absent', uid: 'absent' };
    const bait = await this.api.create(ConfigMap('bait', { owners: [owner] }));
    await this.until('the garbage collector', async () => !(await this.api.exists(bait)));
  }

  #writeFiles() {
    const { privateKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
    writeFileSync(this.#file('accounts.key'), privateKey.export({ type: 'sec1', format: 'pem' }));
    const rows = USERS.map(
      (user) => `${this.tokens[user]},${user},${user}${user === 'limited' ? '' : ',system:masters'}\n`,
    );
    writeFileSync(this.#file('tokens.csv'), rows.join(''));
    writeFileSync(this.#file('audit.json'), JSON.stringify(AUDIT_POLICY));
    for (const user of USERS) this.writeKubeconfig({ user, file: this.kubeconfigOf(user) });
  }

  /** The API server takes what it finds here. Its own would be RSA, which is slow to make and in each handshake. */
  async #writeCertificate() {
    const { ca, cert, key } = await createServerCertificate(HOSTS);
    mkdirSync(this.#file('certs'));
    writeFileSync(this.caFile, cert + ca);
    writeFileSync(this.#file('certs/apiserver.key'), key);
  }

  #file(name) {
    return join(this.directory, name);
  }

  #spawn(name, args) {
    // etcd 3.4 refuses to start on Arm without this.
    const env = process.arch === 'arm64' ? { ETCD_UNSUPPORTED_ARCH: 'arm64' } : {};
    this.startServer(name, this.binaries[name], args, env);
  }

  async #kill(name) {
    const child = this.#running.get(name);
    this.#running.delete(name);
    if (child?.kill('SIGKILL')) await once(child, 'exit');
  }

  until(what, check) {
    const checkAlive = async () => {
      const value = await check();
      for (const [name, child] of this.#running) {
        if (child.exitCode === null && child.signalCode === null) continue;
        throw new Error(`${name} ended:\n${readFileSync(this.#file(`${name}.log`), 'utf8').slice(-2000)}`);
      }
      return value;
    };
    return waitFor(checkAlive, what, { timeoutMs: 150_000, everyMs: 100 });
  }
}

/** The first of a free run, below the ephemeral range, so that no connection takes one during a restart. */
async function freePorts(count) {
  for (;;) {
    const first = randomInt(12_000, 32_000);
    const free = await Promise.all(Array.from({ length: count }, (_, offset) => isFree(first + offset)));
    if (free.every(Boolean)) return first;
  }
}

function isFree(port) {
  return new Promise((resolve, reject) => {
    const server = createServer();
    server.on('error', (error) => (error.code === 'EADDRINUSE' ? resolve(false) : reject(error)));
    server.listen(port, '127.0.0.1', () => server.close(() => resolve(true)));
  });
}
