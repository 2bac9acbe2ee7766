import { spawn } from 'node:child_process';
import { resolve } from 'node:path';
import { isatty } from 'node:tty';
import { SafeDeleteError } from '../model/error.js';
import { field, type JsonObject, listField, textField } from '../model/object.js';
import type { Credential } from './credential.js';
import { isPath, locate } from './executable.js';
import { configFlag, configText } from './kubeconfig.js';
import { allows, type PluginPolicy } from './kuberc.js';
import type { ConnectionSettings } from './settings.js';
import { parseMappings } from './yaml.js';

const EXEC_API_VERSIONS = ['client.authentication.k8s.io/v1', 'client.authentication.k8s.io/v1beta1'];

/** Runs the user's exec plugin once. It shares stderr, and stdin if that is a terminal, so it can prompt. */
export async function runExecPlugin(
  settings: ConnectionSettings,
  policy: PluginPolicy | undefined,
  signal: AbortSignal,
): Promise<Credential> {
  const { exec } = settings.user.values;
  const command = configText(exec, 'command');
  const apiVersion = configText(exec, 'apiVersion') ?? '';
  if (!command || !EXEC_API_VERSIONS.includes(apiVersion)) {
    throw new SafeDeleteError('The exec plugin in the kubeconfig lacks a command or a known apiVersion', [
      `The versions are ${EXEC_API_VERSIONS.join(' and ')}.`,
    ]);
  }
  const wanted = isPath(command) ? resolve(settings.user.directory, command) : command;
  const file = locate(wanted);
  if (policy && !allows(policy, wanted, file)) throw forbidden(file ?? command, policy);
  const notFound = (): SafeDeleteError =>
    pluginError(command, 'was not found', configText(exec, 'installHint') ?? 'Install it on PATH.');
  if (!file) throw notFound();

  const mode = configText(exec, 'interactiveMode');
  const interactive = mode !== 'Never' && isatty(0);
  if (mode === 'Always' && !interactive) throw pluginError(command, 'needs a terminal, and stdin is not one');

  const cluster = configFlag(exec, 'provideClusterInfo') ? clusterInfo(settings) : undefined;
  const env = { ...process.env };
  for (const item of listField(exec, 'env'))
    env[configText(item, 'name') ?? ''] = configText(item, 'value') ?? '';
  env.KUBERNETES_EXEC_INFO = JSON.stringify({
    kind: 'ExecCredential',
    apiVersion,
    spec: { cluster, interactive },
  });
  const args = listField(exec, 'args').map((args) => configText({ args }, 'args') ?? '');

  const output = await new Promise<Buffer>((done, fail) => {
    const child = spawn(file, args, {
      env,
      signal,
      stdio: [interactive ? 'inherit' : 'ignore', 'pipe', 'inherit'],
    });
    const chunks: Buffer[] = [];
    child.stdout.on('data', (chunk: Buffer) => chunks.push(chunk));
    child.on('error', (error: NodeJS.ErrnoException) => {
      child.stdout.destroy();
      fail(error.code === 'ENOENT' ? notFound() : pluginError(command, `could not be run: ${error.message}`));
    });
    child.on('close', (code, killedBy) => {
      if (code === 0) done(Buffer.concat(chunks));
      else fail(pluginError(command, `failed with ${killedBy ?? `exit code ${code}`}`));
    });
  });
  return parseCredential(output, command, apiVersion);
}

function parseCredential(output: Buffer, command: string, apiVersion: string): Credential {
  const [document] = parseMappings(output);
  if (!document || document.flaw !== undefined) throw pluginError(command, 'did not print JSON or YAML');
  const answer = document.values;
  if (textField(answer, 'apiVersion') !== apiVersion) {
    throw pluginError(command, `did not answer in ${apiVersion}, the version that the kubeconfig asks for`);
  }
  const token = textField(answer, 'status', 'token');
  const cert = textField(answer, 'status', 'clientCertificateData') || undefined;
  const key = textField(answer, 'status', 'clientKeyData') || undefined;
  if (!token && !(cert && key))
    throw pluginError(command, 'gave neither a token nor a certificate with its key');
  const expiry = Date.parse(textField(answer, 'status', 'expirationTimestamp') ?? '');
  return {
    authorization: token ? `Bearer ${token}` : undefined,
    cert,
    key,
    // A credential that is expired on arrival suggests a wrong local clock. Use it until the server answers 401.
    expiresAt: expiry > Date.now() ? expiry : undefined,
  };
}

function clusterInfo({ cluster: { values }, endpoint }: ConnectionSettings): JsonObject {
  const extension = listField(values, 'extensions').find(
    (item) => textField(item, 'name') === 'client.authentication.k8s.io/exec',
  );
  return {
    server: values.server,
    'tls-server-name': endpoint.serverName,
    'insecure-skip-tls-verify': endpoint.insecure || undefined,
    'certificate-authority-data': endpoint.ca?.toString('base64'),
    'proxy-url': configText(values, 'proxy-url'),
    'disable-compression': configFlag(values, 'disable-compression') || undefined,
    config: field(extension, 'extension') ?? null,
  };
}

function forbidden(command: string, { path, allowed }: PluginPolicy): SafeDeleteError {
  return pluginError(
    command,
    `is not allowed by the kuberc ${path}`,
    allowed.length > 0
      ? 'If you trust it, add it to credentialPluginAllowlist there.'
      : 'Its credentialPluginPolicy is DenyAll. Choose a user that needs no plugin, or change that.',
  );
}

function pluginError(
  command: string,
  what: string,
  advice = 'Check that kubectl can log in.',
): SafeDeleteError {
  return new SafeDeleteError(`The credential plugin "${command}" ${what}`, advice.trim().split('\n'));
}
