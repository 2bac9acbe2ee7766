import { expect } from 'chai';
import { parse } from 'yaml';
import { OUTPUT_FORMATS } from '../../../src/model/options.ts';
import { eventFields, eventRecord } from '../../../src/ui/document.ts';
import { formatReport } from '../../../src/ui/report.ts';
import { explanationReport, planReport, resultReport } from '../../../src/ui/teardown-reports.ts';
import { diagnosis, kept, member, object, plan, result } from '../../support/plan-values.js';
import { HOSTILE, UNSAFE, expectValid, parseEvents } from '../../support/schemas.js';

const PLAIN = { width: Infinity, colour: false };
const COMMANDS = {
  carryOn: 'kubectl safe-delete db orders',
  handOver: 'kubectl safe-delete db orders --hand-over-after=0s',
  release: 'kubectl safe-delete db orders --release',
};

/** A plan, a result and an explanation, with `text` wherever a cluster can put some. */
function reportsWith(text) {
  const marked = { deletionTimestamp: '2030-01-01T00:00:00Z', finalizers: [text] };
  const reasons = [{ text, pack: text, rule: text }];
  const root = member(object('Role', text, marked), undefined, { wave: 2, reasons, exceptions: reasons });
  const child = member(object('Secret', 'child'), root);
  const user = object('Role', text, { namespace: text, uid: 'user' });
  const value = plan([root, child], {
    cluster: { context: text, server: text },
    kept: [kept(object('Secret', 'shared'), root, text)],
    hazards: [{ type: 'protected', message: text, uid: root.object.uid }],
    refusals: [{ message: text, fix: text }],
    warnings: [text],
    impacts: [
      { type: 'reference', user, fields: [text], optional: true, likely: true, through: user },
      { type: 'operator', user, finalizers: [text], likely: false },
      { type: 'rule' },
      { type: 'instances', counts: [{ namespace: text, count: 2 }, { count: 1 }] },
    ].map((impact) => Object.assign(impact, { object: child.object, effect: text, fix: text })),
    unchecked: [{ subject: text, namespace: text, cause: text }],
  });
  const texts = { finalizer: text, summary: text, evidence: [text], fixes: [text], ifForced: text };
  const diagnoses = [diagnosis([root.object], texts)];
  const stopped = result(value, 'timeout', ['failed', 'gone'], {
    diagnoses,
    failures: new Map([[root.object.uid, text]]),
    strips: [{ object: root.object, finalizer: text, savedTo: text }],
    held: [root.object],
    volumes: [{ object: root.object, name: text, outcome: 'remains', detail: text, fix: text }],
  });
  return [
    planReport(value),
    resultReport(stopped, COMMANDS),
    explanationReport(value, { diagnoses, now: Date.parse('2030-01-01T01:05:00Z') }),
  ];
}

describe('reports', () => {
  for (const format of OUTPUT_FORMATS) {
    it(`keep hostile text harmless, and on its line, as ${format}`, async () => {
      const harmless = reportsWith('text');
      for (const [index, report] of reportsWith(HOSTILE).entries()) {
        const output = formatReport(report, format, PLAIN);
        const usual = formatReport(harmless[index], format, PLAIN);
        expect(output)
          .not.to.match(UNSAFE)
          .and.not.to.match(/^0 objects gone/m);
        if (format !== 'tree' && format !== 'wide')
          expect(output.split('\n')).to.have.length(usual.split('\n').length);
      }
    });
  }

  it('are one value as JSON, YAML and JSON lines, which the schemas describe', async () => {
    for (const report of reportsWith(HOSTILE)) {
      const document = expectValid('document', JSON.parse(formatReport(report, 'json', PLAIN)));
      expect(document.roots[0].name).to.equal(HOSTILE);
      expect(parse(formatReport(report, 'yaml', PLAIN))).to.deep.equal(document);
      expect(parseEvents(formatReport(report, 'jsonl', PLAIN))[0].document).to.deep.equal(document);
    }
  });

  it('keep text inside the labels of a graph', async () => {
    const [report] = reportsWith(HOSTILE);
    const skeleton = async (of, format, label) => formatReport(of, format, PLAIN).replace(label, 'L');
    for (const [format, label] of [
      ['dot', /"(?:[^"\\]|\\.)*"/g],
      ['mermaid', /"(?:[\w ./,()-]|#\d+;|<br>)*"/g],
    ]) {
      expect(await skeleton(report, format, label)).to.equal(
        await skeleton(reportsWith('text')[0], format, label),
      );
    }
  });

  it('list by name what goes, what went, and what is stuck', async () => {
    const names = await Promise.all(
      reportsWith('admin').map((report) => formatReport(report, 'name', PLAIN)),
    );
    expect(names).to.deep.equal(['secret/child\nrole/admin\n', 'secret/child\n', 'role/admin\n']);
  });

  it('say how long an explained object has waited, by the clock of the server', async () => {
    expect(formatReport(reportsWith('x')[2], 'tree', PLAIN)).to.include(
      'Role/x has waited 1h5m on finalizer x',
    );
  });

  it('have every type of event in the schema', () => {
    const root = member(object('Role', 'x'));
    const steps = ['marked', 'cleared', 'gone', 'held', 'released', 'detached', 'changed'];
    for (const event of [
      ...steps.map((type) => ({ type, object: root.object })),
      { type: 'joined', member: root },
      { type: 'kept', kept: kept(root.object, root) },
      { type: 'stalled', diagnosis: diagnosis([root.object]), waitedMs: 1.5 },
      { type: 'stripped', strip: { object: root.object, finalizer: 'a/b', savedTo: 'copy.yaml' } },
      { type: 'failed', object: root.object, message: 'no' },
      { type: 'warning', message: 'mind' },
      { type: 'verifying' },
    ]) {
      parseEvents(JSON.stringify(eventRecord(event.type, eventFields(event))));
    }
  });
});

describe('the summary', () => {
  const root = member(object('Database', 'orders'));
  const stuck = member(
    object('Snapshot', 'daily', { deletionTimestamp: '2030-01-01T00:00:00Z', finalizers: ['a.b/c'] }),
    root,
  );
  const summary = (...args) =>
    formatReport(resultReport(result(plan([root, stuck]), ...args), COMMANDS), 'tree', PLAIN);

  it('tells what is terminating from what is not started, and gives the ways on', async () => {
    expect(await summary('SIGINT', ['pending', 'stuck'], { held: [root.object] })).to.equal(`Remaining:
  terminating Snapshot/daily: stuck on finalizer a.b/c
  not started Database/orders

Interrupted after 1.2s: 0 gone, 1 terminating, 1 not started.
To carry on:
  ${COMMANDS.carryOn}
To give up the order, and finish as kubectl delete would:
  ${COMMANDS.handOver}
To take this tool's finalizer off 1 object, and leave the rest to the cluster:
  ${COMMANDS.release}
`);
  });

  it('gives the warnings of a plan that had nothing to delete', async () => {
    const empty = result(plan([], { warnings: ['no such object'] }), 'verified', []);
    expect(formatReport(resultReport(empty, COMMANDS), 'tree', PLAIN)).to.match(
      /Warning: no such object\n\nNothing to delete/,
    );
  });

  it('counts the many that only wait, so that they hide nothing', async () => {
    const pods = Array.from({ length: 500 }, (_, i) => member(object('Pod', `p-${i}`), root));
    const stopped = result(plan([...pods, root, stuck]), 'stopped', [...Array(501).fill('pending'), 'stuck']);
    expect(formatReport(resultReport(stopped, COMMANDS), 'tree', PLAIN)).to.match(
      /finalizer a.b\/c\n {2}not started Pod × 500 \(p-0, p-1, .*…\)\n {2}not started Database\/orders\n/,
    );
  });

  it('has the state of each object in the document, beside its outcome', () => {
    const waiting = member(object('Pod', 'p', { deletionTimestamp: '2030-01-01T00:00:00Z' }), root);
    const gone = member(object('Pod', 'q'), root);
    const value = plan([root, stuck, waiting, gone], { kept: [kept(object('Secret', 's'), root)] });
    const { objects } = resultReport(
      result(value, 'SIGINT', ['pending', 'stuck', 'pending', 'gone']),
      COMMANDS,
    ).document();
    expect(objects.map(({ outcome, state }) => `${outcome} ${state}`)).to.deep.equal([
      'pending not-started',
      'stuck terminating',
      'pending terminating',
      'gone gone',
      'kept kept',
    ]);
  });

  it('says what became of each volume', async () => {
    const volumes = [
      { object: stuck.object, name: 'pv-a', outcome: 'gone' },
      {
        object: stuck.object,
        name: 'pv-b',
        outcome: 'remains',
        detail: 'it is Failed',
        fix: 'kubectl describe pv pv-b',
      },
      {
        object: object('PersistentVolume', 'pv-c', { namespace: undefined }),
        name: 'pv-c',
        outcome: 'unknown',
      },
    ];
    expect(await summary('verified', ['gone', 'gone'], { volumes })).to.include(`Volume pv-a is gone.
Warning: volume pv-b of Snapshot/daily is still there: it is Failed
    See: kubectl describe pv pv-b
Warning: volume pv-c may still be there
`);
  });

  it('reminds of an impact only once its member has been deleted', async () => {
    const impacts = [{ type: 'rule', object: root.object, user: object('Deployment', 'web') }];
    const after = (ending, outcome) =>
      formatReport(
        resultReport(result(plan([root], { impacts }), ending, [outcome]), COMMANDS),
        'tree',
        PLAIN,
      );
    expect(await after('verified', 'gone')).to.include(
      'Warning: Database/orders was still in use. Check Deployment/web.\n',
    );
    expect(await after('SIGINT', 'pending')).not.to.include('in use');
  });

  it('offers --release only while something is held', async () => {
    expect(await summary('timeout', ['gone', 'stuck']))
      .to.include(COMMANDS.carryOn)
      .and.not.include('--release');
  });

  it('does not call kept what something else has deleted', async () => {
    const secret = kept(object('Secret', 'shared'), root);
    const outcomes = new Map([root, secret].map((item) => [item.object.uid, 'gone']));
    const report = resultReport(
      result(plan([root], { kept: [secret] }), 'verified', [], { outcomes }),
      COMMANDS,
    );
    const text = formatReport(report, 'tree', PLAIN);
    expect(text)
      .to.contain('To be kept, but deleted by something else:\n  Secret/shared')
      .and.not.to.contain('Kept:');
  });

  it('lists each strip with its copy, even when all went well', async () => {
    const strips = [{ object: stuck.object, finalizer: 'a.b/c', savedTo: '/state/daily.yaml' }];
    expect(await summary('verified', ['gone', 'gone'], { strips })).to.equal(
      'Stripped:\n  a.b/c from Snapshot/daily\n    copy: /state/daily.yaml\n\n2 objects gone in 1.2s, verified by a fresh read.\n',
    );
  });
});
