import { existsSync, readFileSync } from 'node:fs';
import { isIPv6 } from 'node:net';
import { resolve } from 'node:path';
import { messageOf, SafeDeleteError } from '../model/error.js';
import type { JsonObject } from '../model/object.js';
import type { ClusterInfo } from '../model/plan.js';
import type { ConnectionOptions } from './client.js';
import type { Credential } from './credential.js';
import {
  type KubeconfigEntry,
  configFlag,
  type Kubeconfig,
  loadKubeconfig,
  configText,
} from './kubeconfig.js';
import { proxyFor } from './proxy.js';

const SERVICE_ACCOUNT = '/var/run/secrets/kubernetes.io/serviceaccount';
const NO_ENTRY: KubeconfigEntry = { values: {}, directory: '.' };

/** Where the server is, and how to tell that it is the right one. */
export interface Endpoint {
  readonly url: URL;
  readonly ca?: Buffer;
  readonly insecure: boolean;
  readonly serverName?: string;
  readonly proxy?: URL;
}

/** The kubeconfig, with the flags laid over it. */
export interface ConnectionSettings {
  readonly info: ClusterInfo;
  readonly endpoint: Endpoint;
  readonly cluster: KubeconfigEntry;
  readonly user: KubeconfigEntry;
  /** Where present, it gives the credentials, and `user` does not. */
  readonly authenticate?: () => Promise<Credential>;
}

export function resolveSettings(options: ConnectionOptions): ConnectionSettings {
  const config = loadKubeconfig(options.kubeconfig);
  const contextName = options.context || config.currentContext;
  const context = contextName ? entryNamed(config.contexts, 'context', contextName).values : {};
  let cluster = chosenEntry(config.clusters, 'cluster', options.cluster, context);
  let user = chosenEntry(config.users, 'user', options.user, context);

  if (!options.server && !configText(cluster.values, 'server')) {
    // A context without a server is a mistake. It must not fall back to the cluster that this Pod runs in.
    if (contextName || options.cluster || !isInCluster()) throw noServer(config, contextName);
    cluster = { values: inClusterServer(), directory: SERVICE_ACCOUNT };
    if (!options.user) user = { values: { tokenFile: 'token' }, directory: SERVICE_ACCOUNT };
  }
  cluster = { ...cluster, values: { ...cluster.values, ...clusterFlags(options) } };
  user = { ...user, values: { ...user.values, ...userFlags(options) } };

  const endpoint = endpointOf(cluster);
  const info = {
    context: contextName ?? '',
    server: endpoint.url.origin + pathPrefix(endpoint),
    namespace: options.namespace || (configText(context, 'namespace') ?? inClusterNamespace() ?? 'default'),
    flags: flagsToRepeat(options),
  };
  return { info, endpoint, cluster, user };
}

export function pathPrefix({ url }: Endpoint): string {
  return url.pathname.replace(/\/+$/, '');
}

/** A certificate or a key, which an entry gives either in `KEY-data` or in the file `KEY`. */
export function pemOf({ values, directory }: KubeconfigEntry, key: string): Buffer | undefined {
  const data = configText(values, `${key}-data`);
  const path = configText(values, key);
  if (data && path) {
    throw new SafeDeleteError(`The kubeconfig gives both ${key} and ${key}-data`, ['Remove one of them.']);
  }
  if (data) return Buffer.from(data, 'base64');
  return path ? readNamedFile(resolve(directory, path), key) : undefined;
}

export function readNamedFile(path: string, key: string): Buffer {
  try {
    return readFileSync(path);
  } catch (error) {
    throw new SafeDeleteError(`Cannot read the ${key} ${path}: ${messageOf(error)}`, [
      'A path in a kubeconfig is relative to that file, and one in a flag to the working directory.',
    ]);
  }
}

/** What a printed command needs to reach the same cluster as the same user, from any directory. No secrets. */
function flagsToRepeat(options: ConnectionOptions): string[] {
  const absolute = (path?: string): string | undefined => path && resolve(path);
  const flags = {
    kubeconfig: absolute(options.kubeconfig),
    cluster: options.cluster,
    user: options.user,
    server: options.server && withoutLogin(options.server),
    as: options.as,
    'as-group': options.asGroups,
    'as-uid': options.asUid,
    'client-certificate': absolute(options.clientCertificate),
    'client-key': absolute(options.clientKey),
    'certificate-authority': absolute(options.certificateAuthority),
    'tls-server-name': options.tlsServerName,
    'insecure-skip-tls-verify': options.insecureSkipTlsVerify,
  };
  return Object.entries(flags).flatMap(([name, values]) =>
    [values].flat().flatMap((value) => (value ? `--${name}=${value}` : [])),
  );
}

function withoutLogin(server: string): string {
  return server.replace(/[^/]*@/, '');
}

function chosenEntry(
  entries: ReadonlyMap<string, KubeconfigEntry>,
  section: string,
  flag: string | undefined,
  context: JsonObject,
): KubeconfigEntry {
  if (flag) return entryNamed(entries, section, flag);
  return entries.get(configText(context, section) ?? '') ?? NO_ENTRY;
}

function entryNamed(
  entries: ReadonlyMap<string, KubeconfigEntry>,
  section: string,
  name: string,
): KubeconfigEntry {
  const entry = entries.get(name);
  if (entry) return entry;
  throw new SafeDeleteError(`The kubeconfig has no ${section} named "${name}"`, [
    `See what it has with: kubectl config get-${section}s`,
  ]);
}

function clusterFlags(options: ConnectionOptions): JsonObject {
  const { server, tlsServerName, certificateAuthority, insecureSkipTlsVerify } = options;
  return {
    ...(server && { server }),
    // With `--server`, the kubeconfig's tls-server-name is dropped: it belongs to another server.
    ...((server || tlsServerName) && { 'tls-server-name': tlsServerName }),
    ...((certificateAuthority || insecureSkipTlsVerify) && {
      ...fileFlag('certificate-authority', certificateAuthority),
      'insecure-skip-tls-verify': insecureSkipTlsVerify,
    }),
  };
}

function userFlags(options: ConnectionOptions): JsonObject {
  const { token, as, asGroups, asUid, clientCertificate, clientKey } = options;
  return {
    ...(token && { token, tokenFile: undefined }),
    ...(as && { as }),
    ...(asUid && { 'as-uid': asUid }),
    ...(asGroups?.length && { 'as-groups': [...asGroups] }),
    ...(clientCertificate && fileFlag('client-certificate', clientCertificate)),
    ...(clientKey && fileFlag('client-key', clientKey)),
  };
}

function fileFlag(key: string, path: string | undefined): JsonObject {
  return { [key]: path && resolve(path), [`${key}-data`]: undefined };
}

export function endpointOf(cluster: KubeconfigEntry): Endpoint {
  const server = configText(cluster.values, 'server') ?? '';
  const url = URL.parse(server.includes('://') ? server : `http://${server}`);
  if (!url || !['http:', 'https:'].includes(url.protocol)) {
    throw new SafeDeleteError(`The server "${withoutLogin(server)}" is not an HTTP or HTTPS URL`, [
      'Write it as https://HOST:PORT.',
    ]);
  }
  const ca = pemOf(cluster, 'certificate-authority');
  const insecure = configFlag(cluster.values, 'insecure-skip-tls-verify');
  if (ca && insecure) {
    throw new SafeDeleteError('A certificate authority cannot be used with insecure-skip-tls-verify', [
      'Give only one of them.',
    ]);
  }
  const serverName = configText(cluster.values, 'tls-server-name');
  const proxy = proxyFor(url, configText(cluster.values, 'proxy-url'), process.env);
  return { url, ca, insecure, serverName, proxy };
}

function isInCluster(): boolean {
  const { KUBERNETES_SERVICE_HOST: host, KUBERNETES_SERVICE_PORT: port } = process.env;
  return Boolean(host && port) && existsSync(`${SERVICE_ACCOUNT}/token`);
}

function inClusterServer(): JsonObject {
  const { KUBERNETES_SERVICE_HOST: host = '', KUBERNETES_SERVICE_PORT: port } = process.env;
  return {
    server: `https://${isIPv6(host) ? `[${host}]` : host}:${port}`,
    'certificate-authority': existsSync(`${SERVICE_ACCOUNT}/ca.crt`) ? 'ca.crt' : undefined,
  };
}

/** In a Pod, kubectl uses the Pod's namespace even with a kubeconfig, unless the context names one. */
function inClusterNamespace(): string | undefined {
  if (!isInCluster()) return undefined;
  if (process.env.POD_NAMESPACE) return process.env.POD_NAMESPACE;
  const path = `${SERVICE_ACCOUNT}/namespace`;
  return (existsSync(path) && readNamedFile(path, 'namespace').toString().trim()) || undefined;
}

function noServer(config: Kubeconfig, context: string | undefined): SafeDeleteError {
  if (context) {
    return new SafeDeleteError(`Context "${context}" leads to no cluster with a server`, [
      'Check it with `kubectl config view`, or choose another with --context.',
    ]);
  }
  return new SafeDeleteError('No cluster is configured', [
    `Looked for a kubeconfig in: ${config.paths.join(', ')}`,
    config.contexts.size > 0
      ? 'It has no current context. Choose one with --context or `kubectl config use-context`.'
      : 'Name one with --kubeconfig or KUBECONFIG.',
  ]);
}
