// Finds a release's records, and writes to them.
import { hasStatus } from '../kube/api-error.js';
import type { Discovery, KubeClient, Scope, WriteOptions } from '../kube/client.js';
import { SafeDeleteError } from '../model/error.js';
import { objectName, textField, typeByKind, type KubeObject, type ResourceType } from '../model/object.js';
import { some } from '../model/words.js';
import { similar } from '../model/similar.js';
import { listIfAllowed } from '../targets/not-found.js';
import { consentOutdated } from '../verdict/consent.js';
import { RECORD_SELECTOR } from './saving.js';
import { revisionOf } from './revisions.js';
import { changeRecord, decodeRecord, statusOf } from './record.js';
import type { RecordChange, ReleaseRecord } from './record.js';
import { withoutValues } from './rejection.js';

const DRIVERS = new Map([
  ['secret', 'Secret'],
  ['configmap', 'ConfigMap'],
]);

/** Where a release may be stored, Helm's default first. `driver` is the value of HELM_DRIVER. */
export function storesFor({ types }: Discovery, driver = ''): ResourceType[] {
  const chosen = DRIVERS.get(driver.replace(/s$/, ''));
  if (driver && !chosen) {
    throw new SafeDeleteError(`HELM_DRIVER is "${driver}", and only Secrets and ConfigMaps can be read`, [
      'Use helm uninstall, or pipe helm get manifest to -f -.',
    ]);
  }
  return (chosen ? [chosen] : [...DRIVERS.values()]).flatMap(
    (kind) => typeByKind(types, { group: '', kind }) ?? [],
  );
}

/** The oldest first. The name is compared here, since not every text may stand in a selector. */
export async function listRecords(
  client: KubeClient,
  { type, namespace }: Scope,
  name: string,
): Promise<KubeObject[]> {
  const { objects } = await client.list({ type, namespace, labelSelector: RECORD_SELECTOR });
  return objects.filter(({ labels }) => labels.name === name).sort((a, b) => revisionOf(a) - revisionOf(b));
}

export async function findHistory(
  client: KubeClient,
  stores: readonly ResourceType[],
  name: string,
): Promise<History | undefined> {
  const denials: string[] = [];
  for (const type of stores) {
    const records = await listRecords(client, { type, namespace: client.cluster.namespace }, name).catch(
      (error: Error) => {
        if (!hasStatus(error, 403)) throw error;
        denials.push(error.message);
        return [];
      },
    );
    const newest = records.at(-1);
    const whole = newest && (await client.getWhole(newest));
    if (whole) return new History(client, name, records, decodeRecord(whole));
  }
  // A release that cannot be seen is not thereby gone, so this must not pass under --ignore-not-found.
  if (denials.length === 0) return undefined;
  throw new SafeDeleteError(`The records of release ${name} could not be read`, [
    ...denials,
    'Ask for that right, or set HELM_DRIVER to "secret" or "configmap" to look in one place only.',
  ]);
}

/** For shell completion. A store that cannot be listed gives none. */
export async function releaseNames(client: KubeClient, stores: readonly ResourceType[]): Promise<string[]> {
  const { namespace } = client.cluster;
  const lists = await Promise.all(
    stores.map((type) => listIfAllowed({ type, namespace, labelSelector: RECORD_SELECTOR }, client)),
  );
  return [...new Set(lists.flat().flatMap(({ labels }) => labels.name ?? []))].sort();
}

export async function releaseNotFound(
  client: KubeClient,
  stores: readonly ResourceType[],
  name: string,
): Promise<SafeDeleteError> {
  const { namespace, context } = client.cluster;
  const scopes = stores.flatMap((type) => [{ type, namespace }, { type }]);
  const lists = await Promise.all(
    scopes.map((one) => listIfAllowed({ ...one, labelSelector: RECORD_SELECTOR }, client)),
  );
  const records = lists.flat();
  const near = similar(
    name,
    records.flatMap((record) => (record.namespace === namespace && record.labels.name) || []),
  );
  const elsewhere = new Set(
    records.flatMap((record) => (record.labels.name === name && record.namespace) || []),
  );
  const hints = [
    ...(elsewhere.size > 0
      ? [`There is one in namespace ${some([...elsewhere], 5)}. Choose it with -n.`]
      : []),
    ...(near.length > 0 ? [`Did you mean ${near.join(' or ')}?`] : []),
  ];
  return new SafeDeleteError(
    `Release ${name} was not found in namespace ${namespace}${context ? ` (context ${context})` : ''}`,
    hints.length > 0 ? hints : ['Check the name, the namespace and the context: helm list -A'],
    'not-found',
  );
}

/** The records of one release. As in Helm, the newest counts, whatever its status. */
export class History {
  constructor(
    private readonly client: KubeClient,
    readonly name: string,
    /** The oldest first. */
    readonly records: readonly KubeObject[],
    public newest: ReleaseRecord,
  ) {}

  /**
   * Throws if the release has changed. An upgrade or a rollback adds a new record, so checking the version of the
   * newest known record is not enough.
   */
  async checkUnchanged(): Promise<void> {
    const { object } = this.newest;
    const current = (await listRecords(this.client, object, this.name)).at(-1);
    if (current?.uid !== object.uid) throw this.changed(current);
    if (current.resourceVersion === object.resourceVersion) return;
    const whole = await this.client.getWhole(current);
    if (!whole || textField(whole.body, 'data', 'release') !== this.newest.stored)
      throw this.changed(current);
    this.newest = { ...this.newest, object: whole.object };
  }

  /** The closing read. No write can be pinned to the absence of a revision. */
  async checkNoneAdded(): Promise<void> {
    const known = new Set(this.records.map(({ uid }) => uid));
    const current = await listRecords(this.client, this.newest.object, this.name);
    const added = current.findLast(({ uid }) => !known.has(uid));
    if (added) throw this.changed(added);
  }

  async update(change: RecordChange): Promise<void> {
    await this.checkUnchanged();
    this.newest = await this.write(changeRecord(this.newest, change));
  }

  /** Throws what `update` would throw, and writes nothing. */
  async checkUpdate(change: RecordChange): Promise<void> {
    await this.checkUnchanged();
    await this.patch(changeRecord(this.newest, change), { dryRun: true });
  }

  /** Helm would otherwise take an earlier revision for the one that is installed. */
  async supersedeEarlier(): Promise<void> {
    for (const object of this.records.slice(0, -1).filter(({ labels }) => labels.status === 'deployed')) {
      const whole = await this.client.getWhole(object);
      if (whole) await this.write(changeRecord(decodeRecord(whole), { info: { status: 'superseded' } }));
    }
  }

  private async write(record: ReleaseRecord): Promise<ReleaseRecord> {
    const { client } = this;
    const { object, stored } = record;
    const written = await this.patch(record);
    if (typeof written === 'object') return { ...record, object: written };
    // If the response was lost, the retry conflicts with the first try. So check whether the record has the new
    // value already.
    const whole = await client.getWhole(object);
    if (!whole || textField(whole.body, 'data', 'release') !== stored) throw this.changed(whole?.object);
    return { ...record, object: whole.object };
  }

  private patch(record: ReleaseRecord, options?: WriteOptions): ReturnType<KubeClient['patch']> {
    const { client } = this;
    const { object, stored } = record;
    return client
      .patch(
        object,
        [
          { op: 'test', path: '/metadata/resourceVersion', value: object.resourceVersion },
          { op: 'add', path: '/data/release', value: stored },
          { op: 'add', path: '/metadata/labels/status', value: statusOf(record) },
          { op: 'add', path: '/metadata/labels/modifiedAt', value: String(Math.floor(client.now() / 1000)) },
        ],
        options,
      )
      .catch((error: unknown) => {
        throw withoutValues(`The record ${objectName(object)} could not be updated`, error);
      });
  }

  private changed(current: KubeObject | undefined): SafeDeleteError {
    const now = current
      ? `revision ${revisionOf(current)} is ${current.labels.status}`
      : 'its records are gone';
    return consentOutdated(
      `Release ${this.name} changed after the plan was shown: ${now}`,
      'Run the command again to see the new plan.',
    );
  }
}
