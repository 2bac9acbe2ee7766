// What the metadata of a Helm record says.
import type { KubeObject } from '../model/object.js';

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
