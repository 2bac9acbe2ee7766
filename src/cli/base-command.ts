import { Command } from '@oclif/core/command';
import type { ConnectionOptions } from '../kube/client.js';
import type { Options } from '../model/options.js';
import { readCommandLine } from './command-line.js';
import { FLAGS } from './flags.js';
import { EXAMPLES, SUMMARY, USAGE } from './help.js';
import { checkKubercDefaults } from './kuberc-defaults.js';
import { toConnection, toOptions } from './options.js';
import { parseFlags } from './parse-flags.js';

/** The part of the command that declares and parses the flags. */
export abstract class BaseCommand extends Command {
  static override summary = SUMMARY;
  static override usage = USAGE;
  static override examples = EXAMPLES;
  static override flags = FLAGS;

  protected async parseOptions(): Promise<{ options: Options; connection: ConnectionOptions }> {
    const { words, flags: given } = readCommandLine(this.argv);
    const flags = await parseFlags(given);
    this.parsed = true;
    const options = toOptions(words, flags);
    checkKubercDefaults(given, options);
    return { options, connection: toConnection(flags) };
  }
}
