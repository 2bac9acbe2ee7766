// The flags of `kubectl delete` and `helm uninstall` that are not among this tool's own. docs/in-place.md lists them.
import type { FlagName } from './flags.js';

type OtherFlag =
  /** Another spelling. */
  | { readonly means: FlagName }
  /** It has no effect, unless it has `advice`: to pass over that one would change what a line does. */
  | { readonly takes: 'value' | 'nothing'; readonly advice?: string };

const IGNORED_VALUE = { takes: 'value' } as const;
const BASIC_AUTH = {
  takes: 'value',
  advice: 'Use --token, --client-certificate or a user in your kubeconfig.',
} as const;

export const OTHER_FLAGS: ReadonlyMap<string, OtherFlag> = new Map<string, OtherFlag>([
  ['kube-apiserver', { means: 'server' }],
  ['kube-as-group', { means: 'as-group' }],
  ['kube-as-user', { means: 'as' }],
  ['kube-ca-file', { means: 'certificate-authority' }],
  ['kube-context', { means: 'context' }],
  ['kube-insecure-skip-tls-verify', { means: 'insecure-skip-tls-verify' }],
  ['kube-tls-server-name', { means: 'tls-server-name' }],
  ['kube-token', { means: 'token' }],

  ['burst-limit', IGNORED_VALUE],
  ['color', IGNORED_VALUE],
  ['colour', IGNORED_VALUE],
  ['content-cache', IGNORED_VALUE],
  ['disable-compression', { takes: 'nothing' }],
  ['log-flush-frequency', IGNORED_VALUE],
  ['profile', IGNORED_VALUE],
  ['profile-output', IGNORED_VALUE],
  ['qps', IGNORED_VALUE],
  ['registry-config', IGNORED_VALUE],
  ['repository-cache', IGNORED_VALUE],
  ['repository-config', IGNORED_VALUE],
  ['vmodule', IGNORED_VALUE],

  ['raw', { takes: 'value', advice: 'A bare request cannot be checked, so name the object as TYPE NAME.' }],
  ['username', BASIC_AUTH],
  ['password', BASIC_AUTH],
  ['as-user-extra', { takes: 'value', advice: 'Set as-user-extra for the user in your kubeconfig.' }],
  [
    'match-server-version',
    { takes: 'nothing', advice: "This tool has no version to match the server's, so leave it out." },
  ],
  [
    'warnings-as-errors',
    { takes: 'nothing', advice: 'Use --strict to refuse a run that could not check everything.' },
  ],
]);
