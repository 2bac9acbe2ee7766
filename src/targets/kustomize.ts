import { spawn } from 'node:child_process';
import { once } from 'node:events';
import type { Source } from '../files/source.js';
import { collectBytes, toSource } from '../files/text.js';
import { locate } from '../kube/executable.js';
import { messageOf, SafeDeleteError } from '../model/error.js';
import { shellCommand } from '../model/kubectl.js';
import { redactUrl, redactUrlsIn } from '../model/url.js';

const MOST_STDERR_CHARACTERS = 64 * 1024;
const MOST_SHOWN_CHARACTERS = 1000;
const MOST_SHOWN_LINES = 10;

/** After each of these, kustomize quotes a generator's values, a patch or an object, any of which can be a Secret's. */
const QUOTES_INPUT =
  /(literal sources?|illegally qualifies as both|unable to parse SM or JSON patch from|trouble configuring builtin \w+ with config:|invalid utf8 bytes|invalid map key:|in object|node contents:|map\[|cannot unmarshal !!\w+).*/s;

/** A line of an env file that is not UTF-8 is quoted as numbers, before the cause. */
const QUOTED_BYTES = /line \[[\d ]+\]/;

/** What `kubectl kustomize` builds from a directory, or from a repository's URL. */
export async function kustomize(directory: string): Promise<Source> {
  const shown = redactUrl(directory);
  const command = shellCommand(['kubectl', 'kustomize', ...(shown.startsWith('-') ? ['--'] : []), shown]);
  const kubectl = locate('kubectl');
  if (!kubectl) {
    throw new SafeDeleteError('-k runs kubectl kustomize, and there is no kubectl on PATH', [
      'Install kubectl, or build the manifests in another way and pipe them to -f -.',
    ]);
  }

  const child = spawn(kubectl, ['kustomize', '--', directory], { stdio: ['ignore', 'pipe', 'pipe'] });
  // Kill the child on exit: a signal may have been sent only to this process, which then ends at once.
  const stop = (): void => void child.kill('SIGKILL');
  process.once('exit', stop);
  let stderr = '';
  child.stderr.setEncoding('utf8').on('data', (text: string) => {
    if (stderr.length < MOST_STDERR_CHARACTERS) stderr += text;
  });
  const name = `the output of ${command}`;
  try {
    const [bytes] = await Promise.all([collectBytes(child.stdout, name), once(child, 'close')]);
    if (child.exitCode === 0) return toSource(bytes, name);
    throw new SafeDeleteError(`${command} failed with ${child.signalCode ?? `exit code ${child.exitCode}`}`, [
      ...buildMessage(stderr),
      'Run that command to see all that it says.',
    ]);
  } catch (error) {
    if (error instanceof SafeDeleteError) throw error;
    throw new SafeDeleteError(`Cannot run ${kubectl}: ${messageOf(error)}`, [
      'Check it with: kubectl version --client',
    ]);
  } finally {
    process.off('exit', stop);
    stop();
    child.stderr.destroy();
  }
}

/** The start of the error, without the warnings before it or what it quotes of the input. */
function buildMessage(stderr: string): string[] {
  const error = stderr
    .slice(Math.max(stderr.search(/^error: /im), 0))
    .replace(/^error: /i, '')
    .trim();
  const safe = redactUrlsIn(error.replace(QUOTED_BYTES, 'a line').replace(QUOTES_INPUT, '$1 …'));
  const start = safe.slice(0, MOST_SHOWN_CHARACTERS).split('\n', MOST_SHOWN_LINES).join('\n');
  return safe === '' ? [] : [start === safe ? safe : `${start} …`];
}
