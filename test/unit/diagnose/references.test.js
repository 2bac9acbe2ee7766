// The real diagnoser, rules and search, on a client that answers from a list of manifests.
import { expect } from 'chai';
import { createDiagnoser } from '../../../src/diagnose/diagnoser.ts';
import { ApiError } from '../../../src/kube/api-error.ts';
import { createRuleSet } from '../../../src/rules/rule-set.ts';
import { Inventory } from '../../../src/cluster/inventory.ts';
import { BUILT_IN } from '../../support/built-in-packs.js';
import {
  evidenceOf,
  marked,
  NOW,
  operatorOf,
  outline,
  planOf,
  stored,
  wholeOf,
} from '../../support/evidence.js';
import { ConfigMap, customType, Pod, Secret, Service } from '../../support/objects.js';

const Database = customType('db.example.com', 'Database');
const Snapshot = customType('db.example.com', 'Snapshot');
const [Vault, OtherVault] = ['a.example.org', 'b.example.org'].map((group) => customType(group, 'Vault'));
const BACKUP = 'db.example.com/backup';

const database = (spec, more) => marked(Database('orders', { finalizers: [BACKUP], spec, ...more }));
const needsPassword = database({ secretRef: { name: 'password' } });
const snapshot = (spec, more) => stored(Snapshot('daily', { spec, ...more }));

/** `diagnose()` is about `members`. `reads` has the kind of each list of whole objects, and of each whole object. */
function clusterOf(members, around = [], unreadable = []) {
  const manifests = [...members, ...around, Database.crd, Snapshot.crd];
  const kinds = [Secret, ConfigMap, Vault, OtherVault].map((make) => make('any'));
  const { types } = evidenceOf([...manifests, ...kinds]);
  const discovery = { types: [...types, wholeOf(OtherVault('any')).object.type], failed: [] };
  const reads = [];
  const listed = (query) => {
    const found = evidenceOf(manifests, unreadable).listWhole(query);
    if (!found) throw new ApiError('forbidden', 403);
    return found;
  };
  const wholes = (query) => (reads.push(query.type.kind), listed(query));
  const client = {
    now: () => NOW,
    may: async () => true,
    list: async (query) => ({ objects: listed(query).map(({ object }) => object), resourceVersion: '1' }),
    listParts: async (query, take) => wholes(query).map(take),
    get: async (ref) => listed(ref).find(({ object }) => object.name === ref.name)?.object,
    getWhole: async (ref) => listed(ref).find(({ object }) => object.name === ref.name),
  };
  const rules = createRuleSet(BUILT_IN);
  const diagnoser = createDiagnoser(client, discovery, rules, new Inventory(client, discovery, rules));
  const diagnose = async () => (await diagnoser.explain(planOf(members), [], [])).diagnoses;
  return { manifests, reads, diagnose };
}

const diagnose = (...cluster) => clusterOf(...cluster).diagnose();

describe('the references of a stuck object', () => {
  const owner = marked(Snapshot('daily', { spec: { databaseName: 'orders' } }));
  const labels = { app: 'db' };
  const stuckPod = marked(Pod('orders', { labels, finalizers: [BACKUP] }));

  for (const [what, cause, ...cluster] of [
    ['it names what has gone', 'reference-gone', [needsPassword]],
    ['it names what is terminating', 'reference-gone', [needsPassword], [marked(Secret('password'))]],
    ['it names what has only a namesake', 'reference-gone', [needsPassword], [ConfigMap('password')]],
    ['it names what exists', 'unknown', [needsPassword], [Secret('password')]],
    ['it names what cannot be listed', 'unknown', [needsPassword], [], ['Secret']],
    ['what has gone is optional', 'unknown', [database({ secretRef: { name: 'password', optional: true } })]],
    ['what has gone may be of two kinds', 'unknown', [database({ vaultName: 'main' })]],
    [
      'it names its terminating owner',
      'unknown',
      [database({ snapshotName: 'daily' }, { controller: owner })],
      [owner],
    ],
    ['another names it', 'still-referenced', [database()], [snapshot({ databaseName: 'orders' })]],
    [
      'another names it as optional',
      'unknown',
      [database()],
      [snapshot({ databaseRef: { name: 'orders', optional: true } })],
    ],
    [
      'another names a namesake',
      'unknown',
      [database()],
      [snapshot({ databaseName: 'orders' }, { namespace: 'bank' })],
    ],
    ['another only selects it', 'unknown', [stuckPod], [Service('db', { spec: { selector: labels } })]],
  ]) {
    it(`give ${cause} where ${what}`, async () => {
      expect(outline(await diagnose(...cluster))).to.deep.equal([`${cause}: orders`]);
    });
  }

  it('are evidence where a stronger cause wins', async () => {
    const around = [snapshot({ databaseName: 'orders' }), ...operatorOf(Database, 'op', { ready: 0 })];
    const [found] = await diagnose([needsPassword], around);
    expect(found.cause).to.equal('operator-down');
    expect(found.evidence).to.include.members([
      'Secret shop/password, which spec.secretRef seems to name, is gone',
      'Snapshot shop/daily still seems to refer to Database/orders (spec.databaseName)',
    ]);
  });

  it('are said once, and so is what could not be searched', async () => {
    const [{ summary, evidence }] = await diagnose([needsPassword], [snapshot({})], ['Snapshot']);
    expect([summary, ...evidence].filter((line) => line.includes('password'))).to.deep.equal([summary]);
    expect(evidence).to.include('Not searched for references: snapshots.db.example.com');
  });

  it("are read afresh each time, but for the CRDs, and without a Secret's data", async () => {
    const { manifests, reads, diagnose } = clusterOf([needsPassword], [Secret('password')]);
    expect(outline(await diagnose())).to.deep.equal(['unknown: orders']);
    expect(reads).to.include('CustomResourceDefinition').and.not.include('Secret');

    manifests.splice(1, 1);
    reads.length = 0;
    expect(outline(await diagnose())).to.deep.equal(['reference-gone: orders']);
    expect(reads).not.to.include('CustomResourceDefinition');
  });
});
