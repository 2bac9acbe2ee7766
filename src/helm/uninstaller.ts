// The writes that uninstall one release, apart from the teardown of its objects. The newest record notes each step,
// for the next run.
import type { Discovery, KubeClient } from '../kube/client.js';
import type { KubeObject } from '../model/object.js';
import { HookRunner, type DeleteGuard } from './hook-runner.js';
import { beginning, completion } from './progress.js';
import type { RecordChange } from './record.js';
import type { Release } from './release.js';
import type { HookPhase } from './schedule.js';
import { hookCandidate, type Candidate } from './staying.js';
import { remove, type Waiter } from './waiting.js';

export class Uninstaller {
  readonly runner: HookRunner;
  /** Its records are gone, or kept and marked. */
  isDone = false;

  constructor(
    private readonly client: KubeClient,
    discovery: Discovery,
    readonly release: Release,
    guard: DeleteGuard,
  ) {
    this.runner = new HookRunner(client, discovery, release.history, release.environment, guard);
  }

  /** Throws what the first write would throw, and writes nothing. */
  async checkCanBegin(): Promise<void> {
    const { history, preDelete } = this.release;
    const change = this.beginning(preDelete);
    await (change ? history.checkUpdate(change) : history.checkUnchanged());
  }

  async runPreDelete(waiter: Waiter): Promise<void> {
    const { status, noHooks, preDelete } = this.release;
    if (status === 'uninstalled') return;
    await this.begin(preDelete);
    if (!noHooks) await this.runner.run(preDelete, waiter);
  }

  async runPostDelete(waiter: Waiter): Promise<void> {
    const { noHooks, postDelete } = this.release;
    if (noHooks || postDelete.steps.length === 0) return;
    await this.begin(postDelete);
    await this.runner.run(postDelete, waiter);
  }

  /** `together` names the releases whose records this run deletes too. */
  async markUninstalled(together: readonly string[]): Promise<void> {
    const { history, status, keepHistory, description } = this.release;
    await history.checkUnchanged();
    if (keepHistory) await history.supersedeEarlier();
    if (status !== 'uninstalled') await history.update(completion(keepHistory ? [] : together, description));
    if (keepHistory) await this.verify();
  }

  /** The newest record is the last to go, so that no earlier revision can pass for the release. */
  async deleteRecords(waiter: Waiter): Promise<void> {
    const { history, keepHistory } = this.release;
    if (keepHistory) return;
    const removeRecord = (record: KubeObject): Promise<void> =>
      remove(waiter, record, async ({ resourceVersion }) => {
        if (resourceVersion !== record.resourceVersion) await history.checkUnchanged();
        return true;
      });
    await Promise.all(history.records.slice(0, -1).map(removeRecord));
    await removeRecord(history.newest.object);
    await this.verify();
  }

  /** The hooks' objects that may be left. */
  hookCandidates(): Candidate[] {
    const { release, runner } = this;
    return release.hooks
      .filter((hook) => !hook.generated || runner.objects.has(hook))
      .map((hook) => hookCandidate(release, hook, runner.objects.get(hook)));
  }

  private async verify(): Promise<void> {
    await this.release.history.checkNoneAdded();
    this.isDone = true;
  }

  private async begin(phase: HookPhase): Promise<void> {
    const { history } = this.release;
    const change = this.beginning(phase);
    await (change ? history.update(change) : history.checkUnchanged());
  }

  /** Absent where an earlier run has noted it. */
  private beginning({ event, steps, resumed }: HookPhase): RecordChange | undefined {
    const { history, status, noHooks } = this.release;
    if (resumed || status === 'uninstalled' || (noHooks && status === 'uninstalling')) return undefined;
    const hooks = steps.map(({ hook }) => hook);
    return beginning(history.newest, event, hooks, this.client.now());
  }
}
