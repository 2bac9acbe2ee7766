// The state of a release at the start of an uninstall: what its newest record lists, and how far an earlier try
// has come.
import type { Discovery, KubeClient } from '../kube/client.js';
import { uniqueBy } from '../model/collections.js';
import { nameKey, type KubeObject, type ObjectRef } from '../model/object.js';
import type { Targets } from '../model/target.js';
import { createLookup } from '../cluster/lookup.js';
import {
  chartOf,
  crdsOf,
  entriesOf,
  hooksOf,
  originOf,
  type ManifestEntry,
  type Hook,
  type Origin,
} from './contents.js';
import type { HelmOptions } from './model.js';
import type { History } from './history.js';
import type { ReleaseName } from './keeps.js';
import { namespaceOf, statusOf } from './record.js';
import { schedule, type HookStep, type HookPhase } from './schedule.js';

export interface Release extends ReleaseName, Omit<HelmOptions, 'releases'> {
  readonly history: History;
  /** As it was before this run. */
  readonly status: string;
  readonly chart: string;
  readonly origin: Origin;
  readonly entries: readonly ManifestEntry[];
  readonly crds: readonly ObjectRef[];
  /** Those of every event. */
  readonly hooks: readonly Hook[];
  readonly preDelete: HookPhase;
  readonly postDelete: HookPhase;
}

export async function readRelease(
  client: KubeClient,
  discovery: Discovery,
  history: History,
  { noHooks, keepHistory, description, environment }: Omit<HelmOptions, 'releases'>,
): Promise<Release> {
  const record = history.newest;
  const status = statusOf(record);
  // Of a release that was uninstalled with --keep-history, Helm removes the records and nothing else.
  const isUninstalled = status === 'uninstalled';
  const hooks = hooksOf(record, discovery, !noHooks && !isUninstalled);
  const due = isUninstalled ? [] : hooks;
  const [preDelete, postDelete] = await Promise.all([
    schedule(client, record, due, 'pre-delete'),
    schedule(client, record, due, 'post-delete'),
  ]);
  return {
    name: history.name,
    namespace: namespaceOf(record),
    noHooks,
    keepHistory,
    description,
    history,
    environment,
    status,
    chart: chartOf(record),
    origin: originOf(record),
    entries: entriesOf(record, discovery),
    crds: crdsOf(record, discovery),
    hooks,
    preDelete,
    postDelete,
  };
}

/** The hooks that this run has to run or wait for, in order. */
export function stepsOf(releases: readonly Release[]): HookStep[] {
  const running = releases.filter(({ noHooks }) => !noHooks);
  return [
    ...running.map(({ preDelete }) => preDelete),
    ...running.map(({ postDelete }) => postDelete),
  ].flatMap(({ steps, over }) => (over ? [] : steps));
}

export async function targetsOf(client: KubeClient, releases: readonly Release[]): Promise<Targets> {
  const entries = releases.flatMap(({ status, entries }) => (status === 'uninstalled' ? [] : entries));
  const refs = uniqueBy(
    entries.map(({ ref }) => ref),
    nameKey,
  );
  const objects = await Promise.all(refs.map(createLookup(refs, client)));
  return {
    found: objects.filter((object): object is KubeObject => object !== undefined),
    missing: refs.filter((_, index) => !objects[index]).map((ref) => ({ ...ref, given: nameKey(ref) })),
    selections: [],
    notes: [],
  };
}
