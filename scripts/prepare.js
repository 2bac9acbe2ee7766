// Builds what the package ships. npm runs this after an install in a checkout, before it packs, and when it
// installs the package from git.
import { existsSync, lstatSync, mkdirSync, realpathSync, unlinkSync } from 'node:fs';
import { basename, join } from 'node:path';
import { installAndBuild, node, root } from './install-and-build.js';

const { env } = process;

// To install from git, npm runs a second npm in a temporary clone, to install the tools that build it. That one
// inherits --global, so it installs no tools, and instead links the clone to where the package is about to go.
const inTemporaryClone = basename(root).startsWith('git-clone');
const isGlobal = env.npm_config_global === 'true' || env.npm_config_location === 'global';

if (inTemporaryClone) {
  // In the second npm there is nothing to do: the first runs this script again once that has ended.
  if (env._PACOTE_NO_PREPARE_ && env.INIT_CWD && realpathSync(env.INIT_CWD) === root) process.exit(0);
  if (isGlobal) undoLinkToClone();
}

installAndBuild();
node('node_modules/typescript/bin/tsc', '--project', 'tsconfig.types.json');

/** Otherwise npm unpacks the package through the link, and then removes the clone. */
function undoLinkToClone() {
  const modules = process.platform === 'win32' ? 'node_modules' : 'lib/node_modules';
  const target = join(env.npm_config_global_prefix, modules, env.npm_package_name);
  if (!existsSync(target) || !lstatSync(target).isSymbolicLink() || realpathSync(target) !== root) return;
  unlinkSync(target);
  mkdirSync(target);
}
