import { resolve } from 'node:path';
import { SafeDeleteError } from '../model/error.js';
import { field, type Json, listField } from '../model/object.js';
import type { Credential, CredentialSource } from './credential.js';
import { runExecPlugin } from './exec-plugin.js';
import { configText, type KubeconfigEntry } from './kubeconfig.js';
import { loadPluginPolicy } from './kuberc.js';
import { pemOf, readNamedFile, type ConnectionSettings } from './settings.js';

/** The kubelet replaces a token file well before the token expires. */
const TOKEN_FILE_LIFE_MS = 60_000;

/** In kubectl's order: an exec plugin runs only where nothing else says who the user is. */
export function credentialSource(
  settings: ConnectionSettings,
  signal: AbortSignal,
  warn: (text: string) => void,
): CredentialSource {
  if (settings.authenticate) return settings.authenticate;
  // kubectl sends no credentials without TLS.
  if (settings.endpoint.url.protocol !== 'https:') return () => ({});
  const { values, directory } = settings.user;
  const certificate = certificateOf(settings.user);

  const tokenFile = configText(values, 'tokenFile');
  if (tokenFile) {
    const path = resolve(directory, tokenFile);
    let token = configText(values, 'token');
    return () => {
      try {
        token = readToken(path);
      } catch (error) {
        // The file may be in the middle of being replaced. Like kubectl, go on with the token from before.
        if (token === undefined) throw error;
      }
      return {
        ...certificate,
        authorization: `Bearer ${token.trim()}`,
        expiresAt: Date.now() + TOKEN_FILE_LIFE_MS,
      };
    };
  }
  const authorization = fixedAuthorization(settings.user);
  if (!values.exec || authorization || certificate.cert) return () => ({ ...certificate, authorization });
  const policy = loadPluginPolicy(warn);
  return () => runExecPlugin(settings, policy, signal);
}

/** The server treats an empty token as none, and would run the request as another user, such as the anonymous one. */
function readToken(path: string): string {
  const token = readNamedFile(path, 'token file').toString().trim();
  if (token) return token;
  throw new SafeDeleteError(`The token file ${path} is empty`, [
    'Log in again, or give a token with --token.',
  ]);
}

function certificateOf(user: KubeconfigEntry): Credential {
  const cert = pemOf(user, 'client-certificate')?.toString();
  if (cert === undefined) return {};
  const key = pemOf(user, 'client-key')?.toString();
  if (key !== undefined) return { cert, key };
  throw new SafeDeleteError('The client certificate has no key', [
    'Give it with --client-key, or as client-key in the kubeconfig.',
  ]);
}

function fixedAuthorization({ values }: KubeconfigEntry): string | undefined {
  const token = configText(values, 'token');
  if (token) return `Bearer ${token.trim()}`;
  const username = configText(values, 'username');
  if (username) {
    return `Basic ${Buffer.from(`${username}:${configText(values, 'password') ?? ''}`).toString('base64')}`;
  }
  const provider = configText(values, 'auth-provider', 'name');
  if (!provider) return undefined;
  // Renewing is left to kubectl, which saves the new refresh token. The old one may work only once.
  const idToken = provider === 'oidc' && configText(values, 'auth-provider', 'config', 'id-token');
  if (idToken) return `Bearer ${idToken}`;
  throw new SafeDeleteError(`The auth-provider "${provider}" in the kubeconfig gives no token`, [
    provider === 'oidc' ? 'Run any kubectl command to log in.' : 'Replace it with an exec plugin.',
  ]);
}

export function impersonationHeaders({ values }: KubeconfigEntry): Record<string, string | string[]> {
  const texts = (items: Json[]): string[] => items.filter((item) => typeof item === 'string').map(asBytes);
  const headers: Record<string, string | string[]> = {};
  const uid = configText(values, 'as-uid');
  const groups = texts(listField(values, 'as-groups'));
  if (uid) headers['impersonate-uid'] = asBytes(uid);
  if (groups.length > 0) headers['impersonate-group'] = groups;
  for (const key of Object.keys(field(values, 'as-user-extra') ?? {})) {
    headers[`impersonate-extra-${asHeaderName(key)}`] = texts(listField(values, 'as-user-extra', key));
  }
  const user = configText(values, 'as');
  if (user) return { ...headers, 'impersonate-user': asBytes(user) };
  if (Object.keys(headers).length === 0) return headers;
  throw new SafeDeleteError('A group or a UID cannot be impersonated without a user', ['Add --as USER.']);
}

/** A header's name cannot hold parentheses, which `encodeURIComponent` leaves. */
function asHeaderName(key: string): string {
  return encodeURIComponent(key).replaceAll('(', '%28').replaceAll(')', '%29');
}

/** Node writes a header as Latin-1, and the server reads it as UTF-8. */
function asBytes(text: string): string {
  return Buffer.from(text).toString('latin1');
}
