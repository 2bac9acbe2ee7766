// Operators that react when a finalizer or a label appears, as real ones do, and the check that the program spares them.
import { finalizersOf, GROUP, HOLD, KEEP, KEPT_BY, referencesOf, TYPES } from './kinds.js';
import { FINALIZERS, LABELS } from './pack.js';
import { isHandedOver, nameOf, shownAs } from './record.js';

const BY = 'operator';
const ADOPTION_MS = 300;

/**
 * An object `reacts` in one way, for as long as it is not terminating, or has no finalizer by which to notice that:
 *   copies    its labels and annotations go into the Pod template of each Deployment that it controls. No rule says so
 *   syncs     after any change to it, or to what it owns. Its finalizer deletes that, and a rule says so
 *   reverts   its finalizers and labels are put back as they were. A rule may say so
 *   adopts    what it controlled gets its owner reference back, by a write that is slow to arrive. Only examples have this
 */
export function addReactions(scenario, { chance, pick }) {
  const { objects, features } = scenario;
  const childrenOf = ({ name }) => objects.filter(({ owners }) => owners?.[0].name === name);
  const owners = objects.filter(
    (object) =>
      !object.bystander &&
      !object.meddles &&
      TYPES[object.kind].group === GROUP &&
      childrenOf(object).length > 0,
  );
  const label = (object, labels) => (object.labels = { ...object.labels, ...labels });
  const give = (habit, object) => {
    object.reacts = habit;
    features.push(`an operator ${habit}`);
  };

  for (const object of owners)
    if (
      childrenOf(object).some(({ kind, owners }) => kind === 'Deployment' && owners[0].controller) &&
      chance(0.5)
    )
      give('copies', object);

  const canLead = (object) => !object.finalizers && !childrenOf(object).some(({ recreated }) => recreated);
  const leader = pick(
    owners.filter((object) => !object.reacts && (canLead(object) || object.finalizers?.[0].deletesChildren)),
  );
  if (leader && chance(0.08)) {
    give('syncs', leader);
    leader.finalizers ??= [{ name: FINALIZERS.plain, ms: 300, deletesChildren: true }];
    label(leader, { [LABELS.delegates]: 'true', [LABELS.undisturbed]: pick(['all', 'unless-needed']) });
  }

  const reverted = pick(owners.filter(({ reacts }) => !reacts));
  if (reverted && chance(0.06)) {
    give('reverts', reverted);
    if (chance(0.5)) label(reverted, { [LABELS.undisturbed]: 'itself' });
  }
}

const isOwnKey = (key) => key.startsWith('safe-delete.dev/');
const ownEntries = (map = {}) => Object.entries(map).filter(([key]) => isOwnKey(key) && key !== KEEP);
const isAtWork = (object) => !object.gone && (!object.marked || !object.template.finalizers);

/** Each reaction is a change with its own verb. */
export function startReactions(cluster, { objects, timing }) {
  if (!objects.some(({ reacts }) => reacts)) return;
  const REACTIONS = {
    copies(object) {
      const { labels, annotations } = object.body.metadata;
      for (const child of cluster.live) {
        const isControlled = referencesOf(child.body).some(
          ({ uid, controller }) => uid === object.uid && controller,
        );
        if (child.kind !== 'Deployment' || child.marked || !isControlled) continue;
        const { spec } = child.body;
        const given = child.template.content.spec.template.metadata;
        const metadata = {
          labels: { ...given.labels, ...Object.fromEntries(ownEntries(labels)) },
          ...(ownEntries(annotations).length > 0 && {
            annotations: Object.fromEntries(ownEntries(annotations)),
          }),
        };
        if (JSON.stringify(metadata) === JSON.stringify(spec.template.metadata)) continue;
        cluster.update(
          BY,
          child,
          { ...child.body, spec: { ...spec, template: { ...spec.template, metadata } } },
          { verb: 'rollout' },
        );
      }
    },
    syncs(object) {
      const seen = object.body.status?.seen ?? 0;
      const count = cluster.changes.filter(
        (change) => isMark(change) && isWatchedBy(cluster, change.object, object),
      ).length;
      if (count > seen)
        cluster.update(BY, object, { ...object.body, status: { seen: count } }, { verb: 'sync' });
    },
    adopts(object) {
      for (const child of cluster.live) {
        const ownerReferences = referencesOf(child.created.after).filter(({ uid }) => uid === object.uid);
        if (ownerReferences.length === 0 || referencesOf(child.body).length > 0) continue;
        cluster.clock.after(ADOPTION_MS, () => {
          if (!child.gone) cluster.updateMetadata(BY, child, { ownerReferences });
        });
      }
    },
    reverts(object) {
      const { labels } = object.body.metadata;
      if (object.marked || (!finalizersOf(object.body).includes(HOLD) && ownEntries(labels).length === 0))
        return;
      const metadata = {
        finalizers: finalizersOf(object.body).filter((name) => name !== HOLD),
        labels: Object.fromEntries(Object.entries(labels ?? {}).filter(([key]) => !isOwnKey(key))),
      };
      cluster.updateMetadata(BY, object, metadata, { verb: 'revert' });
    },
  };
  cluster.control(timing.controllerLagMs, () => {
    for (const object of [...cluster.live]) if (isAtWork(object)) REACTIONS[object.template.reacts]?.(object);
  });
}

/** The program has added a hold, or a label by which a later run finds the object. A keep's label binds a colleague. */
function isMark({ request, verb, before, after }) {
  const marksOf = (body) => [
    ...finalizersOf(body).filter((name) => name === HOLD),
    ...[body.metadata.labels, body.metadata.annotations].flatMap(ownEntries).map(([key]) => key),
  ];
  const isNew = (key) => key !== KEPT_BY && !marksOf(before).includes(key);
  return request !== undefined && verb === 'update' && marksOf(after).some(isNew);
}

/** Where a rule allows the holds that are needed, the operator does not mind those below it. */
function isWatchedBy(cluster, object, leader) {
  if (object === leader) return true;
  if (leader.template.labels[LABELS.undisturbed] !== 'all') return false;
  return referencesOf(object.created.after).some(({ uid }) =>
    isWatchedBy(cluster, cluster.byUid.get(uid), leader),
  );
}

/** Its operator takes a hold off, or a rule allows it none. */
export function isUnholdable(record, object) {
  const rule = ({ template }) => template.labels?.[LABELS.undisturbed];
  const isSpared = (one) => record.ownersOf(one, 0).some((owner) => rule(owner) === 'all' || isSpared(owner));
  return object.template.reacts === 'reverts' || rule(object) !== undefined || isSpared(object);
}

export function* doNotDisturb(record) {
  for (const { verb, object, version } of record.cluster.changes) {
    if (verb === 'sync') yield `a write made the operator of ${nameOf(object)} sync`;
    if (verb === 'revert' && object.template.labels?.[LABELS.undisturbed] && object.changes.some(isMark))
      yield `${nameOf(object)} was written to, although a rule says that its operator undoes that`;
    if (verb !== 'rollout') continue;
    // Without both holds, only a label of its own leads a later run to the owner.
    const [owner] = record.ownersOf(object, version);
    const cause = owner.changes.findLast((change) => change.version < version && isMark(change));
    const isHoldable = (one, { run }) =>
      shownAs(run, one)?.hold &&
      !run.errors.some(
        ({ kind, access, status, trouble }) =>
          kind === one.kind && access === 'write' && (status === 403 || trouble?.until === Infinity),
      );
    if (cause && !isHandedOver(cause) && [owner, object].every((one) => isHoldable(one, cause.request)))
      yield `a write to ${nameOf(owner)} restarted the Pods of ${nameOf(object)}`;
  }
}
