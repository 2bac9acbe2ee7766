import { groupBy } from '../model/collections.js';
import { BARE_VALUES, FLAG_NAMES, FLAGS, isRepeatable, type FlagName } from './flags.js';

const WIDTH = 80;
const SUMMARY_COLUMN = 33;

export const SUMMARY = 'Delete an object and all that goes with it, leaf-first, and prove it is gone.';

/** The help starts with these, and does not repeat them in their groups. */
const COMMON_FLAGS: readonly FlagName[] = [
  'namespace',
  'filename',
  'selector',
  'helm',
  'dry-run',
  'keep',
  'yes',
  'allow',
  'explain',
  'undo',
];

export const USAGE = [
  '(TYPE NAME... | TYPE/NAME...) [flags]',
  'TYPE[,TYPE...] (-l SELECTOR | --all) [flags]',
  '(-f FILE|DIR|URL|- | -k DIR | --plan FILE) [flags]',
  '--helm RELEASE... [flags]',
  '(--undo | --restore DIR|ID) [flags]',
  '--history [ID] [flags]',
  '(--explain | --resume) [-A] [flags]',
  '(--protect | --unprotect) TYPE NAME... [flags]',
  '--check-rules [--rules PATH] [flags]',
];

export const EXAMPLES = [
  ['Show the plan, ask, then delete', 'deployment web -n shop'],
  ['Only show what would go, and in what order', 'cluster prod-eu --dry-run'],
  ['Say why something is stuck in Terminating', 'namespace staging --explain'],
  ['Uninstall a Helm release', '--helm shop -n prod'],
  ['Delete what some manifests made, but keep the claims', '-f deploy/ --keep pvc'],
  ['Clean up after an object that is gone already', 'database orders --leftovers'],
  ['Take the last teardown back', '--undo'],
  ['Unattended, with the result as JSON', 'namespace pr-1234 --yes --allow=data-loss -o json'],
].map(([description = '', words]) => ({ description, command: `kubectl safe-delete ${words}` }));

const TERMS = `A root is an object that you name or select. A member is a root, or goes with
one. A hold is this tool's finalizer: it keeps an owner until its dependents go.`;

const IN_PLACE = `Lines written for kubectl delete and helm uninstall work too, with flags such as
--kube-context. Those that mean nothing here, such as --qps, are ignored.`;

const EXIT_CODES = `Exit codes (with --wait=false, 0 means that every delete was accepted):
  0  verified gone, or printed     3  refused or declined: nothing was changed
  1  error                         4  incomplete: the output names what remains
  2  usage                         129, 130, 143  stopped by a signal`;

export function helpText(): string {
  const examples = EXAMPLES.map(({ description, command }) => `  # ${description}\n  ${command}`);
  const usage = USAGE.map((words) => `  kubectl safe-delete ${words}`);
  const others = FLAG_NAMES.filter((name) => !COMMON_FLAGS.includes(name));
  const groups = [...groupBy(others, (name) => String(FLAGS[name].helpGroup))].map(([group, names]) =>
    flagSection(group, names),
  );
  const sections = [
    SUMMARY,
    flagSection('Common flags', COMMON_FLAGS),
    `Examples:\n${examples.join('\n\n')}`,
    `Usage:\n${usage.join('\n')}`,
    TERMS,
    ...groups,
    IN_PLACE,
    EXIT_CODES,
  ];
  return `${sections.join('\n\n')}\n`;
}

/** `-n, --namespace NAME`. */
export function flagSynopsis(name: FlagName): string {
  const flag = FLAGS[name];
  const spellings = flag.char ? `-${flag.char}, --${name}` : `--${name}`;
  if (flag.type === 'boolean') return spellings;
  return name in BARE_VALUES
    ? `${spellings}[=${String(flag.helpValue)}]`
    : `${spellings} ${String(flag.helpValue)}`;
}

function flagSection(heading: string, names: readonly FlagName[]): string {
  return `${heading}:\n${names.map(flagLines).join('\n')}`;
}

function flagLines(name: FlagName): string {
  const flag = FLAGS[name];
  const words = flag.summary?.split(' ') ?? [];
  if (typeof flag.default === 'string') words.push(`(default ${flag.default})`);
  if (isRepeatable(name)) words.push('(repeatable)');

  const lines: string[] = [];
  let line = `  ${flagSynopsis(name)}`.padEnd(SUMMARY_COLUMN - 1);
  for (const word of words) {
    if (line.length + 1 + word.length > WIDTH) {
      lines.push(line);
      line = ' '.repeat(SUMMARY_COLUMN - 1);
    }
    line += ` ${word}`;
  }
  return [...lines, line].join('\n');
}
