// Reads what the cluster has under the names in a backup, and what else a restore depends on.
import { metadataForm, readAlike } from '../../cluster/bodies.js';
import { hasStatus, unlessCutOff } from '../../kube/api-error.js';
import type { Discovery, KubeClient, WholeObject } from '../../kube/client.js';
import { isHelmRecord, RECORD_SELECTOR } from '../../helm/saving.js';
import { outlineOf } from '../outline.js';
import { groupBy, uniqueBy } from '../../model/collections.js';
import { messageOf } from '../../model/error.js';
import { ACCOUNT, VOLUME } from '../../model/kinds.js';
import {
  apiVersionOf,
  groupOf,
  isKind,
  nameKey,
  NAMESPACE,
  scopeKey,
  textField,
  typeByKind,
  type GroupKind,
  type KubeObject,
  type ObjectRef,
  type OwnerReference,
} from '../../model/object.js';
import { CLAIM_KIND, type Contents, type Saved } from './contents.js';
import { accountSettings } from './service-account.js';

export interface Unread {
  readonly unread: string;
}

export function isUnread(value: object | undefined): value is Unread {
  return value !== undefined && 'unread' in value;
}

/** One read of the cluster. */
export class Observation {
  /** By `nameKey`. A name that is free has no entry. */
  private readonly objects = new Map<string, KubeObject | Unread>();
  private readonly wholes = new Map<string, WholeObject | Unread>();
  /** By `scopeKey`: the outline of every record of Helm's there. */
  private readonly records = new Map<string, WholeObject[]>();

  constructor(
    private readonly client: KubeClient,
    private readonly discovery: Discovery,
  ) {}

  isServed({ type }: ObjectRef): boolean {
    return this.discovery.served.has(`${apiVersionOf(type)}/${type.kind}`);
  }

  find(ref: ObjectRef | undefined): KubeObject | Unread | undefined {
    return ref && this.objects.get(nameKey(ref));
  }

  live(ref: ObjectRef | undefined): KubeObject | undefined {
    const found = this.find(ref);
    return isUnread(found) ? undefined : found;
  }

  whole(ref: ObjectRef | undefined): WholeObject | Unread | undefined {
    return ref && this.wholes.get(nameKey(ref));
  }

  helmRecords(saved: Saved): readonly WholeObject[] {
    return this.records.get(scopeKey(saved)) ?? [];
  }

  /** Takes in the answer to a write. */
  note(ref: ObjectRef, object: KubeObject | undefined): void {
    if (object) this.objects.set(nameKey(ref), object);
    else this.objects.delete(nameKey(ref));
  }

  namespaceOf({ namespace }: Saved): ObjectRef | undefined {
    return this.ref(NAMESPACE, undefined, namespace);
  }

  volumeOf({ kind, outline }: Saved): ObjectRef | undefined {
    return kind === CLAIM_KIND
      ? this.ref(VOLUME, undefined, textField(outline, 'spec', 'volumeName'))
      : undefined;
  }

  /** The ServiceAccount whose token this Secret holds. */
  accountOf({ namespace, outline }: Saved): ObjectRef | undefined {
    const isToken = outline.type === 'kubernetes.io/service-account-token';
    const name = isToken
      ? textField(outline, 'metadata', 'annotations', 'kubernetes.io/service-account.name')
      : undefined;
    return this.ref(ACCOUNT, namespace, name);
  }

  ownerRef({ namespace }: Saved, reference: OwnerReference): ObjectRef | undefined {
    return this.ref(
      { group: groupOf(reference.apiVersion), kind: reference.kind },
      namespace,
      reference.name,
    );
  }

  async read(contents: Contents): Promise<this> {
    const { all } = contents;
    const outsideOwners = all.flatMap((saved) =>
      saved.references.map((reference) =>
        contents.ownerOf(reference) ? undefined : this.ownerRef(saved, reference),
      ),
    );
    const members = all.filter(({ stored }) => stored);
    const claims = members.filter((saved) => this.volumeOf(saved));
    const wholes = [
      ...claims,
      ...claims.map((claim) => this.volumeOf(claim)!),
      ...members.filter(accountSettings),
    ];
    await Promise.all([
      this.readNames([
        ...all,
        ...all.map((saved) => this.namespaceOf(saved)),
        ...all.map((saved) => this.accountOf(saved)),
        ...outsideOwners,
      ]),
      ...wholes.map((ref) => this.readWhole(ref)),
      ...uniqueBy(
        members.filter(({ outline }) => isHelmRecord(outline)),
        scopeKey,
      ).map((saved) => this.readRecords(saved)),
    ]);
    return this;
  }

  /** Reads the metadata under these names, at their own version where that is served: another may need a webhook. */
  async readNames(refs: readonly (ObjectRef | undefined)[]): Promise<void> {
    const served = refs.flatMap((given) => {
      const ref = given && this.ref(given.type, given.namespace, given.name);
      if (!ref || !isKind(ref, given.type) || !this.isServed(given)) return ref ?? [];
      return { ...ref, type: { ...ref.type, version: given.type.version } };
    });
    const scopes = groupBy(uniqueBy(served, nameKey), scopeKey);
    await Promise.all([...scopes.values()].map((alike) => this.readScope(alike)));
  }

  private async readScope(refs: readonly ObjectRef[]): Promise<void> {
    const found = new Map<string, KubeObject>();
    const take = (object: KubeObject): unknown => found.set(object.name, object);
    try {
      await readAlike(metadataForm(this.client), refs, take, { eitherVerb: true });
      for (const ref of refs) this.note(ref, found.get(ref.name));
    } catch (error) {
      for (const ref of refs) this.objects.set(nameKey(ref), unread(error));
    }
  }

  private async readWhole(ref: ObjectRef): Promise<void> {
    const whole = await this.client.getWhole(ref).catch(unread);
    if (whole) this.wholes.set(nameKey(ref), whole);
  }

  private async readRecords(saved: Saved): Promise<void> {
    const { type, namespace } = saved;
    const records = await this.client
      .listParts({ type, namespace, labelSelector: RECORD_SELECTOR }, ({ object, body }) => ({
        object,
        body: outlineOf(body),
      }))
      .catch((error: unknown) => {
        if (!hasStatus(error, 403)) throw error;
        return [];
      });
    this.records.set(scopeKey(saved), records);
  }

  private ref(
    kind: GroupKind,
    namespace: string | undefined,
    name: string | undefined,
  ): ObjectRef | undefined {
    const type = typeByKind(this.discovery.types, kind);
    if (!type || !name || (type.namespaced && namespace === undefined)) return undefined;
    return { type, namespace: type.namespaced ? namespace : undefined, name };
  }
}

function unread(error: unknown): Unread {
  return { unread: messageOf(unlessCutOff(error)) };
}
