import { Command } from '@oclif/core/command';
import { readCommandLine } from './cli/command-line.js';
import { FLAGS } from './cli/flags.js';
import { EXAMPLES, SUMMARY, USAGE } from './cli/help.js';
import { checkKubercDefaults } from './cli/kuberc-defaults.js';
import { isVerbose, outputOf, toConnection, toRequest } from './cli/options.js';
import { parseFlags } from './cli/parse-flags.js';
import { rerunCommand } from './cli/rerun.js';
import { trapSignals } from './cli/signals.js';
import { printable } from './model/safe-text.js';
import { openHost } from './operations/host.js';
import { perform } from './operations/perform.js';
import { printError } from './ui/error.js';
import { say } from './ui/streams.js';
import { createUi } from './ui/ui.js';

/** Turns the command line into a request, and gives it a terminal to run in. */
export default class SafeDelete extends Command {
  static override summary = SUMMARY;
  static override usage = USAGE;
  static override examples = EXAMPLES;
  static override flags = FLAGS;

  async run(): Promise<void> {
    process.exitCode = await this.perform().catch(printError);
  }

  private async perform(): Promise<number> {
    const line = readCommandLine(this.argv);
    const flags = await parseFlags(line.flags);
    this.parsed = true;
    if (flags.kuberc !== undefined) process.env.KUBERC = flags.kuberc;
    const log = isVerbose(flags) ? (text: string): void => say([printable(text)]) : undefined;
    const setting = {
      connection: { ...toConnection(flags), log },
      packs: flags.rules ?? [],
      config: this.config,
    };
    const request = toRequest(line, flags, setting);
    const output = outputOf(request, flags);
    checkKubercDefaults(line.flags, request);

    const readsStdin = [flags.filename, flags.plan, flags.rules].flat().includes('-');
    const host = openHost(request, setting, {
      ui: createUi(output, readsStdin ? 'terminal' : 'stdin'),
      signals: trapSignals(),
      spell: (change, first) => rerunCommand(line, change, first),
    });
    return (await perform(request, host).finally(() => host.close())).exitCode;
  }
}
