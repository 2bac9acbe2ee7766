import { existsSync, statSync } from 'node:fs';
import { join } from 'node:path';

const OWNER_MAY_WRITE = 0o200;

/** kubectl's `.kube`. `os.homedir()` can name another directory, with another cluster in it. */
export function kubeDirectory(env = process.env, platform = process.platform): string {
  return join((platform === 'win32' ? windowsHome(env) : env.HOME) ?? '', '.kube');
}

/** As in kubectl: the first candidate that has a kubeconfig, or else, in another order, the first that is writable. */
function windowsHome({ HOME, HOMEDRIVE, HOMEPATH, USERPROFILE }: NodeJS.ProcessEnv): string | undefined {
  const onDrive = HOMEDRIVE && HOMEPATH && HOMEDRIVE + HOMEPATH;
  const existing = [HOME, USERPROFILE, onDrive].filter((home): home is string => !!home && existsSync(home));
  return (
    [HOME, onDrive, USERPROFILE].find((home) => home && existsSync(join(home, '.kube', 'config'))) ??
    existing.find(isWritableDirectory) ??
    existing[0] ??
    (HOME || USERPROFILE || onDrive)
  );
}

function isWritableDirectory(path: string): boolean {
  const stats = statSync(path);
  return stats.isDirectory() && (stats.mode & OWNER_MAY_WRITE) !== 0;
}
