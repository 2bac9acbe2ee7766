import { usageError, type SafeDeleteError } from '../model/error.js';
import { similar } from '../model/similar.js';
import { FLAG_NAMES } from './flags.js';

const ASKS_ANYWAY = 'It asks unless you pass --yes, so leave this flag out.';
const BASIC_AUTH = 'Use --token, --client-certificate or a user in your kubeconfig.';
const LEAVE_OUT = 'Leave it out.';

/** The flags of `kubectl delete` that have no meaning here, with what to use. */
const KUBECTL_ONLY = new Map([
  [
    '--force',
    'Use --yes to skip the question, --explain to see why something is stuck, or --strip-finalizer NAME.',
  ],
  ['--cascade', 'Dependents always go, leaf-first. To leave some in place, use --keep TYPE[/NAME].'],
  ['--wait', 'A run always waits until everything is gone. To bound the wait, use --timeout.'],
  ['--interactive', ASKS_ANYWAY],
  ['-i', ASKS_ANYWAY],
  ['--raw', 'Name the object as TYPE NAME.'],
  ['--username', BASIC_AUTH],
  ['--password', BASIC_AUTH],
  ['--vmodule', 'Use -v for a log of requests.'],
  ['--cache-dir', 'Nothing from the cluster is cached, so leave it out.'],
  ['--disable-compression', LEAVE_OUT],
  ['--kuberc', 'Set KUBERC to the file.'],
  ['--log-flush-frequency', LEAVE_OUT],
  ['--match-server-version', LEAVE_OUT],
  ['--profile', LEAVE_OUT],
  ['--profile-output', LEAVE_OUT],
  ['--warnings-as-errors', LEAVE_OUT],
]);

/** `spelling` comes without its value, which may be a password. */
export function unknownFlag(spelling: string): SafeDeleteError {
  const advice = KUBECTL_ONLY.get(spelling);
  if (advice) return usageError(`kubectl's ${spelling} has no meaning here`, advice);
  const near = similar(spelling.replace(/^-+/, ''), FLAG_NAMES).map((name) => `--${name}`);
  return usageError(
    `Unknown flag ${spelling}`,
    spelling.length > 2 && near.length > 0
      ? `Did you mean ${near.join(' or ')}?`
      : 'See kubectl safe-delete --help.',
  );
}
