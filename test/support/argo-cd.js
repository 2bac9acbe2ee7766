// The real Argo CD: its application controller, ApplicationSet controller and repo server, with Redis.
import { execFile } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { connect } from 'node:net';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { stringify } from 'yaml';
import { startCluster } from './cluster.js';
import { phaseOf } from './helm.js';
import { assertLoopbackOnly } from './loopback-only.js';
import { ConfigMap, customType, Secret } from './objects.js';
import { SHORT_RUN_FLAGS } from './program.js';
import { scratchDirectory } from './scratch.js';
import { findTool } from './tools.js';

const versions = ['v1alpha1'];
export const Application = customType('argoproj.io', 'Application', { versions });
export const ApplicationSet = customType('argoproj.io', 'ApplicationSet', { versions, status: true });
export const AppProject = customType('argoproj.io', 'AppProject', { versions });

export const ARGO_NAMESPACE = 'argocd';
export const RESOURCES_FINALIZER = 'resources-finalizer.argocd.argoproj.io';
export const THIS_CLUSTER = 'https://kubernetes.default.svc';
export const OPEN_PROJECT = {
  sourceRepos: ['*'],
  destinations: [{ server: '*', namespace: '*' }],
  clusterResourceWhitelist: [{ group: '*', kind: '*' }],
};

/** Nothing else listens in the network namespace, so the ports can be fixed. */
const PORTS = { redis: 6379, repoServer: 8081, controller: 8082, setController: 8085 };

/** What Argo CD's own manifests set, as far as the types of this cluster go. */
const SETTINGS = {
  'resource.customizations.ignoreResourceUpdates.all': stringify({ jsonPointers: ['/status'] }),
  'resource.exclusions': stringify([
    { apiGroups: ['', 'discovery.k8s.io'], kinds: ['Endpoints', 'EndpointSlice'] },
    { apiGroups: ['coordination.k8s.io'], kinds: ['Lease'] },
  ]),
};

/** Installs the programs if need be, which has to be done outside the network namespace. */
export async function findArgoCd() {
  return { argocd: await findTool('argocd-3.4'), redis: await findTool('redis-server') };
}

/**
 * Gives a cluster with Argo CD, the scheduler and a kubelet. The controller's metrics listen on every address, so
 * this runs only under `spawnWithLoopbackOnly`.
 */
export async function startArgoCluster() {
  assertLoopbackOnly();
  const { argocd, redis } = await findArgoCd();
  const crds = [Application, ApplicationSet, AppProject];
  const cluster = await startCluster({ crds, scheduler: true, audit: true, nodeFlags: SHORT_RUN_FLAGS });
  await cluster.kubelet({ binds: false, phaseOf });

  const namespace = await cluster.namespace(ARGO_NAMESPACE);
  const labels = { 'app.kubernetes.io/part-of': 'argocd' };
  await cluster.api.createAll([
    ConfigMap('argocd-cm', { namespace, labels, data: SETTINGS }),
    Secret('argocd-secret', { namespace, labels, stringData: { 'server.secretkey': 'for tests' } }),
    AppProject('default', { namespace, spec: OPEN_PROJECT }),
  ]);

  const home = scratchDirectory('argo-cd');
  const env = {
    PATH: process.env.PATH,
    HOME: home,
    TMPDIR: home,
    KUBECONFIG: cluster.writeKubeconfig({ user: 'controllers', namespace }),
    ARGOCD_FAKE_IN_CLUSTER: 'true',
    ARGOCD_GPG_ENABLED: 'false',
    ARGOCD_ASK_PASS_SOCK: join(home, 'ask-pass.sock'),
    REDIS_SERVER: `127.0.0.1:${PORTS.redis}`,
  };
  const start = (name, ...args) =>
    cluster.startServer(name, argocd, args, { ...env, ARGOCD_BINARY_NAME: `argocd-${name}` });
  const untilListening = (name) => cluster.until(`Argo CD's ${name}`, () => isListening(PORTS[name]));
  const repoServer = `127.0.0.1:${PORTS.repoServer}`;

  cluster.startServer('redis', redis, ['--bind', '127.0.0.1', '--save', '']);
  start('repo-server', '--disable-tls');
  await Promise.all(['redis', 'repoServer'].map(untilListening));
  start(
    'application-controller',
    `--repo-server=${repoServer}`,
    '--repo-server-plaintext',
    '--application-namespaces=*',
  );
  start(
    'applicationset-controller',
    `--argocd-repo-server=${repoServer}`,
    '--repo-server-plaintext',
    `--probe-addr=:${PORTS.setController}`,
  );
  await Promise.all(['controller', 'setController'].map(untilListening));
  return cluster;
}

/** Commits these objects to a new Git repository, and gives it as an Application's `source`. */
export async function commit(objects) {
  const cwd = scratchDirectory('repository');
  writeFileSync(join(cwd, 'objects.yaml'), objects.map((object) => stringify(object)).join('---\n'));
  const env = { PATH: process.env.PATH, HOME: cwd, GIT_CONFIG_NOSYSTEM: '1' };
  const git = (...args) => promisify(execFile)('git', args, { cwd, env });
  await git('init', '--template=');
  await git('add', '.');
  await git('-c', 'user.name=tests', '-c', 'user.email=tests@example.invalid', 'commit', '--message=objects');
  return { repoURL: `file://${cwd}`, path: '.', targetRevision: 'HEAD' };
}

function isListening(port) {
  return new Promise((resolve) => {
    const socket = connect(port, '127.0.0.1');
    socket.on('connect', () => resolve(Boolean(socket.destroy()))).on('error', () => resolve(false));
  });
}
