import { expect } from 'chai';
import { nameOf } from '../../support/index.js';

/** Checks the cluster after a run: these have gone, and nobody has written to those. */
export async function expectOutcome({ api }, order, { gone, untouched = [] }) {
  await order.sync();
  expect(await api.remaining(gone), 'what remains').to.deep.equal([]);
  const now = await Promise.all(untouched.map(api.get));
  const changed = untouched.filter(
    ({ metadata }, index) => now[index]?.metadata.resourceVersion !== metadata.resourceVersion,
  );
  expect(changed.map(nameOf), 'neighbours that changed').to.deep.equal([]);
}

/** The object's entry in what `-o json` printed. */
export function entryOf(document, object) {
  return document.objects.find(({ uid }) => uid === object.metadata.uid);
}

/** `pack/rule` for each rule that the document gives as a reason for the object. */
export function rulesFor(document, object) {
  return (entryOf(document, object)?.reasons ?? []).flatMap(
    (reason) => /\(rule (\S+)\)$/.exec(reason)?.[1] ?? [],
  );
}

/** `Kind/name < Kind/name` for each impact in what `-o json` printed: the member, and then its user. */
export function impactsIn({ impacts }) {
  return impacts
    .map(({ object, user }) => `${object.kind}/${object.name} < ${user?.kind}/${user?.name}`)
    .sort();
}

/** The messages of the hazards of this type, in what `-o json` printed. */
export function hazardsIn({ hazards }, type) {
  return hazards.filter((hazard) => hazard.type === type).map(({ message }) => message);
}

/** Output as one line, since messages are wrapped to the terminal's width. */
export function said({ output }) {
  return output.replace(/\s+/g, ' ');
}

/** Deletes what is not marked yet, and says whether all of it has gone. */
export async function deleteAll(api, objects, options) {
  const live = (await Promise.all(objects.map(api.get))).filter(Boolean);
  const unmarked = live.filter(({ metadata }) => !metadata.deletionTimestamp);
  await Promise.all(unmarked.map((object) => api.delete(object, options)));
  return live.length === 0;
}
