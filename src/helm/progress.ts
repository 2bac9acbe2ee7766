// How far an uninstall has come. That is stored only in the release's record, in the same fields that Helm uses.
import type { HookEvent } from './model.js';
import { listField, textField, type JsonObject, type KubeObject } from '../model/object.js';
import type { Hook } from './contents.js';
import { statusOf, type RecordChange, type ReleaseRecord } from './record.js';

export type HookState = 'pending' | 'running' | 'succeeded' | 'failed';

/** A hook may have both events and has one `last_run`, so the description says which of them that is about. */
const DESCRIPTIONS: Record<HookEvent, string> = {
  'pre-delete': 'Deletion in progress (or silently failed)',
  'post-delete': 'Deletion in progress: the objects are gone',
};
const PHASES = { running: 'Running', succeeded: 'Succeeded', failed: 'Failed' } as const;

/** The event whose hooks an uninstall, by Helm or by this tool, has last begun. */
export function eventReached(record: ReleaseRecord): HookEvent | undefined {
  if (statusOf(record) !== 'uninstalling') return undefined;
  const description = textField(record.release, 'info', 'description');
  return description === DESCRIPTIONS['post-delete'] ? 'post-delete' : 'pre-delete';
}

export function hookState(record: ReleaseRecord, hook: Hook, event: HookEvent): HookState {
  const reached = eventReached(record);
  if (reached !== event) return reached === 'post-delete' ? 'succeeded' : 'pending';
  const lastRun = storedHooks(record)[hook.index]?.last_run;
  // An older run belongs to another of its events, such as the install.
  if (!(startedAt(record, hook) >= begunAt(record))) return 'pending';
  const phase = textField(lastRun, 'phase');
  return (['running', 'succeeded', 'failed'] as const).find((state) => PHASES[state] === phase) ?? 'pending';
}

/** A creation time is rounded down to the second, and Helm's clock may be a little ahead of the server's. */
const CLOCK_SLACK_MS = 2000;

export function predatesLastRun(record: ReleaseRecord, hook: Hook, object: KubeObject): boolean {
  return Date.parse(object.creationTimestamp ?? '') < startedAt(record, hook) - CLOCK_SLACK_MS;
}

/** When the hook's last run began, or NaN. */
export function startedAt(record: ReleaseRecord, hook: Hook): number {
  return Date.parse(textField(storedHooks(record)[hook.index], 'last_run', 'started_at') ?? '');
}

/** Marks the release as uninstalling, with none of these hooks run. */
export function beginning(
  record: ReleaseRecord,
  event: HookEvent,
  hooks: readonly Hook[],
  now: number,
): RecordChange {
  const deleted = new Date(now).toISOString();
  return {
    info: { status: 'uninstalling', deleted, description: DESCRIPTIONS[event] },
    ...(hooks.length > 0 && { hooks: withLastRun(record, hooks, () => ({ phase: '' })) }),
  };
}

export function hookChange(
  record: ReleaseRecord,
  hook: Hook,
  state: keyof typeof PHASES,
  now: number,
): RecordChange {
  // The items of a List share one run, which begins with the first and succeeds with the last.
  if (state === 'running' ? hook.item.index > 0 : state === 'succeeded' && !hook.item.isLast)
    return { info: {} };
  const time = new Date(Math.max(now, begunAt(record) || 0)).toISOString();
  const hooks = withLastRun(record, [hook], (last) => ({
    ...(state === 'running' ? { started_at: time } : { ...last, completed_at: time }),
    phase: PHASES[state],
  }));
  return { info: {}, hooks };
}

const COMPLETE = 'Uninstallation complete';
const TOGETHER = `${COMPLETE}, together with: `;

/** Marks the release as uninstalled, by a run that also removes the releases in `together`. */
export function completion(together: readonly string[], given = COMPLETE): RecordChange {
  const description = together.length > 0 ? TOGETHER + together.join(', ') : given;
  return { info: { status: 'uninstalled', description } };
}

/** The names that `completion` was given. */
export function uninstalledWith({ release }: ReleaseRecord): string[] {
  const description = textField(release, 'info', 'description') ?? '';
  return description.startsWith(TOGETHER) ? description.slice(TOGETHER.length).split(', ') : [];
}

function begunAt({ release }: ReleaseRecord): number {
  return Date.parse(textField(release, 'info', 'deleted') ?? '');
}

function storedHooks({ release }: ReleaseRecord): JsonObject[] {
  return listField(release, 'hooks') as JsonObject[];
}

function withLastRun(
  record: ReleaseRecord,
  hooks: readonly Hook[],
  change: (last: JsonObject | undefined) => JsonObject,
): JsonObject[] {
  const changing = new Set(hooks.map(({ index }) => index));
  return storedHooks(record).map((stored, index) =>
    changing.has(index) ? { ...stored, last_run: change(stored.last_run as JsonObject) } : stored,
  );
}
