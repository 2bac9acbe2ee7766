import { expect } from 'chai';
import fc from 'fast-check';
import { ago, explain, marked, operatorOf, outline, stall, stored, wholeOf } from '../../support/evidence.js';
import { builder, ConfigMap, customType, HOLD, Namespace, Secret } from '../../support/objects.js';

const Database = customType('db.example.com', 'Database');
const Snapshot = customType('db.example.com', 'Snapshot');
const Event = builder('v1', 'Event');
const BACKUP = 'db.example.com/backup';
const FOREGROUND = 'foregroundDeletion';

const database = (finalizers, more) => marked(Database('orders', { finalizers, ...more }));
const snapshot = (name, controller) => marked(Snapshot(name, { controller, finalizers: [BACKUP] }));

describe('following the chain down', () => {
  it('finds nothing wrong with what has not been deleted', () => {
    expect(explain([stored(Database('orders', { finalizers: [BACKUP] }))])).to.deep.equal([]);
  });

  it('blames the dependent that a foreground delete waits for, and says what waits', () => {
    const owner = database([FOREGROUND]);
    const diagnoses = explain([owner, snapshot('daily', owner)]);
    expect(outline(diagnoses)).to.deep.equal(['unknown: daily']);
    expect(diagnoses[0].evidence).to.include('Waiting above: Database/orders (foregroundDeletion)');
  });

  it('names a dependent that the collector has not deleted', () => {
    const owner = database([FOREGROUND]);
    const [found] = explain([owner], { kept: [ConfigMap('settings', { controller: owner })] });
    expect(found).to.include({ cause: 'waits-for-dependents', offerStrip: false });
    expect(found.summary).to.include('ConfigMap shop/settings');
  });

  it('passes over an owner whose operator works, but not one whose operator is down', () => {
    const owner = database([BACKUP]);
    const causes = (ready) =>
      outline(explain([owner, snapshot('daily', owner)], { around: operatorOf(Database, 'op', { ready }) }));
    expect(causes(1)).to.deep.equal(['unknown: daily']);
    expect(causes(0)).to.deep.equal(['operator-down: orders', 'unknown: daily']);
  });

  it('reports a Namespace after its contents, and in a run only the contents', () => {
    const members = [marked(Namespace('shop', { spec: { finalizers: ['kubernetes'] } })), database([BACKUP])];
    expect(outline(explain(members))).to.deep.equal(['unknown: orders', 'namespace-contents: shop']);
    expect(outline(stall(members))).to.deep.equal(['unknown: orders']);
  });

  it('reaches the end of a chain 5,000 deep', () => {
    const chain = [database([FOREGROUND])];
    while (chain.length < 5000) {
      chain.push(
        marked(ConfigMap(`link-${chain.length}`, { controller: chain.at(-1), finalizers: [FOREGROUND] })),
      );
    }
    expect(outline(explain([...chain, snapshot('last', chain.at(-1))]))).to.deep.equal(['unknown: last']);
  });

  it('reports every stuck object, or something stuck below it, on any graph', () => {
    const node = fc.record({
      owners: fc.uniqueArray(fc.nat(7), { maxLength: 2 }),
      finalizers: fc.subarray([BACKUP, FOREGROUND]),
    });
    const property = fc.property(fc.array(node, { minLength: 8, maxLength: 8 }), (nodes) => {
      const members = nodes.map(({ owners, finalizers }, index) =>
        (finalizers.length > 0 ? marked : stored)(
          Database(`${index}`, { finalizers, owners: owners.map((owner) => stored(Database(`${owner}`))) }),
        ),
      );
      const blamed = stall(members).flatMap(({ objects }) => objects.map((object) => Number(object.name)));
      const covered = new Set(blamed);
      for (const index of covered) for (const owner of nodes[index].owners) covered.add(owner);
      expect(blamed.filter((index) => nodes[index].finalizers.length === 0)).to.deep.equal([]);
      expect(nodes.filter((one, index) => one.finalizers.length > 0 && !covered.has(index))).to.deep.equal(
        [],
      );
    });
    fc.assert(property, { seed: 7, numRuns: 300 });
  });
});

describe('grouping', () => {
  it('gives one short diagnosis for 50,000 objects, each with a parent of its own that is gone', () => {
    const members = Array.from({ length: 50_000 }, (_, n) => snapshot(`s${n}`, stored(Database(`d${n}`))));
    const [found, ...others] = explain(members);
    expect(others).to.deep.equal([]);
    expect(found).to.include({
      cause: 'parent-gone',
      summary: 'their parents are gone, and the finalizer may need them',
    });
    expect(found.objects).to.have.length(50_000);
    expect([...found.evidence, ...found.fixes].join('\n')).to.have.length.below(2000);
  });

  it('gives one diagnosis for each finalizer of an object', () => {
    const diagnoses = explain([database([BACKUP, 'example.org/audit'])]);
    expect(diagnoses.map((found) => found.finalizer)).to.deep.equal([BACKUP, 'example.org/audit']);
  });

  it('keeps apart the same finalizer with different causes', () => {
    const members = [snapshot('a'), snapshot('b', stored(Database('lost'))), snapshot('c')];
    expect(outline(explain(members))).to.deep.equal(['unknown: a c', 'parent-gone: b']);
  });
});

describe('a parent', () => {
  const parent = stored(Database('orders'));
  const causeWith = (options) => explain([snapshot('daily', parent)], options)[0].cause;

  it('is gone when its name belongs to another object now', () => {
    expect(causeWith({ around: [parent] })).to.equal('unknown');
    expect(causeWith({ around: [stored(parent, { uid: 'new' })] })).to.equal('parent-gone');
  });

  it('is not gone only because it cannot be read', () => {
    expect(causeWith({ unreadable: ['Database'] })).to.equal('unknown');
  });
});

describe('a pause', () => {
  const blockOn = (manifest, more) => ({
    object: wholeOf(manifest).object,
    pack: 'db',
    rule: 'paused',
    because: 'it is paused',
    hangs: true,
    ...more,
  });

  it("has the pack's command as its fix, pinned to the context", () => {
    const object = database([BACKUP]);
    const [found] = explain([object], {
      blocks: [blockOn(object, { fix: 'kubectl annotate db orders paused-' })],
    });
    expect(found.cause).to.equal('paused');
    expect(found.fixes).to.deep.equal(['kubectl annotate db orders paused- --context prod']);
  });

  it('reaches what is stuck below it, and never passes a sentence off as a command', () => {
    const owner = stored(Database('orders'));
    const [found] = explain([owner, snapshot('daily', owner)], {
      blocks: [blockOn(owner, { fix: 'Unpause it.' })],
    });
    expect(found).to.include({
      cause: 'paused',
      summary: 'it may wait along with Database/orders: it is paused',
    });
    expect(found.evidence[0]).to.include('Unpause it.');
    expect(found.fixes).to.deep.equal([
      'kubectl edit databases.db.example.com/orders -n shop --context prod',
    ]);
  });

  it('is one diagnosis for a rule whose reason differs from object to object', () => {
    const members = [snapshot('a'), snapshot('b')];
    const blocks = members.map((member) => blockOn(member, { because: `${member.metadata.name} is in use` }));
    const diagnoses = explain(members, { blocks });
    expect(outline(diagnoses)).to.deep.equal(['paused: a b']);
    expect(diagnoses[0].evidence).to.include('Snapshot/b: b is in use');
  });

  it('is not any block', () => {
    const object = database([BACKUP]);
    expect(explain([object], { blocks: [blockOn(object, { hangs: false })] })[0].cause).to.equal('unknown');
  });
});

describe("this tool's own order", () => {
  const around = operatorOf(Database, 'op');

  it('suggests --children-first for a finalizer with unmarked children', () => {
    const owner = database([BACKUP]);
    const [found] = stall([owner, stored(Snapshot('daily', { controller: owner }))], { around });
    expect(found.fixes).to.include(
      'kubectl safe-delete databases.db.example.com/orders --children-first -n shop --context prod',
    );
    expect(stall([owner], { around })[0].fixes.join()).not.to.include('--children-first');
  });

  it('names the hold as a possible cause, and as the cause where a pack says so', () => {
    const owner = database([BACKUP, HOLD]);
    expect(stall([owner], { around })[0].evidence.join()).to.include('The hold is a possible cause');
    expect(stall([database([BACKUP])], { around })[0].evidence.join()).not.to.include('hold');
    const facts = { [BACKUP]: { pack: 'db', clearedBy: 'op', waitsToBeLast: true } };
    expect(stall([owner], { around, facts })[0]).to.include({
      cause: 'hold',
      finalizer: BACKUP,
      offerStrip: false,
    });
  });

  it('reports a hold only outside a run', () => {
    expect(outline(explain([database([HOLD])]))).to.deep.equal(['hold: orders']);
    expect(stall([database([HOLD])])).to.deep.equal([]);
  });

  it('carries on from the topmost hold, and not from a root that nobody has deleted', () => {
    const owner = database([HOLD]);
    const child = marked(Snapshot('daily', { controller: owner, finalizers: [HOLD] }));
    const [found] = explain([stored(Namespace('shop')), owner, child]);
    expect(found.fixes.filter((fix) => fix.includes('safe-delete '))).to.deep.equal([
      'kubectl safe-delete databases.db.example.com/orders -n shop --context prod',
      'kubectl safe-delete databases.db.example.com/orders --release -n shop --context prod',
    ]);
  });
});

describe('evidence', () => {
  it('has bad conditions and recent Events, warnings first, and nothing else', () => {
    const conditions = [
      { type: 'Synced', status: 'True', message: 'fine' },
      { type: 'Ready', status: 'False', message: 'bucket is\nnot empty' },
      { type: 'Degraded', status: 'False', message: 'fine' },
    ];
    const object = database([BACKUP], { status: { conditions } });
    const event = (reason, type, age, uid = object.metadata.uid) =>
      Event(reason, {
        involvedObject: { uid },
        reason,
        type,
        message: `${reason} text`,
        lastTimestamp: ago(age),
      });
    const around = [
      event('Began', 'Normal', 5),
      event('Denied', 'Warning', 30),
      event('Old', 'Warning', 7200),
      event('Other', 'Warning', 5, 'x'),
    ];
    const [found] = explain([object], { around: [...around, ...operatorOf(Database, 'op', { ready: 0 })] });
    expect(found.evidence.filter((line) => line.includes('Database/orders'))).to.deep.equal([
      'Database/orders has condition Ready=False: bucket is not empty',
      'Warning Event Denied on Database/orders, 30s ago: Denied text',
      'Normal Event Began on Database/orders, 5s ago: Began text',
    ]);
  });

  describe('that tells more than "may be slow"', () => {
    const RUNNING = 'Deployment ops/op is running and has not finished';
    const owner = stored(Database('orders'));
    const daily = snapshot('daily', owner);
    const event = ({ metadata }, age, type = 'Warning') =>
      Event('e', {
        involvedObject: metadata,
        reason: 'Failed',
        type,
        message: 'locked',
        lastTimestamp: ago(age),
      });
    const notReady = (fields) => ({
      ...daily,
      status: { conditions: [{ type: 'Ready', status: 'False', ...fields }] },
    });
    const diagnose = (object, ...events) =>
      explain([owner, object], { around: [...operatorOf(Snapshot, 'op'), ...events] })[0];

    for (const [what, found, said] of [
      ['a Warning', () => diagnose(daily, event(daily, 30)), 'Snapshot/daily has Warning Event Failed'],
      [
        'a condition',
        () => diagnose(notReady({ message: 'locked' })),
        'Snapshot/daily has condition Ready=False',
      ],
      [
        "its owner's Warning",
        () => diagnose(daily, event(owner, 30)),
        'Database/orders has Warning Event Failed',
      ],
    ]) {
      it(`is in the summary, and only there, where it is ${what}`, () => {
        const { cause, summary, evidence } = found();
        expect([cause, summary]).to.deep.equal(['operator-working', `${RUNNING}. ${said}: locked`]);
        expect(evidence.join()).not.to.include('locked');
      });
    }

    it('is not a Warning from before the delete, a Normal Event or a condition without a message', () => {
      const found = diagnose(notReady({ reason: 'Deleting' }), event(daily, 900), event(daily, 5, 'Normal'));
      expect(found.summary).to.include('may be slow');
    });
  });

  it("has none of a Secret's data", () => {
    const annotations = {
      'kubectl.kubernetes.io/last-applied-configuration': '{"data":{"key":"aHVudGVyMg=="}}',
    };
    const secret = marked(
      Secret('password', { finalizers: [BACKUP], annotations, data: { key: 'aHVudGVyMg==' } }),
    );
    expect(JSON.stringify(explain([secret])))
      .to.include('password')
      .and.not.to.include('aHVudGVyMg');
  });
});
