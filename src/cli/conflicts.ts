import { usageError } from '../model/error.js';
import type { FlagName } from './flags.js';

const CHOOSING: FlagName[] = ['filename', 'selector', 'field-selector', 'all', 'all-namespaces'];
const CHANGING: FlagName[] = ['strip-finalizer', 'backup', 'save-plan'];
const PLANNING: FlagName[] = ['plan', 'keep', 'children-first', 'no-hold', 'leftovers'];

/** A flag, the flags that it excludes, and why. */
const CONFLICTS: readonly (readonly [FlagName, readonly FlagName[], string])[] = [
  [
    'check-rules',
    [
      ...CHOOSING,
      ...CHANGING,
      ...PLANNING,
      'dry-run',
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
    ['dry-run', 'release', 'hand-over-after', 'check-workload-cluster', ...CHANGING],
    '--explain changes nothing, and says why something is stuck.',
  ],
  [
    'release',
    ['dry-run', 'no-hold', 'hand-over-after', 'trace-rules', 'check-workload-cluster', ...CHANGING],
    '--release only lifts holds. To see them first, use --explain.',
  ],
  [
    'plan',
    [...CHOOSING, 'keep', 'children-first', 'no-hold', 'leftovers', 'save-plan'],
    'A saved plan has its own roots and choices. To change them, save a new one.',
  ],
  ['filename', ['selector', 'field-selector', 'all', 'all-namespaces'], 'The manifests name the roots.'],
  ['all', ['selector', 'field-selector'], 'Choose every object, or those that match.'],
  ['leftovers', ['selector', 'field-selector', 'all'], 'A root that is gone cannot be selected. Name it.'],
  ['all-namespaces', ['namespace'], 'Choose every namespace, or one.'],
  ['now', ['grace-period'], '--now is --grace-period=1.'],
];

export function excludedBy(name: string): readonly FlagName[] {
  return CONFLICTS.find(([flag]) => flag === name)?.[1] ?? [];
}

export function checkConflicts(given: ReadonlySet<string>): void {
  for (const [flag, excluded, reason] of CONFLICTS) {
    const other = given.has(flag) && excluded.find((name) => given.has(name));
    if (other) throw usageError(`--${flag} cannot be used with --${other}`, reason);
  }
}
