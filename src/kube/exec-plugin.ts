import { spawn } from 'node:child_process';
import { resolve, sep } from 'node:path';
import { isatty } from 'node:tty';
import { SafeDeleteError } from '../model/error.js';
import { field, type Json, type JsonObject, listField, textField } from '../model/object.js';
import type { Credential } from './credentials.js';
import { isSet, setting } from './kubeconfig.js';
import type { Settings } from './settings.js';

const VERSIONS = ['client.authentication.k8s.io/v1', 'client.authentication.k8s.io/v1beta1'];

/** Runs the user's exec plugin once. It shares stderr, and stdin if that is a terminal, so it can prompt. */
export async function runExecPlugin(settings: Settings, signal: AbortSignal): Promise<Credential> {
  const { exec } = settings.user.values;
  const command = setting(exec, 'command');
  const apiVersion = setting(exec, 'apiVersion') ?? '';
  if (!command || !VERSIONS.includes(apiVersion)) {
    throw new SafeDeleteError('The exec plugin in the kubeconfig lacks a command or a known apiVersion', [
      `The versions are ${VERSIONS.join(' and ')}.`,
    ]);
  }
  const mode = setting(exec, 'interactiveMode');
  const interactive = mode !== 'Never' && isatty(0);
  if (mode === 'Always' && !interactive) throw failure(command, 'needs a terminal, and stdin is not one');

  const cluster = isSet(exec, 'provideClusterInfo') ? clusterInfo(settings) : undefined;
  const env = { ...process.env };
  for (const item of listField(exec, 'env')) env[setting(item, 'name') ?? ''] = setting(item, 'value') ?? '';
  env.KUBERNETES_EXEC_INFO = JSON.stringify({
    kind: 'ExecCredential',
    apiVersion,
    spec: { cluster, interactive },
  });
  const path =
    command.includes(sep) || command.includes('/') ? resolve(settings.user.directory, command) : command;
  const args = listField(exec, 'args').map((args) => setting({ args }, 'args') ?? '');

  const output = await new Promise<string>((done, fail) => {
    const child = spawn(path, args, {
      env,
      signal,
      stdio: [interactive ? 'inherit' : 'ignore', 'pipe', 'inherit'],
    });
    let text = '';
    child.stdout.setEncoding('utf8').on('data', (chunk: string) => (text += chunk));
    child.on('error', (error: NodeJS.ErrnoException) => {
      child.stdout.destroy();
      if (error.code !== 'ENOENT') fail(failure(command, `could not be run: ${error.message}`));
      else fail(failure(command, 'was not found', setting(exec, 'installHint') ?? 'Install it on PATH.'));
    });
    child.on('close', (code, killedBy) => {
      if (code === 0) done(text);
      else fail(failure(command, `failed with ${killedBy ?? `exit code ${code}`}`));
    });
  });
  return parseCredential(output, command, apiVersion);
}

function parseCredential(output: string, command: string, apiVersion: string): Credential {
  let answer: Json;
  try {
    answer = JSON.parse(output) as Json;
  } catch {
    // The parser's message would quote the output, which may be a token.
    throw failure(command, 'did not print JSON');
  }
  if (textField(answer, 'apiVersion') !== apiVersion) {
    throw failure(command, `did not answer in ${apiVersion}, the version that the kubeconfig asks for`);
  }
  const token = textField(answer, 'status', 'token');
  const cert = textField(answer, 'status', 'clientCertificateData') || undefined;
  const key = textField(answer, 'status', 'clientKeyData') || undefined;
  if (!token && !(cert && key)) throw failure(command, 'gave neither a token nor a certificate with its key');
  const expiry = Date.parse(textField(answer, 'status', 'expirationTimestamp') ?? '');
  return {
    authorization: token ? `Bearer ${token}` : undefined,
    cert,
    key,
    // One that seems expired on arrival shows a wrong clock. The server will say when it really is.
    expiresAt: expiry > Date.now() ? expiry : undefined,
  };
}

function clusterInfo({ cluster: { values }, endpoint }: Settings): JsonObject {
  const extension = listField(values, 'extensions').find(
    (item) => textField(item, 'name') === 'client.authentication.k8s.io/exec',
  );
  return {
    server: values.server,
    'tls-server-name': endpoint.serverName,
    'insecure-skip-tls-verify': endpoint.insecure || undefined,
    'certificate-authority-data': endpoint.ca?.toString('base64'),
    'proxy-url': setting(values, 'proxy-url'),
    'disable-compression': isSet(values, 'disable-compression') || undefined,
    config: field(extension, 'extension') ?? null,
  };
}

function failure(command: string, what: string, advice = 'Check that kubectl can log in.'): SafeDeleteError {
  return new SafeDeleteError(`The credential plugin "${command}" ${what}`, advice.trim().split('\n'));
}
