import { expect } from 'chai';
import fc from 'fast-check';
import { abridge } from '../../../src/ui/abridge.ts';
import { planLines } from '../../../src/ui/plan-text.ts';
import { kept, member, object, plan, times } from '../../support/plan-values.js';

const TERMINAL = { width: 80, colour: false };
const WIDE = { ...TERMINAL, wide: true };
const text = (value, style = TERMINAL) => planLines(value, style).join('\n');
const apps = (kind, name) => object(kind, name, { group: 'apps' });
const root = member(object('Database', 'orders'), undefined, { wave: 3, hold: true });
const inUse = ({ object: { uid } }) => ({ type: 'in-use', message: 'in short', uid });
const use = (used, user, fields) => ({
  ...{ type: 'reference', object: used.object, user, fields: ['spec.ref'], optional: false, likely: false },
  ...fields,
});

describe('what goes on another cluster', () => {
  const hazardWith = (elsewhere) => ({ type: 'blind-spots', message: 'more goes', elsewhere });
  const remote = (kind, name) => ({ group: '', kind, namespace: 'shop', name });

  it('has a line for each kind, with what holds data first', () => {
    const elsewhere = [
      ...times(30, (i) => remote('ConfigMap', `c${i}`)),
      remote('PersistentVolumeClaim', 'db'),
    ];
    const value = plan([root], { hazards: [hazardWith(elsewhere)] });
    expect(text(value)).to.include(`  more goes
  Deleted there, as last reported: 31 objects
    PersistentVolumeClaim: shop/db
    ConfigMap × 30: shop/c0, shop/c1, shop/c2, shop/c3, shop/c4 and 25 more
`);
    expect(text(value, WIDE)).to.include('shop/c29');
  });

  it('fits on a screen, and stays text, whatever a status says', () => {
    const word = fc.string({ unit: 'binary-ascii', minLength: 1, maxLength: 120 });
    const lists = fc.array(fc.array(fc.tuple(word, word), { maxLength: 40 }), { minLength: 1, maxLength: 4 });
    const fits = (all) => {
      const hazards = all.map((pairs) => hazardWith(pairs.map((pair) => remote(...pair))));
      const lines = text(plan([root], { hazards })).split('\n');
      expect(lines.length).to.be.at.most(22);
      for (const line of lines) expect(line).to.match(/^\P{Cc}{0,80}$/u);
    };
    fc.assert(fc.property(lists, fits), { seed: 1, numRuns: 30 });
  });
});

describe('a plan as text, by default', () => {
  it('names what is folded, counts what a workload has made, and heads each regret plainly', () => {
    const proxy = member(apps('Deployment', 'proxy'), root, { wave: 2, hold: true });
    const set = member(apps('ReplicaSet', 'proxy-1'), proxy);
    const pods = times(12, (i) => member(object('Pod', `proxy-${i}`), set));
    const secrets = ['password', 'tls'].map((name) => member(object('Secret', name), root));
    const snapshot = member(object('Snapshot', 'daily', { finalizers: ['db.example.com/snapshot'] }), root);
    const claim = member(object('Claim', 'orders', { finalizers: ['kubernetes.io/pvc-protection'] }), root, {
      reasons: [{ text: 'its data', pack: 'db', rule: 'claims' }],
      exceptions: [{ text: 'goes after its owner' }],
    });
    const loss = {
      type: 'data-loss',
      message: 'Claim/orders: it is erased (rule db/loss)',
      uid: claim.object.uid,
    };
    const value = plan([root, proxy, set, ...pods, ...secrets, snapshot, claim], {
      kept: [kept(object('Secret', 'registry'), root)],
      hazards: [inUse(secrets[0]), loss],
      impacts: [apps('Deployment', 'checkout'), object('CronJob', 'report')].map((user) =>
        use(secrets[0], user),
      ),
      warnings: ['mind the gap'],
    });

    expect(text(value)).to.equal(`Context prod (https://127.0.0.1:6443), namespace shop

WAVE  OBJECT               WHY
   3  Database/orders      you named it
   2  ├─ Deployment/proxy  with 1 ReplicaSet and 12 Pods
   1  ├─ Secret × 2: password, tls
   1  ├─ Snapshot/daily    waits for db.example.com/snapshot
   1  ├─ Claim/orders      its data
keep  └─ Secret/registry   also owned by Database/billing

Lower waves go first. -o wide shows more, and --dry-run -o name every object.

Destroys data
  Claim/orders: it is erased

Still in use
  Secret/password by Deployment/checkout and CronJob/report (spec.ref)

Warning: mind the gap

19 to delete, 1 kept.`);
    expect(text(value, WIDE))
      .to.include('(rule db/loss)')
      .and.include('by Deployment/checkout')
      .and.not.include('in short');
  });

  it("gives a row to a workload's Pod that is kept, has an operator's finalizer, or is terminating alone", () => {
    const set = member(apps('ReplicaSet', 'web'));
    const pod = (name, fields) => member(object('Pod', name, fields), set);
    const pods = [
      pod('a'),
      pod('b', { finalizers: ['a.b/c'] }),
      pod('c', { deletionTimestamp: '2030-01-01T00:00:00Z' }),
    ];
    expect(text(plan([set, ...pods], { kept: [kept(object('Pod', 'd'), set)] }))).to.match(
      /with 1 Pod\n.*Pod\/b +waits for a.b\/c\n.*Pod\/c +terminating\nkeep.*Pod\/d/,
    );
  });

  it('says which object has the field, where that is not the user', () => {
    const impacts = [
      use(root, object('Job', 'injected'), { holder: object('Pod', 'injected-x') }),
      use(root, object('ServiceAccount', 'bound'), { holder: root.object }),
    ];
    expect(text(plan([root], { impacts })))
      .to.include('by Job/injected (spec.ref in its Pod)')
      .and.include('by ServiceAccount/bound (spec.ref in this Database)');
  });

  it('does not say that dependents may be hidden where only a warning could not be checked', () => {
    const spot = { subject: 'The workload cluster', cause: 'no answer' };
    const hazards = [{ type: 'blind-spots', message: '', spot, hides: 'hazards' }];
    expect(text(plan([root], { hazards }))).to.include(
      'Could not be checked for hazards: The workload cluster',
    );
  });

  it('words each type of impact, with an effect and a fix once for each member', () => {
    const [operator, crd, standard] = ['operator', 'crd', 'standard'].map((name) =>
      member(object('Thing', name)),
    );
    const advice = { effect: 'its Pods cannot start', fix: 'kubectl edit it' };
    const far = object('Gateway', 'edge', { namespace: 'ops' });
    const impacts = [
      use(root, object('Job', 'maybe'), { optional: true, ...advice }),
      use(root, object('Service', 'db'), { companion: true }),
      use(root, far, { likely: true, through: object('Service', 'db'), ...advice }),
      { type: 'operator', object: operator.object, user: far, finalizers: ['a.b/c'], likely: true },
      {
        type: 'instances',
        object: crd.object,
        counts: [
          { namespace: 'a', count: 2 },
          { namespace: 'b', count: 1 },
        ],
      },
      { type: 'rule', object: standard.object, effect: 'claims without a class stay Pending' },
    ];
    const members = [root, operator, crd, standard];
    expect(text(plan(members, { impacts, hazards: members.map(inUse) }))).to.include(`Still in use
  Database/orders by Gateway/edge in ops (likely; through Service/db; spec.ref)
    Effect: its Pods cannot start
    Fix: kubectl edit it
  Thing/operator as the operator of Gateway/edge in ops (likely; finalizer
      a.b/c)
  Thing/crd takes 3 instances that you did not name: 2 in a and 1 in b
  Thing/standard
    Effect: claims without a class stay Pending

Left unused
  Service/db. --with-unused keeps it

Used, but not needed
  Database/orders by Job/maybe (optional; spec.ref)
`);
  });

  it('counts the users that do not fit, and names them all with -o wide', () => {
    const value = plan([root], { impacts: times(200, (i) => use(root, object('Job', `job-${i}`))) });
    expect(text(value)).to.match(/by Job\/job-0,[^]* and\s+19\d\s+more/);
    expect(text(value, WIDE)).to.include('Job/job-199');
  });

  it('says in one line what could not be read, and adds the cause of a fault', () => {
    const spot = (subject) => ({ subject, cause: 'listing it is forbidden', forbidden: true });
    const blind = (each) => ({ type: 'blind-spots', message: 'at length', spot: each, hides: 'dependents' });
    const many = times(30, (i) => spot(`things${i}.example.com`));
    expect(text(plan([root], { unchecked: [spot('pods')] }))).to.include(
      '\n\nCould not be checked for users: pods (forbidden)\n\n',
    );
    expect(text(plan([root], { hazards: many.map(blind), unchecked: [many[0], spot('pods')] }))).to.include(
      '\n\nCould not be checked for dependents or users: 31 types that you may not read\n\n',
    );
    expect(
      text(plan([root], { hazards: [blind({ subject: 'widgets', cause: 'its webhook is down' })] })),
    ).to.match(/for dependents: widgets\n +widgets could not be read: its webhook is down\n/);
  });

  it('says once what differs only in its object, and keeps apart what differs in more', () => {
    const warning = (name, by) => `Service/${name}: ${by} brings it back`;
    const warnings = [
      ...['w', 'x', 'y', 'w'].map((name) => warning(name, 'App/one')),
      warning('z', 'App/two'),
    ];
    expect(text(plan([root], { warnings }))).to.include(`Warning: Service/w: App/one brings it back
         The same goes for Service/x and Service/y
Warning: Service/z: App/two brings it back
`);
    expect(text(plan([root], { warnings }), WIDE).match(/Warning/g)).to.have.length(4);
  });

  it('cuts long text short, but neither what follows a quotation nor a command', () => {
    const command = `kubectl patch ${'word '.repeat(100)}end`;
    const long = `It is denied ("${'blah '.repeat(500)}"), so it stays. To see why: ${command}`;
    const lines = planLines(plan([root], { warnings: [long] }), TERMINAL).map((line) => line.trim());
    expect(lines).to.include(command).and.have.length.below(15);
    expect(lines.join(' ')).to.match(/blah … blah.*so it stays/);
    expect(abridge(long, WIDE)).to.equal(long);
    const fix = `tool ${'word '.repeat(100)}end`;
    expect(abridge(`${'x'.repeat(900)} (rule a/b). ${fix}`, TERMINAL))
      .to.have.length.below(920)
      .and.include(fix);
  });

  it('fits 80 columns and accounts for every object, whatever the tree', () => {
    const node = fc.record({
      parent: fc.nat(),
      kind: fc.constantFrom('Pod', 'ReplicaSet', 'Deployment', 'Secret'),
      name: fc.stringMatching(/^[a-z-]{1,18}$/),
      finalizers: fc.subarray(['a.b/c']),
    });
    const property = fc.property(fc.array(node, { maxLength: 100, size: 'max' }), (nodes) => {
      const members = [root];
      for (const { parent, kind, name, finalizers } of nodes) {
        const group = kind === 'Pod' || kind === 'Secret' ? '' : 'apps';
        const child = object(kind, name, { uid: `u${members.length}`, finalizers, group });
        members.push(member(child, members[parent % members.length]));
      }
      let shown = 0;
      for (const line of planLines(plan(members), TERMINAL)) {
        expect(line.length, line).to.be.at.most(80);
        const [row, many] =
          /^ +\d {2}[│├└─ ]*\w+(?:\/| × (\d+))/.exec(line) ?? /… (\d+) more/.exec(line) ?? [];
        if (row) shown += Number(many ?? 1);
        for (const [, counted] of line.matchAll(/(?:with|and) (\d+) [A-Z]/g)) shown += Number(counted);
      }
      expect(shown).to.equal(members.length);
    });
    fc.assert(property, { seed: 1, numRuns: 60, endOnFailure: true });
  });
});
