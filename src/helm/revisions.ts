// What is known of a Helm record without the code that unpacks one.
import type { Json, KubeObject } from '../model/object.js';

export const HOOK = 'helm.sh/hook';
export const POLICY = 'helm.sh/resource-policy';

export type Named = Readonly<{ group: string; kind: string; namespace?: string; name: string }>;

/** What a rule may read of a record, under the path `release`. It has no values and no manifest. */
export type ReleaseSummary = Readonly<{
  name: Json | undefined;
  /** These three are as in a release's `origin`. */
  charts: string[];
  hasSubcharts: boolean;
  installedAt: number;
  objects: (Named & { kept: boolean; labels?: Json })[];
  crds: Named[];
  hooks: (Named & { onDelete: boolean })[];
}>;

export function isRecord({ labels }: KubeObject): boolean {
  return labels.owner === 'helm';
}

export function revisionOf({ labels }: KubeObject): number {
  return Number(labels.version) || 0;
}

/** Helm writes this to a record as the first step of deleting it. */
export function isUninstalling(object: KubeObject): boolean {
  return isRecord(object) && Boolean(object.labels.status?.startsWith('uninstall'));
}

/** Helm uninstalls by the newest record, whatever its status. */
export function isSuperseded(record: KubeObject, neighbours: readonly KubeObject[]): boolean {
  return neighbours.some(
    (other) =>
      isRecord(other) && other.labels.name === record.labels.name && revisionOf(other) > revisionOf(record),
  );
}
