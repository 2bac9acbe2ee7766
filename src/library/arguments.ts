// Checks a call's options. Each has a flag, which messages and printed commands use in its place.
import type { CommandLine, GivenFlag } from '../cli/command-line.js';
import type { FlagName } from '../cli/flags.js';
import { usageError } from '../model/error.js';
import type {
  CallOptions,
  ClusterOptions,
  HistoryInput,
  PlanInput,
  RestoreInput,
  RootOptions,
  TeardownOptions,
} from './options.js';

type Form = 'text' | 'texts' | 'names' | 'switch' | 'default-on' | 'count' | 'seconds' | 'duration';

/** An option that has no flag is `null`. */
type Table<T> = { readonly [Key in keyof T]-?: readonly [FlagName, Form] | null };

const CALL: Table<CallOptions> = { signal: null, onEvent: null };
const WAITS = { timeoutMs: ['timeout', 'duration'], stallAfterMs: ['stall-after', 'duration'] } as const;
const CONSENT = { skipRefused: ['skip-refused', 'switch'], strict: ['strict', 'switch'] } as const;

const CLUSTER: Table<ClusterOptions> = {
  kubeConfig: null,
  context: ['context', 'text'],
  concurrency: ['concurrency', 'count'],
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
  withUnused: ['with-unused', 'switch'],
  keepData: ['keep-data', 'switch'],
  childrenFirst: ['children-first', 'switch'],
  noHold: ['no-hold', 'switch'],
  cascade: ['cascade', 'text'],
  force: ['force', 'switch'],
  wait: ['wait', 'default-on'],
  noHooks: ['no-hooks', 'switch'],
  keepHistory: ['keep-history', 'switch'],
  description: ['description', 'text'],
  serverDryRun: null,
};

export const TEARDOWN_OPTIONS: Table<TeardownOptions> = {
  ...CALL,
  ...WAITS,
  allow: ['allow', 'texts'],
  reason: ['reason', 'text'],
  backup: ['backup', 'text'],
  handOverAfterMs: ['hand-over-after', 'duration'],
  stripFinalizers: ['strip-finalizer', 'texts'],
  stripAfterMs: ['strip-after', 'duration'],
  gracePeriodSeconds: ['grace-period', 'seconds'],
};

export const RESTORE_OPTIONS: Table<RestoreInput> = {
  ...CALL,
  ...CLUSTER,
  ...WAITS,
  ...CONSENT,
  backup: ['restore', 'text'],
  allow: ['allow', 'texts'],
  reason: ['reason', 'text'],
  dryRun: ['dry-run', 'switch'],
  otherCluster: ['other-cluster', 'switch'],
};

export const HISTORY_OPTIONS: Table<HistoryInput> = {
  ...CALL,
  id: ['history', 'text'],
  context: ['context', 'text'],
};

const SELECT: Table<NonNullable<RootOptions['select']>> = {
  types: null,
  labels: ['selector', 'text'],
  fields: ['field-selector', 'text'],
  all: ['all', 'switch'],
  allNamespaces: ['all-namespaces', 'switch'],
};

const isText = (value: unknown): value is string => typeof value === 'string' && value.trim() !== '';
const areTexts = (value: unknown): boolean => Array.isArray(value) && value.every(isText);
const BOOLEAN = ['true or false', (value: unknown): boolean => typeof value === 'boolean'] as const;

const FORMS: Record<Form, readonly [expected: string, fits: (value: unknown) => boolean]> = {
  text: ['a string that is not empty', isText],
  texts: ['an array of strings that are not empty', areTexts],
  names: [
    'a string, or an array of at least one',
    (value) => [value].flat().length > 0 && areTexts([value].flat()),
  ],
  switch: BOOLEAN,
  'default-on': BOOLEAN,
  count: ['a whole number of 1 or more', (value) => Number.isSafeInteger(value) && Number(value) > 0],
  seconds: ['a whole number', Number.isSafeInteger],
  duration: ['a number of milliseconds', (value) => Number.isFinite(value) && Number(value) >= 0],
};

/** Gives the flags that mean the same. A misspelt option is an error, since one such as `keep` must not be passed over. */
export function checkOptions<T extends object>(given: T, table: Table<T>): GivenFlag[] {
  if (typeof given !== 'object' || given === null) throw usageError('The options are not an object');
  return Object.entries(given).flatMap(([key, value]: [string, unknown]): GivenFlag[] => {
    if (!Object.hasOwn(table, key))
      throw usageError(`There is no option "${key}" here`, `There are: ${Object.keys(table).join(', ')}.`);
    const [name, form] = table[key as keyof T] ?? [];
    if (!name || !form || value === undefined) return [];
    const [expected, fits] = FORMS[form];
    if (!fits(value)) throw usageError(`The option "${key}" has to be ${expected}`);
    if (form === 'switch') return value ? [{ name, value: true }] : [];
    if (form === 'default-on') return value ? [] : [{ name, value: 'false' }];
    if (form === 'duration') return [{ name, value: `${Math.round(Number(value))}ms` }];
    const texts = [value].flat().map(String);
    return texts.map((text) => ({
      name,
      value: name === 'filename' ? text.replaceAll(',', '\\,') : text,
    }));
  });
}

/** Gives the flags and words that choose the same roots. `-n` can stand for the roots' own namespaces only where they are alike. */
export function checkRoots({ roots, select, files, helm, namespace }: RootOptions): CommandLine {
  if ([roots, select, files, helm].filter((way) => way !== undefined).length !== 1)
    throw usageError('Give exactly one of the options roots, select, files and helm');
  if (files?.includes('-'))
    throw usageError('The library does not read stdin', 'Give a file, a directory or a URL.');
  if (select) {
    if (!areTexts(select.types)) throw usageError('select.types has to be an array of strings');
    return { flags: checkOptions(select, SELECT), words: [select.types.join(',')] };
  }
  if (roots === undefined) return { flags: [], words: [] };
  const isList: boolean = Array.isArray(roots);
  if (!isList || !roots.every((root) => isText(root?.type) && isText(root.name)))
    throw usageError('roots has to be an array of objects, each with a type and a name');
  const flags = roots.flatMap((root) =>
    checkOptions({ namespace, ...root }, { type: null, name: null, namespace: ['namespace', 'text'] }),
  );
  const isShared = flags.length === roots.length && new Set(flags.map(({ value }) => value)).size === 1;
  return {
    flags: isShared ? flags.slice(0, 1) : [],
    words: roots.map(({ type, name }) => `${type}/${name}`),
  };
}
