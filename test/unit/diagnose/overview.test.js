import { expect } from 'chai';
import { deadWebhooks } from '../../../src/diagnose/overview/dead-backends.ts';
import { ownerProblems, unresolvableIn } from '../../../src/diagnose/overview/owners.ts';
import { isForgotten, stuckAndHeld } from '../../../src/diagnose/overview/stuck.ts';
import { terminatingIn } from '../../../src/diagnose/overview/scan.ts';
import { describeHold } from '../../../src/leases/holds.ts';
import { overviewLines } from '../../../src/ui/overview-text.ts';
import { ago, holdsIn, marked, NOW, outline, contextFor, stored, wholeOf } from '../../support/evidence.js';
import {
  ClusterRole,
  ConfigMap,
  customType,
  HOLD,
  Namespace,
  ownerReference,
} from '../../support/objects.js';
import { Pod, ValidatingWebhookConfiguration } from '../../support/objects.js';

const Database = customType('db.example.com', 'Database');
const finalizers = ['db.example.com/backup'];
const MINUTE = 60_000;
const objectOf = (manifest) => wholeOf(manifest).object;
const closing = (name) => marked(Namespace(name, { spec: { finalizers: ['kubernetes'] } }));
const held = (note) =>
  ConfigMap('app', { finalizers: [HOLD], annotations: note && { 'safe-delete.dev/held-by': note } });

/** As an earlier version wrote it. */
const holdNote = (user, time, command) =>
  `Held by ${user} at ${new Date(time).toISOString().replace('.000', '')}, to delete its dependents first. To lift the hold: ${command}`;

function problemsIn(manifests) {
  const context = contextFor(manifests);
  const objects = [...context.tree.live.values()];
  return stuckAndHeld(context, terminatingIn(objects, NOW - 30_000).overdue, holdsIn(context));
}

describe('an overview', () => {
  it('counts from the end of a grace period, and leaves what has only a hold to the hold', () => {
    const { overdue, recent } = terminatingIn(
      [
        marked(Database('old', { finalizers })),
        marked(Database('new', { finalizers }), { deletionTimestamp: ago(5) }),
        marked(Pod('draining'), { deletionTimestamp: ago(-60), deletionGracePeriodSeconds: 600 }),
        marked(held()),
      ].map(objectOf),
      NOW - 30_000,
    );
    expect([overdue, recent].map((some) => some.map(({ name }) => name))).to.deep.equal([
      ['old'],
      ['new', 'draining'],
    ]);
  });

  it('blames what an overdue object waits for, however new, and no other new delete', () => {
    const young = { deletionTimestamp: ago(5) };
    const problems = problemsIn([
      closing('shop'),
      marked(Database('inside', { finalizers }), young),
      marked(Database('outside', { namespace: 'other', finalizers }), young),
    ]);
    expect(outline(problems)).to.deep.equal(['unknown: inside']);
    expect(problems[0].waiting.map(({ name }) => name)).to.deep.equal(['shop']);
  });

  it('blames a forgotten hold for the Namespace that waits for it', () => {
    const problems = problemsIn([closing('shop'), marked(held())]);
    expect(outline(problems)).to.deep.equal(['hold: app']);
    expect(problems[0].waiting.map(({ name }) => name)).to.deep.equal(['shop']);
  });

  it('reports a terminating object that has no finalizer', () => {
    const [{ fixes }] = problemsIn([marked(ConfigMap('half'))]);
    expect(fixes).to.deep.equal(['kubectl delete configmaps/half -n shop --context prod']);
  });

  it("takes an earlier version's hold for forgotten unless its note is recent", () => {
    const notes = [34, 36, -600].map((age) => holdNote('a user', NOW - age * MINUTE, 'kubectl'));
    const all = [...notes, `Being lifted by ci at ${ago(0).replace('.000', '')}`, 'scribbled on', undefined];
    const verdicts = all.map((note) => isForgotten(describeHold(objectOf(held(note))), NOW));
    expect(verdicts).to.deep.equal([false, true, true, false, true, true]);
  });

  it('goes by the Lease of a hold, however old or new, and without one by the time of its patch', () => {
    const fieldsV1 = { 'f:metadata': { 'f:finalizers': { '.': {}, [`v:"${HOLD}"`]: {} } } };
    const verdict = (minutes, lease) => {
      const manifest = held();
      manifest.metadata.managedFields = [
        { manager: 'safe-delete/0123456789ab', time: ago(60 * minutes), fieldsV1 },
      ];
      return isForgotten(describeHold(objectOf(manifest), lease), NOW);
    };
    expect([verdict(600, { isAlive: true }), verdict(0, { isAlive: false })]).to.deep.equal([false, true]);
    expect([verdict(34), verdict(36)]).to.deep.equal([false, true]);
  });

  it('gives --resume as the fix for a forgotten hold, and nothing of its note', () => {
    const note = holdNote('ci', NOW - 60 * MINUTE, 'kubectl safe-delete ns/x --keep=secrets/$(id) --yes');
    const [{ fixes }] = problemsIn([marked(held(note))]);
    expect(fixes).to.deep.equal(['kubectl safe-delete --resume -n shop --context prod']);
  });

  it('shows thousands of objects with one cause as one short group', () => {
    const namespaces = Array.from({ length: 300 }, (_, n) => `team-${n}`);
    const problems = problemsIn([
      ...namespaces.map((name) => closing(name)),
      ...Array.from({ length: 3000 }, (_, n) =>
        marked(Database(`db-${n}`, { namespace: namespaces[n % 300], finalizers })),
      ),
    ]);
    const rest = { now: NOW, recentHolds: [], lookedAt: { objects: 3300, types: 2 }, unread: [] };
    const lines = overviewLines({ cluster: { context: 'prod' }, problems, ...rest }, { width: 80 });

    expect(problems).to.have.length(1);
    expect(lines.length, lines.join('\n')).to.be.at.most(32);
    expect(lines.join('\n')).to.include('Database × 3,000, in 300 namespaces');
  });

  it('offers to delete a webhook configuration only if all of its webhooks are dead', () => {
    const dead = {
      name: 'dead',
      failurePolicy: 'Ignore',
      clientConfig: { service: { namespace: 'ops', name: 'x' } },
    };
    const around = [
      ValidatingWebhookConfiguration('all', { webhooks: [dead] }),
      ValidatingWebhookConfiguration('some', {
        webhooks: [dead, { clientConfig: { url: 'https://a.invalid' } }],
      }),
    ];
    const [{ summary, fixes }, ...others] = deadWebhooks(contextFor([], { around }), {});
    expect(others).to.deep.equal([]);
    expect(summary).to.include('goes unchecked');
    expect(fixes.slice(1).join('\n')).to.match(/^kubectl delete \S+\/all .*\nkubectl edit \S+\/some /);
  });

  describe('of owners', () => {
    const owner = stored(Database('orders'));
    const { type } = objectOf(owner);
    const served = { types: [type], served: new Set(['db.example.com/v1/Database']), failed: [] };
    const none = { types: [], served: new Set(), failed: [] };

    function judge(manifest, discovery, known = []) {
      const byUid = (uid) => known.map(objectOf).find((object) => object.uid === uid);
      const found = unresolvableIn([objectOf(manifest)], discovery, byUid);
      const problems = ownerProblems(
        found,
        { context: '' },
        { byUid, listed: discovery.types, startedAt: NOW },
      );
      return problems.map(({ cause, fixes }) => [cause, ...fixes.map((fix) => fix.split(' ')[1])].join(' '));
    }

    it('passes over an absent owner, and a group that did not answer', () => {
      const child = ConfigMap('child', { owners: [owner] });
      expect(judge(child, served)).to.deep.equal([]);
      expect(judge(child, { ...none, failed: [{ subject: 'db.example.com/v1' }] })).to.deep.equal([]);
      expect(judge(child, none)).to.deep.equal(['owner-kind-unserved patch safe-delete']);
    });

    it('knows a kind that has moved to another group by the UID', () => {
      const child = ConfigMap('child', { owners: [ownerReference(owner, { apiVersion: 'old.io/v1' })] });
      expect(judge(child, served, [owner])).to.deep.equal(['owner-version-unserved patch']);
    });

    it('offers to delete only what no owner can still need', () => {
      const role = (age, ...more) =>
        stored(ClusterRole('role', { owners: [owner, ...more] }), { creationTimestamp: ago(age) });
      expect(judge(role(60), served)).to.deep.equal(['owner-namespaced patch safe-delete']);
      for (const [manifest, known] of [[role(60), [owner]], [role(0)], [role(60, stored(Database('other')))]])
        expect(judge(manifest, served, known)).to.deep.equal(['owner-namespaced patch']);
    });
  });
});
