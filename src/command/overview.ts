// `--explain` with no root.
import { usageError } from '../model/error.js';
import type { Stages } from './stages.js';

export function lookOver({ options }: Stages): Promise<number> {
  throw usageError(
    `Say what to explain in ${options.targets.namespace ?? 'this namespace'}`,
    'Give a type and a name.',
  );
}
