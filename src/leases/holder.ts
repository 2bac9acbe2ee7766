// Keeps a run's Lease alive, and notices when it is no longer this run's.
import type { Connection } from '../cluster/cluster.js';
import type { PatchOperation } from '../kube/client.js';
import type { KubeObject } from '../model/object.js';
import { leaseBody, microTime, RENEW_EVERY_MS, runText, TERM_MS, type Lease } from './lease.js';
import { rereadLease } from './reader.js';

export interface Loss {
  /** Another run carries on, and needs the holds. Otherwise the teardown was released. */
  readonly isTakenOver: boolean;
  readonly message: string;
}

export class LeaseHolder {
  private triedAt: number;
  private renewal?: Promise<void>;
  private cancelTimer?: () => void;
  private isHolding = true;

  constructor(
    private readonly cluster: Connection,
    readonly lease: Lease,
    private readonly onLoss: (loss: Loss) => void,
  ) {
    this.triedAt = cluster.clock.now();
    this.renewLater();
  }

  /** A process that was suspended may have been taken over meanwhile. This gives a promise until that is known. */
  confirm(): Promise<void> | undefined {
    return this.isHolding && this.cluster.clock.now() - this.triedAt >= TERM_MS ? this.renew() : undefined;
  }

  stopRenewing(): void {
    this.isHolding = false;
    this.cancelTimer?.();
  }

  /** Lets the next run carry on at once. Says whether the Lease was still this run's. */
  async leave(): Promise<boolean> {
    const response = await this.patch({ op: 'add', path: '/spec/holderIdentity', value: '' }).catch(() => {});
    return typeof response === 'object';
  }

  private renewLater(): void {
    const { clock } = this.cluster;
    this.cancelTimer?.();
    if (this.isHolding) this.cancelTimer = clock.at(clock.now() + RENEW_EVERY_MS, () => void this.renew());
  }

  /** A failure stops nothing: the teardown may be removing the user's own rights. */
  private renew(): Promise<void> {
    return (this.renewal ??= this.sendRenewal()
      .catch(() => {})
      .then(() => {
        this.renewal = undefined;
        this.triedAt = this.cluster.clock.now();
        this.renewLater();
      }));
  }

  private async sendRenewal(): Promise<void> {
    const { client } = this.cluster;
    const response = await this.patch({ op: 'add', path: '/spec/renewTime', value: microTime(client.now()) });
    if (typeof response === 'object') return;
    const latest = await rereadLease(this.cluster, this.lease);
    if (latest?.holder === this.lease.holder) return;
    // A Namespace that somebody deletes takes the Lease with it, and needs this run to finish. Then this is refused.
    if (!latest)
      await client.create(this.lease.object, leaseBody(this.lease.id, { ...this.lease, since: 0 }), {
        dryRun: true,
      });
    if (!this.isHolding) return;
    this.stopRenewing();
    const why = latest?.holder
      ? `${runText(latest, client.now())} has taken over`
      : `another command has released teardown ${this.lease.id}, or has carried it on`;
    this.onLoss({ isTakenOver: latest !== undefined, message: `Stopped, since ${why}` });
  }

  private patch(operation: PatchOperation): Promise<KubeObject | 'gone' | 'conflict'> {
    const { object, holder = '' } = this.lease;
    return this.cluster.client.patch(object, [
      { op: 'test', path: '/spec/holderIdentity', value: holder },
      operation,
    ]);
  }
}
