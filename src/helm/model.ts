import type { KubeObject, ObjectRef } from '../model/object.js';
import { listText } from '../model/words.js';

export interface HelmOptions {
  /** At least one. */
  readonly releases: readonly string[];
  readonly noHooks: boolean;
  readonly keepHistory: boolean;
  /** For the record that is kept. */
  readonly description?: string;
  readonly environment: HelmEnvironment;
}

/** What Helm's variables choose, where no flag overrides them. */
export interface HelmEnvironment {
  /** Their names. */
  readonly variables: readonly string[];
  /** By the name of an option of the connection. */
  readonly connection: Readonly<Record<string, unknown>>;
  /** The flags that choose the same, for a printed command. The token is not among them. */
  readonly flags: readonly string[];
  /** The value of HELM_DRIVER, which has no flag. */
  readonly driver?: string;
}

export type HookEvent = 'pre-delete' | 'post-delete';

export interface PlannedHook {
  readonly event: HookEvent;
  /** Where the server generates the name, this has the prefix. */
  readonly ref: ObjectRef;
  readonly weight: number;
  readonly deletePolicies: readonly string[];
  /** In a plan, `running` and `succeeded` come from an earlier run. `skipped` means that `--no-hooks` was given. */
  readonly state: 'pending' | 'running' | 'succeeded' | 'failed' | 'skipped';
  /** An object with the hook's name exists already, and is deleted before the hook is created. */
  readonly replaces: boolean;
}

/** Something of a release that outlives it. */
export interface Staying {
  /** Its name. It is absent for a kept dependent, which no release lists. */
  readonly release?: string;
  readonly object: KubeObject;
  readonly reason: string;
  /** What removes it. */
  readonly command: string;
}

/** What no uninstall will reach, once the records of its release have gone. */
export interface Orphans {
  readonly release: string;
  readonly namespace: string;
  readonly objects: readonly KubeObject[];
  /** The command to run first. */
  readonly uninstall: string;
}

export interface ReleasePlan {
  readonly name: string;
  /** The release's own. Its records may be in another. */
  readonly namespace: string;
  readonly revision: number;
  /** As it was before this run. */
  readonly status: string;
  readonly chart: string;
  readonly records: readonly KubeObject[];
  /** In the order in which they run. */
  readonly hooks: readonly PlannedHook[];
  /** Nothing is left to do: the records are gone, or kept and marked. */
  readonly uninstalled: boolean;
}

export interface HelmPlan {
  /** At least one, in the order in which they were named. */
  readonly releases: readonly ReleasePlan[];
  /** Present where they all have the same. */
  readonly namespace?: string;
  /** The names of the environment variables that chose the cluster, the user, the namespace or the store. */
  readonly variables: readonly string[];
  /** Those of every release. */
  readonly records: readonly KubeObject[];
  readonly keepHistory: boolean;
  /** In a plan: what the hooks' delete policies take that is there already, with its dependents. */
  readonly replaced?: readonly KubeObject[];
  readonly staying: readonly Staying[];
  /** Every release is. */
  readonly uninstalled: boolean;
  /** Only in a result: why the uninstall stopped, if the cause was not a member, such as a failed hook. */
  readonly failure?: {
    /** Its name, where the cause concerns only one. */
    readonly release?: string;
    readonly message: string;
    readonly details: readonly string[];
  };
}

/** `shop`, or `cache and shop`. */
export function releaseNames({ releases }: HelmPlan): string {
  return listText(releases.map(({ name }) => name));
}
