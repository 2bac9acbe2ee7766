// Compares what the cluster has under the names in a backup with what was saved.
import { exactForm, MOST_SINGLE_READS, readAlike } from '../../cluster/bodies.js';
import { ApiError, unlessCutOff } from '../../kube/api-error.js';
import type { Discovery, KubeClient, WholeObject } from '../../kube/client.js';
import { groupBy } from '../../model/collections.js';
import { exactText } from '../../model/exact-json.js';
import { isBuiltIn } from '../../model/kinds.js';
import {
  apiVersionOf,
  CRD,
  isMarked,
  objectName,
  scopeKey,
  textField,
  typeByKind,
  typeName,
  type JsonObject,
} from '../../model/object.js';
import type { RuleSet } from '../../model/rules.js';
import { namesItsVolume } from '../../volumes/binding.js';
import { digestOf } from '../outline.js';
import { makerOf } from '../restorable.js';
import { newAddresses } from './addresses.js';
import type { Assessment } from './assessment.js';
import { changesBetween, isAddition, pathText, type Change } from './changes.js';
import { comparable } from './comparable.js';
import { CLAIM_KIND, isLarge, type Saved } from './contents.js';
import { causeOf } from './failures.js';
import { isSameContents, type RestoreHistory } from './history.js';
import { CHANGED_BY_SERVER, type Difference } from './model.js';
import { putRight } from './put-right.js';
import { hasDefault, isRoutine } from './routine.js';

const MOST_FIELDS = 50;

/** What is known of one version of an object. */
interface Verdict {
  readonly resourceVersion?: string;
  readonly fields: readonly string[];
  readonly reason?: string;
  readonly warnings?: readonly string[];
}

export interface Compared {
  readonly differences: Difference[];
  readonly warnings: string[];
  /** An object has gone since the last read. The observation has that. */
  readonly isOutdated: boolean;
}

export class Comparison {
  private readonly verdicts = new Map<Saved, Verdict>();
  private readonly definitions = new Map<string, Promise<JsonObject | 'unread' | undefined>>();

  constructor(
    private readonly client: KubeClient,
    private readonly discovery: Discovery,
    private readonly rules: RuleSet,
  ) {}

  /** With a run's `history`, it also puts right what admission has changed in the objects that the run created. */
  async compare(now: Assessment, history?: RestoreHistory): Promise<Compared> {
    // A Deployment scales and annotates its ReplicaSets as it sees fit, and is compared itself.
    const objects = now.contents.all.filter(
      (saved) =>
        now.isWanted(saved) &&
        now.staying(saved) &&
        !now.isSurvivor(saved) &&
        !now.isUnfinished(saved) &&
        !makerOf(saved.outline) &&
        !history?.failures.has(saved),
    );
    const unknown = (saved: Saved): boolean =>
      this.verdicts.get(saved)?.resourceVersion !== now.staying(saved)!.resourceVersion;
    const scopes = groupBy(
      objects.filter(unknown),
      (saved) => `${scopeKey(saved)} ${apiVersionOf(saved.type)}`,
    );
    await Promise.all([...scopes.values()].map((alike) => this.compareAlike(alike, now, history)));

    const present = objects.filter((saved) => now.staying(saved) && !isMarked(now.staying(saved)!));
    return {
      differences: [...present.flatMap((saved) => this.differenceOf(saved, now) ?? []), ...superseded(now)],
      warnings: present.flatMap((saved) => this.verdicts.get(saved)!.warnings ?? []),
      isOutdated: present.length < objects.length,
    };
  }

  private differenceOf(saved: Saved, now: Assessment): Difference | undefined {
    const { fields, reason } = this.verdicts.get(saved)!;
    const all = [...fields, ...(now.lacksOwner(saved) ? ['metadata.ownerReferences'] : [])];
    if (all.length === 0 && reason === undefined) return undefined;
    return { object: refOf(saved), fields: all, reason: reason ?? 'made again, or edited' };
  }

  /** Most are the same to the letter, which one list can show without their bodies being held. */
  private async compareAlike(alike: Saved[], now: Assessment, history?: RestoreHistory): Promise<void> {
    const { type, namespace, kind } = alike[0]!;
    const digest = (body: JsonObject): string =>
      digestOf(exactText([comparable(body, body), addressesAndVolume(kind, body)]));
    const names = new Set(alike.filter((saved) => !isLarge(saved)).map(({ name }) => name));
    const listed = new Map<string, { resourceVersion: string; digest: string }>();
    const take = ({ object: { name, resourceVersion }, body }: WholeObject): unknown =>
      names.has(name) && listed.set(name, { resourceVersion, digest: digest(body) });
    if (names.size > MOST_SINGLE_READS)
      await exactForm(this.client).list({ type, namespace }, take).catch(unlessCutOff);

    const judge = async (saved: Saved, body: JsonObject): Promise<Verdict> => {
      const found = listed.get(saved.name);
      if (found && found.digest === digest(body))
        return { resourceVersion: found.resourceVersion, fields: [] };
      try {
        return await this.judge(saved, body, now, history);
      } catch (error) {
        if (!(unlessCutOff(error) instanceof ApiError)) throw error;
        return { fields: [], reason: `it could not be compared: ${causeOf(error as ApiError, saved)}` };
      }
    };
    await Promise.all(
      alike.map(async (saved) =>
        this.verdicts.set(saved, await now.contents.withBody(saved, (body) => judge(saved, body))),
      ),
    );
  }

  private async judge(
    saved: Saved,
    body: JsonObject,
    now: Assessment,
    history?: RestoreHistory,
  ): Promise<Verdict> {
    let live = await this.read(saved);
    if (!live || isMarked(live.object)) {
      now.seen.note(saved, live?.object);
      return { fields: [] };
    }
    const isOwn = now.knowledge.created.has(live.object.uid);
    const written = history?.written.get(saved);
    const isAutoscaled = now.contents.isAutoscaled(saved);
    const judged = live.object;
    const isAsWritten = ({ path }: Change): boolean =>
      path[0] === 'metadata'
        ? written?.resourceVersion === judged.resourceVersion
        : isSameContents(written, judged);
    const changesIn = (other: JsonObject): Change[] =>
      changesBetween(comparable(body, body), comparable(other, body)).filter(
        (change) =>
          !this.rules.isTransient(saved.type, change.path[0] as string) &&
          !isRoutine(change, { saved: body, live: other, isOwn, isAutoscaled }, isAsWritten(change)),
      );

    let changes = changesIn(live.body);
    const admitted = (other: JsonObject): Change[] => changesIn(other).filter(isAsWritten);
    const mended = changes.some(isAsWritten) && (await putRight(this.client, live, admitted));
    if (mended) [live, changes] = [mended, changesIn(mended.body)];

    const fields = [
      ...(await this.withoutDefaults(saved, changes)).map(pathText),
      ...(!isOwn && hasOtherVolume(saved, live.body, now) ? ['spec.volumeName'] : []),
    ].slice(0, MOST_FIELDS);
    const cause = changes.every(isAsWritten) ? CHANGED_BY_SERVER : 'it was changed after it came back';
    const moved = saved.kind === '/Service' ? newAddresses(body, live.body) : [];
    return {
      resourceVersion: live.object.resourceVersion,
      fields,
      reason: isOwn && fields.length > 0 ? cause : undefined,
      warnings: moved.map(
        ({ what, former, present }) =>
          `${objectName(saved)} has the ${what} ${present}, ${isOwn ? `since ${former} was not free` : `and had ${former}`}`,
      ),
    };
  }

  private async read(saved: Saved): Promise<WholeObject | undefined> {
    let live: WholeObject | undefined;
    const form = exactForm(this.client);
    const fieldSelector = `metadata.name=${saved.name.replace(/[\\,=]/g, '\\$&')}`;
    const list: typeof form.list = (query, take) => form.list({ ...query, fieldSelector }, take);
    await readAlike({ ...form, list }, [saved], (whole) => (live = whole), { eitherVerb: true });
    return live;
  }

  /** Where the CRD cannot be read, any added field may be a default. */
  private async withoutDefaults({ type }: Saved, changes: Change[]): Promise<Change[]> {
    const crd = typeByKind(this.discovery.types, CRD);
    if (!crd || isBuiltIn(type) || !changes.some(isAddition)) return changes;
    const name = typeName(type);
    if (!this.definitions.has(name)) {
      const reading = this.client.getWhole({ type: crd, name }).then(
        (whole) => whole?.body,
        () => 'unread' as const,
      );
      this.definitions.set(name, reading);
    }
    const definition = await this.definitions.get(name);
    const isDefault = (change: Change): boolean =>
      definition === 'unread' || (definition !== undefined && hasDefault(definition, type.version, change));
    return changes.filter((change) => !isAddition(change) || !isDefault(change));
  }
}

function refOf({ type, namespace, name }: Saved): Difference['object'] {
  return { type, namespace, name };
}

/** What `comparable` leaves out, and `judge` looks at apart. */
function addressesAndVolume(kind: string, body: JsonObject): JsonObject | null {
  return kind === '/Service' || kind === CLAIM_KIND ? { spec: body.spec } : null;
}

/** A claim that has no volume yet counts only where its own is there to be had. */
function hasOtherVolume(saved: Saved, live: JsonObject, now: Assessment): boolean {
  const [former, present] = [saved.outline, live].map((body) => textField(body, 'spec', 'volumeName'));
  if (saved.kind !== CLAIM_KIND || former === undefined || former === present) return false;
  return present !== undefined || namesItsVolume(saved) || now.binding(saved)?.state === 'taken';
}

function superseded(now: Assessment): Difference[] {
  return [...now.superseded]
    .filter((saved) => !now.isSurvivor(saved))
    .map((saved) => ({ object: refOf(saved), fields: [], reason: now.leftOut.get(saved)!.reason! }));
}
