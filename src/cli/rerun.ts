import type { RerunChange } from '../model/caller.js';
import { shellCommand } from '../model/kubectl.js';
import { redactUrl } from '../model/url.js';
import { readCommandLine, spell, type CommandLine, type GivenFlag } from './command-line.js';
import { excludedBy } from './conflicts.js';
import { BARE_VALUES, FLAGS, isRepeatable, type FlagName } from './flags.js';

/** The command as a line to paste. It names the context, since the current one may change meanwhile. `first` are further flags. */
export function rerunCommand(
  line: CommandLine,
  change: RerunChange & { readonly context: string },
  first: readonly string[] = [],
): string {
  const { words: given } = line;
  const flags = [...readCommandLine(first).flags, ...line.flags];
  const { context, words = given, add = [], drop = [] } = change;
  const added = readCommandLine(add).flags;
  const replaced = added.flatMap(({ name }) => [...(isRepeatable(name) ? [] : [name]), ...excludedBy(name)]);
  const dropped = new Set([...drop, ...replaced]);
  const kept = flags.filter(({ name }) => !dropped.has(name));
  const pinned =
    context === '' || kept.some(({ name }) => name === 'context') ? [] : [`--context=${context}`];
  const merged = readCommandLine([...spell(kept), ...pinned, ...spell(added)]).flags.flatMap(asTyped);
  const tail = words.some((word) => word.startsWith('-'))
    ? [...merged, '--', ...words]
    : [...words, ...merged];
  return shellCommand(['kubectl', 'safe-delete', ...tail]);
}

function withoutCredentials(name: FlagName, value: string): string {
  if (name === 'server') return value.replace(/(?<=^|\/\/)[^/]*@/, '');
  if (name === 'filename') return value.split(',').map(redactUrl).join(',');
  return name === 'kustomize' ? redactUrl(value) : value;
}

function asTyped({ name, value }: GivenFlag): string[] {
  if (name === 'token') return ['--token=REDACTED'];
  if (typeof value !== 'string') return spell([{ name, value }]);
  const shown = withoutCredentials(name, value);
  const { char } = FLAGS[name];
  const short = char !== undefined && !(name in BARE_VALUES) && !/^-./.test(shown);
  return short ? [`-${char}`, shown] : [`--${name}=${shown}`];
}
