import { shellCommand } from '../model/kubectl.js';
import { redactUrl } from '../model/url.js';
import { readCommandLine, spell, type GivenFlag } from './command-line.js';
import { excludedBy } from './conflicts.js';
import { BARE_VALUES, FLAGS, isRepeatable, type FlagName } from './flags.js';

export interface RerunChange {
  readonly context: string;
  /** The types and names, in place of those that were given. */
  readonly words?: readonly string[];
  /** Flags as they are typed. They replace the same flags, and those that they conflict with. */
  readonly add?: readonly string[];
  /** The names of flags to leave out. */
  readonly drop?: readonly string[];
}

/** The command as a line to paste. It names the context, since the current one may change meanwhile. */
export function rerunCommand(argv: readonly string[], change: RerunChange): string {
  const { words: given, flags } = readCommandLine(argv);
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
