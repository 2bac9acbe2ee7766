import { expect } from 'chai';
import { tryRemovals } from '../../../src/admission/dry-run.ts';
import { ApiError } from '../../../src/kube/api-error.ts';
import { ago, explain, marked, operatorOf, outline, wholeOf } from '../../support/evidence.js';
import { builder, customType, Namespace, PersistentVolumeClaim, Pod } from '../../support/objects.js';

const Database = customType('db.example.com', 'Database');
const BACKUP = 'db.example.com/backup';
const DENIED =
  "databases \"a\" is forbidden: ValidatingAdmissionPolicy 'guard' with binding 'all' denied request: ask first";

const database = (name, more) => marked(Database(name, { finalizers: [BACKUP], ...more }));
const orders = database('orders');
const failure = (message, status = 422) => ({ is: 'failed', error: new ApiError(message, status) });
const denying = { tryRemoval: () => failure(DENIED) };
const warning = (message, age) =>
  builder('v1', 'Event')('e', {
    involvedObject: orders.metadata,
    type: 'Warning',
    reason: 'Failed',
    message,
    lastTimestamp: ago(age),
  });

describe("a dry run of a finalizer's removal", () => {
  for (const [what, trial, cause] of [
    ['a policy denies it', failure(DENIED), 'admission-denied'],
    [
      'a webhook denies it with any status',
      failure('admission webhook "a" denied the request: no', 404),
      'admission-denied',
    ],
    ['it is undone', { is: 'undone' }, 'admission-denied'],
    [
      'the object is invalid',
      failure('Database "orders" is invalid: spec.size: Required value'),
      'admission-denied',
    ],
    ['a webhook cannot be called', failure('failed calling webhook "a": EOF', 500), 'dead-webhook'],
    ['the user may not patch', failure('User "u" cannot patch resource "databases"', 403), 'unknown'],
    ['a webhook takes no dry run', failure('admission webhook "a" does not support dry run', 400), 'unknown'],
    ['the server fails', failure('etcdserver: leader changed', 503), 'unknown'],
    ['it is admitted', { is: 'admitted' }, 'unknown'],
  ]) {
    it(`gives ${cause} where ${what}`, () => {
      const [found] = explain([orders], { tryRemoval: () => trial });
      expect(found).to.include({ cause, offerStrip: cause === 'unknown' });
      expect(found.fixes.join().includes('--strip-finalizer')).to.equal(cause === 'unknown');
    });
  }

  it("leaves out the path of a webhook's address, and cuts a long reason short", () => {
    const text = (message) => JSON.stringify(explain([orders], { tryRemoval: () => failure(message) }));
    expect(text('failed calling webhook "a": Post "https://a.invalid/hunter2?timeout=10s": EOF'))
      .to.include('failed: EOF')
      .and.not.include('hunter2');
    expect(text(DENIED + 'x'.repeat(5000))).not.to.include('x'.repeat(300));
  });

  it('does not hide an operator that is down, but takes away the strip', () => {
    const [found] = explain([orders], { ...denying, around: operatorOf(Database, 'op', { ready: 0 }) });
    expect(found).to.include({ cause: 'operator-down', offerStrip: false });
    expect(found.evidence).to.include('A strip would fail at ValidatingAdmissionPolicy guard: ask first');
  });

  it('does not hide what the controller has complained of since the delete', () => {
    const withEvent = (...event) => explain([orders], { ...denying, around: [warning(...event)] })[0];
    expect(withEvent('the bucket is locked', 10)).to.include({ cause: 'unknown', offerStrip: false });
    expect(withEvent('the bucket is locked', 900).cause).to.equal('admission-denied');
    expect(withEvent(DENIED, 10).evidence[0]).to.include('its controller reports a denial too');
  });

  it("is not made for a claim in use, or for a Namespace's spec.finalizers", () => {
    const claim = marked(PersistentVolumeClaim('data', { finalizers: ['kubernetes.io/pvc-protection'] }));
    const pod = Pod('web', { spec: { volumes: [{ persistentVolumeClaim: { claimName: 'data' } }] } });
    const namespace = marked(Namespace('empty', { spec: { finalizers: ['kubernetes'] } }));
    const diagnoses = explain([claim, namespace], { around: [pod], tryRemoval: () => expect.fail('tried') });
    expect(outline(diagnoses)).to.deep.equal(['claim-in-use: data', 'namespace-contents: empty']);
  });

  it('is made for five of 50,000 objects, which stand for their namespaces', () => {
    const members = Array.from({ length: 50_000 }, (_, n) =>
      database(`d${n}`, { namespace: n < 49_000 ? 'open' : 'guarded' }),
    );
    const tried = new Set();
    const tryRemoval = ({ object }) => {
      tried.add(object.uid);
      return object.namespace === 'guarded' ? failure(DENIED) : { is: 'admitted' };
    };
    const counts = explain(members, { tryRemoval }).map(({ cause, objects }) => [cause, objects.length]);
    expect(counts).to.deep.equal([
      ['unknown', 49_000],
      ['admission-denied', 1000],
    ]);
    expect(tried.size).to.equal(5);
  });

  it('is never sent to an aggregated API, or where that cannot be told', async () => {
    const removal = (verbs) => {
      const { object } = wholeOf(orders);
      return { object: { ...object, type: { ...object.type, verbs: verbs.split(' ') } }, finalizer: BACKUP };
    };
    const removals = [
      removal('delete get list patch'),
      removal('delete deletecollection get list patch create update watch'),
    ];
    const client = { patch: async (object, _, { dryRun }) => dryRun && { ...object, finalizers: [] } };
    const outcomes = async (answer) => (await tryRemovals(client, { answer }, removals)).map(({ is }) => is);

    expect(await outcomes(async (ask) => ask({ type() {} }))).to.deep.equal(['untried', 'admitted']);
    expect(await outcomes(() => Promise.reject(new Error('down')))).to.deep.equal(['untried', 'untried']);
  });
});
