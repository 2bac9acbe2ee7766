// Shell completion. kubectl passes the words so far, the last being the one at the cursor, and reads back one
// candidate for each line, then cobra's directive.
import { OUTPUT_FORMATS } from '../model/options.js';
import { ALLOW_NAMES } from '../model/plan.js';
import { readCommandLine, type CommandLine } from './command-line.js';
import { BARE_VALUES, CASCADES, FLAG_NAMES, FLAGS, type FlagName } from './flags.js';
import { createSource, type CandidateSource } from './complete-source.js';

const DIRECTIVE = { files: 0, noFiles: 4, directories: 16 };

/** Words, or what the shell is to find by itself. */
type Candidates = string[] | 'files' | 'directories';

const CHOICES: Partial<Record<FlagName, readonly string[]>> = {
  output: OUTPUT_FORMATS,
  allow: ALLOW_NAMES,
  'older-than': ['1h', '12h', '1d', '3d', '7d', '30d'],
  'dry-run': ['client', 'server', 'none'],
  cascade: CASCADES,
  wait: ['true', 'false'],
};

/** No type or name can be given with these. */
const NAMING_ALL_ROOTS: readonly FlagName[] = ['filename', 'kustomize', 'helm', 'plan', 'undo', 'restore'];

/** Whatever goes wrong, the answer is no candidates: an error would land in the middle of the user's line. */
export async function complete(argv: readonly string[]): Promise<string> {
  const found = await candidates(argv.slice(0, -1), argv.at(-1) ?? '').catch(() => []);
  if (typeof found === 'string') return `:${DIRECTIVE[found]}\n`;
  return [...new Set(found), `:${DIRECTIVE.noFiles}\n`].join('\n');
}

async function candidates(before: readonly string[], current: string): Promise<Candidates> {
  const awaited = flagSpelled(before.at(-1) ?? '');
  if (awaited && FLAGS[awaited].type === 'option' && !(awaited in BARE_VALUES)) {
    return flagValues(awaited, current, createSource(readCommandLine(before.slice(0, -1), true)));
  }
  const line = readCommandLine(before, true);
  if (!current.startsWith('-')) {
    if (before.includes('--helm')) return flagValues('helm', current, createSource(line));
    if (!line.flags.some(({ name }) => name === 'history')) return roots(line, current, createSource(line));
    return line.words.length === 0 ? flagValues('history', current, createSource(line)) : [];
  }

  const [spelling = '', value] = current.split(/=(.*)/);
  if (value === undefined) {
    return FLAG_NAMES.map((name) => `--${name}\t${FLAGS[name].summary}`).filter((text) =>
      text.startsWith(current),
    );
  }
  const flag = flagSpelled(spelling);
  return flag ? flagValues(flag, value, createSource(line)) : [];
}

function flagSpelled(word: string): FlagName | undefined {
  return FLAG_NAMES.find(
    (name) => word === `--${name}` || (FLAGS[name].char && word === `-${FLAGS[name].char}`),
  );
}

async function flagValues(name: FlagName, current: string, source: CandidateSource): Promise<Candidates> {
  const flag = FLAGS[name];
  if (name === 'history' || name === 'restore') {
    const ids = await (await import('./complete-ids.js')).teardownIds(name, current);
    return ids.length > 0 || name === 'history' ? ids : 'directories';
  }
  const takes = flag.type === 'option' ? flag.helpValue : undefined;
  if (takes === 'DIR') return 'directories';
  if (takes === 'FILE' || takes === 'PATH') return 'files';
  if (name === 'strip-finalizer') return lastOfList(current, await source.finalizers());
  if (name === 'helm') return matching(current, await source.releases());
  if (name === 'keep')
    return current.includes('/') ? typeAndName(current, source) : matching(current, await source.types());
  if (name === 'namespace') return matching(current, await source.names('namespaces.v1.'));
  if (name === 'context' || name === 'cluster' || name === 'user')
    return matching(current, source.configured(name));
  return name === 'allow' ? lastOfList(current, ALLOW_NAMES) : matching(current, CHOICES[name] ?? []);
}

async function roots(
  { words, flags }: CommandLine,
  current: string,
  source: CandidateSource,
): Promise<string[]> {
  if (flags.some(({ name }) => NAMING_ALL_ROOTS.includes(name))) return [];
  const [first] = words;
  let found;
  if (current.includes('/')) found = await typeAndName(current, source);
  else if (first === undefined || first.includes('/')) found = lastOfList(current, await source.types());
  else found = matching(current, await source.names(first));
  return found.filter((word) => !words.slice(first?.includes('/') ? 0 : 1).includes(word));
}

async function typeAndName(current: string, source: CandidateSource): Promise<string[]> {
  const [type = ''] = current.split('/');
  return matching(
    current,
    (await source.names(type)).map((name) => `${type}/${name}`),
  );
}

function lastOfList(current: string, items: readonly string[]): string[] {
  const earlier = current.slice(0, current.lastIndexOf(',') + 1);
  return matching(
    current,
    items.map((item) => earlier + item),
  );
}

/** Some shells insert a candidate as it is, and an RBAC name can hold anything, so only plain words are offered. */
function matching(current: string, words: readonly string[]): string[] {
  return words.filter((word) => word.startsWith(current) && /^[\w@][\w@+=:,./-]*$/.test(word));
}
