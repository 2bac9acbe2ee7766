// The entry point. It answers what needs no cluster, and loads the command only for a real run.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { readCommandLine } from './cli/command-line.js';
import { helpText } from './cli/help.js';
import { EXIT } from './model/error.js';

const root = fileURLToPath(new URL('..', import.meta.url));

async function main(argv: string[]): Promise<void> {
  // No resource type can have this name.
  if (argv[0] === '__complete') {
    const { complete } = await import('./cli/complete.js');
    return print(await complete(argv.slice(1)));
  }
  const { flags } = readCommandLine(argv);
  const asked = (flag: string): boolean => flags.some(({ name, value }) => name === flag && value);
  if (asked('help')) return answer(helpText());
  if (asked('version')) {
    const { version } = JSON.parse(readFileSync(join(root, 'package.json'), 'utf8')) as { version: string };
    return answer(`kubectl-safe-delete ${version}\n`);
  }
  const { launch } = await import('./launch.js');
  await launch(argv, root);
}

function answer(text: string): Promise<void> {
  print(text);
  return removeExpired();
}

/** Any use removes the Secret data that has expired. `perform` sees to that, for whatever gets so far. */
async function removeExpired(): Promise<void> {
  await (await import('./runs/backup-store.js')).backupStore.removeExpired();
}

function print(text: string): void {
  // The reader may have had enough, as head does.
  process.stdout.on('error', (error: NodeJS.ErrnoException) => {
    if (error.code !== 'EPIPE') process.exitCode = 1;
  });
  process.stdout.write(text);
}

void main(process.argv.slice(2))
  .catch(async (error: unknown) => {
    const { printError } = await import('./ui/error.js');
    process.exitCode = printError(error);
  })
  .then(() => (process.exitCode === EXIT.usage ? removeExpired() : undefined));
