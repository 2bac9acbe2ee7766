// The promise that, without consent, no data is destroyed and nothing that stays is broken.
import { isHeld, referencesOf, VOLUME } from './kinds.js';
import { bodyAt, existsAt, FRESH_MS, hasTaken, nameOf } from './record.js';

export function* nothingUnasked(record) {
  for (const object of record.objects) {
    if (object.kind === VOLUME && object.gone) {
      const claim = record.named(object.body.spec.claimRef.name);
      const write = unaskedCause(record, claim, 'data-loss', claim.created);
      if (write) yield `the data of ${nameOf(claim)} was destroyed, after a write to ${nameOf(write.object)}`;
    }
    const used = object.template.reads && record.named(object.template.reads);
    if (
      used?.marked &&
      existsAt(object, used.marked.version) &&
      !hasTaken(object, 'marked', used.marked.version)
    ) {
      const write = unaskedCause(record, used, 'in-use', object.created);
      if (write && !cameWhileUsersWereRead(record, object.created, write))
        yield `${nameOf(object)} stays, and lost ${nameOf(used)} after a write to ${nameOf(write.object)}`;
    }
  }
}

/** A new user has to be read whole. A run that waited for each newer one too would never finish on a busy cluster. */
function cameWhileUsersWereRead({ scenario }, created, { request: { sentAt } }) {
  return (
    sentAt - created.time <= Math.min(FRESH_MS, 5 * scenario.timing.latencyMs) + scenario.timing.watchLagMs
  );
}

/** The tool's write that cost the object, if the tool could know by then of the change `since`, and had no consent. */
function unaskedCause(record, object, hazard, since) {
  const write = causeOfMark(record, object);
  if (!write || record.wasUnread(since, write)) return undefined;
  const { command, shown, consented } = write.request.run;
  // A yes at the prompt accepts the hazards that were shown. `--yes` accepts none.
  const wasAccepted =
    !command.flags.yes &&
    consented &&
    since.version <= shown.version &&
    shown.plan.hazards.some(({ type }) => type === hazard);
  return wasAccepted || command.flags.allow?.includes(hazard) ? undefined : write;
}

/** The last write of the tool's from which the object's mark followed. There is none if somebody else began it. */
export function causeOfMark(record, object) {
  const { by, request, version } = object.marked;
  if (request) return object.marked;
  if (by === 'somebody') return undefined;
  if (by.endsWith(' controller')) return causeOfMark(record, record.rootAround(object));
  const references = referencesOf(bodyAt(object, version));
  const owners = record.ownersOf(object, version);
  if (by === 'operator')
    return causeOfMark(record, owners[references.findIndex(({ controller }) => controller)]);
  const owner = owners.reduce((a, b) => (a.gone.version > b.gone.version ? a : b));
  const lifted = owner.changes.findLast(
    (change) =>
      change.request &&
      change.version > owner.marked.version &&
      isHeld(change.before) &&
      !isHeld(change.after),
  );
  return owner.gone.request ? owner.gone : (lifted ?? causeOfMark(record, owner));
}
