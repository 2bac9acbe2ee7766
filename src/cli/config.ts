import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Interfaces } from '@oclif/core';
import { Config } from '@oclif/core/config';
import { settings } from '@oclif/core/settings';

export async function loadConfig(root: string): Promise<Config> {
  // Otherwise, under NODE_ENV=development, oclif looks for a TypeScript compiler.
  settings.enableAutoTranspile = false;
  const pjson = JSON.parse(readFileSync(join(root, 'package.json'), 'utf8')) as Interfaces.PJSON;

  // Without SHELL, oclif starts PowerShell on Windows, and throws for a user that /etc/passwd lacks, as in many
  // containers. It only wants a name that this program never uses.
  const hadShell = Boolean(process.env.SHELL);
  if (!hadShell) process.env.SHELL = 'unknown';
  try {
    return await Config.load({ root, pjson, devPlugins: false, userPlugins: false });
  } finally {
    if (!hadShell) delete process.env.SHELL;
  }
}
