// A call's options as the command line that does the same, so that both are checked by one set of rules.
import type { FlagName } from '../cli/flags.js';
import { usageError } from '../model/error.js';
import type {
  CallOptions,
  ClusterOptions,
  PlanInput,
  RestoreInput,
  RootOptions,
  TeardownOptions,
} from './options.js';

type Form = 'text' | 'texts' | 'names' | 'switch' | 'number' | 'duration';

/** An option that has no flag is `null`. */
type Table<T> = { readonly [Key in keyof T]-?: readonly [FlagName, Form] | null };

const CALL: Table<CallOptions> = { signal: null, onEvent: null };
const WAITS = { timeoutMs: ['timeout', 'duration'], stallAfterMs: ['stall-after', 'duration'] } as const;
const CONSENT = { skipRefused: ['skip-refused', 'switch'], strict: ['strict', 'switch'] } as const;

const CLUSTER: Table<ClusterOptions> = {
  kubeConfig: null,
  context: ['context', 'text'],
  concurrency: ['concurrency', 'number'],
  requestTimeoutMs: ['request-timeout', 'duration'],
};

export const ROOT_OPTIONS: Table<RootOptions> = {
  ...CALL,
  ...CLUSTER,
  roots: null,
  select: null,
  files: ['filename', 'texts'],
  helm: ['helm', 'names'],
  namespace: ['namespace', 'text'],
  ignoreNotFound: ['ignore-not-found', 'switch'],
  leftovers: ['leftovers', 'switch'],
  rules: ['rules', 'texts'],
  keep: ['keep', 'texts'],
};

export const PLAN_OPTIONS: Table<PlanInput> = {
  ...ROOT_OPTIONS,
  ...CONSENT,
  olderThanMs: ['older-than', 'duration'],
  keepData: ['keep-data', 'switch'],
  childrenFirst: ['children-first', 'switch'],
  noHold: ['no-hold', 'switch'],
  noHooks: ['no-hooks', 'switch'],
  keepHistory: ['keep-history', 'switch'],
  serverDryRun: null,
};

export const TEARDOWN_OPTIONS: Table<TeardownOptions> = {
  ...CALL,
  ...WAITS,
  allow: ['allow', 'texts'],
  backup: ['backup', 'text'],
  handOverAfterMs: ['hand-over-after', 'duration'],
  stripFinalizers: ['strip-finalizer', 'texts'],
  stripAfterMs: ['strip-after', 'duration'],
  gracePeriodSeconds: ['grace-period', 'number'],
};

export const RESTORE_OPTIONS: Table<RestoreInput> = {
  ...CALL,
  ...CLUSTER,
  ...WAITS,
  ...CONSENT,
  backup: ['restore', 'text'],
  allow: ['allow', 'texts'],
  dryRun: ['dry-run', 'switch'],
  otherCluster: ['other-cluster', 'switch'],
};

const SELECT: Table<NonNullable<RootOptions['select']>> = {
  types: null,
  labels: ['selector', 'text'],
  fields: ['field-selector', 'text'],
  all: ['all', 'switch'],
  allNamespaces: ['all-namespaces', 'switch'],
};

const EXPECTED: Record<Form, string> = {
  text: 'a string',
  texts: 'an array of strings',
  names: 'a string, or an array of at least one',
  switch: 'true or false',
  number: 'a number',
  duration: 'a number of milliseconds',
};

const isText = (value: unknown): value is string => typeof value === 'string';

/** A misspelt option is an error, since one such as `keep` must not be passed over. */
export function flagsOf<T extends object>(given: T, table: Table<T>): string[] {
  if (typeof given !== 'object' || given === null) throw usageError('The options are not an object');
  return Object.entries(given).flatMap(([key, value]: [string, unknown]) => {
    if (!Object.hasOwn(table, key))
      throw usageError(`There is no option "${key}" here`, `There are: ${Object.keys(table).join(', ')}.`);
    const [flag, form] = table[key as keyof T] ?? [];
    if (!form || value === undefined) return [];
    if (form === 'switch' && typeof value === 'boolean') return value ? [`--${flag}`] : [];
    if ((form === 'text' || form === 'names') && isText(value)) return [`--${flag}=${value}`];
    const isList = Array.isArray(value) && value.every(isText);
    if (isList && (form === 'texts' || (form === 'names' && value.length > 0)))
      return value.map((item) => `--${flag}=${item}`);
    if (form === 'number' && typeof value === 'number') return [`--${flag}=${value}`];
    if (form === 'duration' && typeof value === 'number') return [`--${flag}=${Math.round(value)}ms`];
    throw usageError(`The option "${key}" has to be ${EXPECTED[form]}`);
  });
}

/** The flags and words that choose the roots. `-n` can stand for the roots' own namespaces only where they are alike. */
export function rootArguments({ roots, select, files, helm, namespace }: RootOptions): {
  flags: string[];
  words: string[];
} {
  if ([roots, select, files, helm].filter((way) => way !== undefined).length !== 1)
    throw usageError('Give exactly one of the options roots, select, files and helm');
  if (files?.includes('-'))
    throw usageError('The library does not read stdin', 'Give a file, a directory or a URL.');
  if (select) {
    if (!Array.isArray(select.types) || !select.types.every(isText))
      throw usageError('select.types has to be an array of strings');
    return { flags: flagsOf(select, SELECT), words: [select.types.join(',')] };
  }
  if (roots === undefined) return { flags: [], words: [] };
  const isList: boolean = Array.isArray(roots);
  if (!isList || !roots.every((root) => isText(root?.type) && isText(root.name)))
    throw usageError('roots has to be an array of objects, each with a type and a name');
  // Each root's namespace is checked as the flag's is.
  const flags = roots.flatMap((root) =>
    flagsOf({ namespace, ...root }, { type: null, name: null, namespace: ['namespace', 'text'] }),
  );
  const isShared = flags.length === roots.length && new Set(flags).size === 1;
  return {
    flags: isShared ? flags.slice(0, 1) : [],
    words: roots.map(({ type, name }) => `${type}/${name}`),
  };
}
