import { loadConfig } from './cli/config.js';
import SafeDelete from './command.js';

export async function launch(argv: string[], root: string): Promise<void> {
  await new SafeDelete(argv, await loadConfig(root)).run();
}
