import { usageError } from '../model/error.js';
import type { FlagName } from './flags.js';

const NOT_FOR_MANIFESTS: FlagName[] = ['field-selector', 'all', 'all-namespaces'];
const SELECTING: FlagName[] = ['selector', ...NOT_FOR_MANIFESTS];
const CHOOSING: FlagName[] = ['filename', 'kustomize', 'helm', 'older-than', ...SELECTING];
const CHANGING: FlagName[] = [
  'skip-refused',
  'strip-finalizer',
  'backup',
  'keep-data',
  'save-plan',
  'force',
  'wait',
];
const PLANNING: FlagName[] = [
  'plan',
  'keep',
  'children-first',
  'no-hold',
  'leftovers',
  'with-unused',
  'cascade',
];
const NOT_FOR_RESTORING: FlagName[] = [
  ...CHOOSING,
  ...PLANNING,
  ...CHANGING.filter((name) => name !== 'skip-refused'),
  'namespace',
  'explain',
  'release',
  'check-rules',
  'hand-over-after',
  'trace-rules',
  'check-workload-cluster',
];

const NOT_FOR_PROTECTING: FlagName[] = [
  ...PLANNING,
  ...CHANGING,
  'hand-over-after',
  'trace-rules',
  'check-workload-cluster',
];

const KEEPS_OR_DELETES = 'One deletes what the roots leave behind, and the other keeps it.';
const NEEDS_WAITING = 'It is for a run that waits.';

/** A flag, the flags that it excludes, and why. A printed command that adds the flag drops those. */
const CONFLICTS: readonly (readonly [FlagName, readonly FlagName[], string])[] = [
  [
    'check-rules',
    [
      ...CHOOSING,
      ...CHANGING,
      ...PLANNING,
      'dry-run',
      'reason',
      'explain',
      'release',
      'hand-over-after',
      'trace-rules',
      'check-workload-cluster',
    ],
    '--check-rules makes no plan. Give it packs with --rules, and try them on a plan with --dry-run --trace-rules.',
  ],
  [
    'explain',
    ['dry-run', 'reason', 'release', 'hand-over-after', 'check-workload-cluster', ...CHANGING],
    '--explain changes nothing, and says why something is stuck.',
  ],
  [
    'release',
    ['dry-run', 'no-hold', 'hand-over-after', 'trace-rules', 'check-workload-cluster', ...CHANGING],
    '--release only lifts holds. To see them first, use --explain.',
  ],
  [
    'resume',
    [
      ...CHOOSING.filter((name) => name !== 'all-namespaces' && name !== 'older-than'),
      ...PLANNING.filter((name) => name !== 'keep'),
      ...CHANGING.filter((name) => name !== 'keep-data'),
      'grace-period',
      'now',
      'trace-rules',
      'check-workload-cluster',
    ],
    '--resume does only what the garbage collector would, in order. For more, name the root without --resume.',
  ],
  [
    'plan',
    [...CHOOSING, ...PLANNING.filter((name) => name !== 'plan'), 'force', 'wait', 'save-plan'],
    'A saved plan has its own roots and choices. To change them, save a new one.',
  ],
  [
    'undo',
    ['restore', ...NOT_FOR_RESTORING],
    '--undo brings back all of the latest copy. To see what that is, add --dry-run.',
  ],
  ['restore', NOT_FOR_RESTORING, '--restore brings back all of a backup, each object where it was.'],
  [
    'history',
    [...NOT_FOR_RESTORING, 'dry-run', 'reason', 'skip-refused'],
    '--history only shows what was done. --context narrows it, and -o json has every field.',
  ],
  ['protect', NOT_FOR_PROTECTING, '--protect deletes nothing. It takes roots, and a --reason.'],
  ['unprotect', NOT_FOR_PROTECTING, '--unprotect deletes nothing. It takes roots, and a --reason.'],
  ['save-plan', ['reason'], 'A saved plan has no reason. Give it to the run, with --plan.'],
  ['no-backup', ['backup'], 'Choose a backup, or none.'],
  ['filename', NOT_FOR_MANIFESTS, 'The manifests name the roots.'],
  ['kustomize', ['filename', 'recursive', ...NOT_FOR_MANIFESTS], 'The kustomization names the roots.'],
  ['helm', ['filename', 'kustomize', 'older-than', ...SELECTING], 'The release names the roots.'],
  [
    'helm',
    ['save-plan', 'skip-refused', 'leftovers'],
    'A release goes as a whole, with its hooks and its records.',
  ],
  ['older-than', ['leftovers'], 'A root that is gone has no age.'],
  ['all', ['selector', 'field-selector'], 'Choose every object, or those that match.'],
  ['leftovers', ['selector', 'field-selector', 'all'], 'A root that is gone cannot be selected. Name it.'],
  ['all-namespaces', ['namespace'], 'Choose every namespace, or one.'],
  ['leftovers', ['cascade'], KEEPS_OR_DELETES],
  ['with-unused', ['cascade'], KEEPS_OR_DELETES],
  ['strip-finalizer', ['wait'], NEEDS_WAITING],
  ['hand-over-after', ['wait'], NEEDS_WAITING],
  ['children-first', ['wait'], NEEDS_WAITING],
  ['yes', ['interactive'], 'One asks, and the other does not. Leave one out.'],
  ['now', ['grace-period'], '--now is --grace-period=1.'],
];

/** A flag, and the one without which it means nothing. */
const NEEDS: readonly (readonly [FlagName, FlagName])[] = [
  ['no-hooks', 'helm'],
  ['keep-history', 'helm'],
  ['description', 'helm'],
  ['exit-code', 'explain'],
  ['other-cluster', 'restore'],
];

/** These count as given only with the one value that changes anything. */
const SPELLINGS: Partial<Record<FlagName, string>> = { cascade: '--cascade=orphan', wait: '--wait=false' };
const spelled = (name: FlagName): string => SPELLINGS[name] ?? `--${name}`;

export function excludedBy(name: string): readonly FlagName[] {
  return CONFLICTS.flatMap(([flag, excluded]) => (flag === name ? excluded : []));
}

export function checkConflicts(given: ReadonlySet<string>): void {
  for (const [flag, needed] of NEEDS) {
    if (given.has(flag) && !given.has(needed))
      throw usageError(`--${flag} needs --${needed}`, `Add --${needed}, or leave out --${flag}.`);
  }
  for (const [flag, excluded, reason] of CONFLICTS) {
    const other = given.has(flag) && excluded.find((name) => given.has(name));
    if (other) throw usageError(`${spelled(flag)} cannot be used with ${spelled(other)}`, reason);
  }
}
