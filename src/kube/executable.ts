import { accessSync, constants, statSync } from 'node:fs';
import { delimiter, isAbsolute, join, sep } from 'node:path';

/** Windows runs anything else only through a shell. */
const WINDOWS_EXTENSIONS = ['.com', '.exe'];

export function isPath(command: string): boolean {
  return command.includes(sep) || command.includes('/');
}

/**
 * The file that a command stands for. As for kubectl, a name is looked up on this process's PATH, and never in the
 * working directory. `spawn` would use the PATH that the kubeconfig gives the plugin.
 */
export function locate(command: string): string | undefined {
  if (isPath(command)) return command;
  const complete =
    process.platform !== 'win32' ||
    WINDOWS_EXTENSIONS.some((ending) => command.toLowerCase().endsWith(ending));
  const names = complete ? [command] : WINDOWS_EXTENSIONS.map((ending) => command + ending);
  return (process.env.PATH ?? '')
    .split(delimiter)
    .filter((directory) => isAbsolute(directory))
    .flatMap((directory) => names.map((name) => join(directory, name)))
    .find(isExecutable);
}

function isExecutable(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}
