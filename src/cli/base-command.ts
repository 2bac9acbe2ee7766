import { Command } from '@oclif/core/command';
import type { ConnectionOptions } from '../kube/client.js';
import { messageOf, usageError } from '../model/error.js';
import type { Options } from '../model/options.js';
import { readCommandLine, spell } from './command-line.js';
import { FLAGS } from './flags.js';
import { EXAMPLES, SUMMARY, USAGE } from './help.js';
import { toConnection, toOptions } from './options.js';

/** The command line's half of the command. */
export abstract class BaseCommand extends Command {
  static override summary = SUMMARY;
  static override usage = USAGE;
  static override examples = EXAMPLES;
  static override flags = FLAGS;

  protected async parseOptions(): Promise<{ options: Options; connection: ConnectionOptions }> {
    const { argv } = this;
    // oclif is given the flags alone: it would sort the words, and look for a missing one on stdin.
    const { words, flags: given } = readCommandLine(argv);
    const { flags } = await this.parse({ flags: FLAGS }, spell(given)).catch((error: unknown) => {
      throw usageError(messageOf(error));
    });
    // Parsing replaced it, and the commands that carry on are made from what the user typed.
    this.argv = argv;
    return { options: toOptions(words, flags), connection: toConnection(flags) };
  }
}
