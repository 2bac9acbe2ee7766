import type { Diagnoser } from '../diagnose/diagnoser.js';
import { createDiagnoser } from '../diagnose/diagnoser.js';
import { survey, type Survey } from '../execute/survey.js';
import type { Discovery, KubeClient } from '../kube/client.js';
import type { Cache } from '../model/cache.js';
import type { Clock } from '../model/clock.js';
import type { RuleSet } from '../model/rules.js';
import type { ScanProgress, Snapshot } from '../model/snapshot.js';
import type { PlanRequest } from '../plan/request.js';
import { Inventory } from './inventory.js';

export interface Connection {
  readonly client: KubeClient;
  readonly discovery: Discovery;
  readonly rules: RuleSet;
  readonly clock: Clock;
  readonly cache?: Cache;
  /** No read of this cluster began before this time. */
  readonly readSince: number;
  readonly concurrency: number;
  /** Present where each request is to be logged. */
  readonly log?: (line: string) => void;
}

/** One cluster, with all that has been read of it. */
export interface Cluster extends Connection {
  readonly inventory: Inventory;
  readonly diagnoser: Diagnoser;
  /** `look` is `inventory.answer`, and `survey` makes a plan. Both report the progress of their scans. */
  look<T>(question: (snapshot: Snapshot) => T): Promise<T>;
  survey(request: PlanRequest): Promise<Survey>;
}

export interface ClusterListener {
  /** `undefined` ends a scan. */
  scanning(progress: ScanProgress | undefined): void;
  planning(request: PlanRequest): void;
}

export function clusterOf(connection: Connection, listener: ClusterListener): Cluster {
  const { client, discovery, rules, cache } = connection;
  const inventory = new Inventory(client, discovery, rules, cache);
  let scans = 0;
  async function withProgress<T>(scan: () => Promise<T>): Promise<T> {
    scans++;
    inventory.onProgress = (progress) => listener.scanning(progress);
    try {
      return await scan();
    } finally {
      if (--scans === 0) {
        inventory.onProgress = undefined;
        listener.scanning(undefined);
      }
    }
  }
  return {
    ...connection,
    inventory,
    diagnoser: createDiagnoser(client, discovery, rules, inventory),
    look: (question) => withProgress(() => inventory.answer(question)),
    survey(request) {
      listener.planning(request);
      return withProgress(() => survey(inventory, rules, request));
    },
  };
}
