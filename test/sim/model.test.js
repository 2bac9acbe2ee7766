import { expect } from 'chai';
import { deployment, example, finalizer, object, under } from './examples.js';
import { applyPatch } from './json-patch.js';
import { HOLD } from './kinds.js';
import { scenarioOf } from './scenario.js';
import { worldOf } from './world.js';

/** Deletes one object, lets time pass, and gives what is left. */
async function afterDeleting(name, objects, settings) {
  const world = await worldOf(example(objects, settings));
  world.cluster.delete('test', world.cluster.find(name));
  await world.clock.pass(10_000);
  const left = [...world.cluster.live].map((each) => each.name);
  return { ...world, left: left.filter((each) => !['home', 'kube-root-ca.crt'].includes(each)) };
}

describe('the simulated cluster', () => {
  const app = object('App', 'app');
  const held = object('App', 'app', { finalizers: [{ name: HOLD, stuck: true }] });
  const part = object('Part', 'part', under('app'));

  it('collects the dependents of an owner that has gone', async () => {
    expect((await afterDeleting('app', [app, part, deployment('web', under('part'))])).left).to.eql([]);
  });

  it('leaves the dependents of a marked owner alone', async () => {
    const { cluster } = await afterDeleting('app', [held, part]);
    expect(cluster.find('part').marked).to.equal(undefined);
  });

  it('drops a dangling reference while another owner lives', async () => {
    const shared = object('Part', 'part', { owners: [{ name: 'app' }, { name: 'other' }] });
    const { cluster } = await afterDeleting('app', [app, object('App', 'other'), shared]);
    expect(cluster.find('part').body.metadata.ownerReferences.map(({ name }) => name)).to.eql(['other']);
  });

  it('adds no finalizer to a marked object', async () => {
    const { cluster } = await afterDeleting('app', [held]);
    const added = cluster.updateMetadata('test', cluster.find('app'), { finalizers: [HOLD, 'a/b'] });
    expect(added).to.equal(false);
  });

  it('empties a marked Namespace, admits nothing new, and keeps it while anything is left', async () => {
    const { cluster, left } = await afterDeleting('home', [held, part]);
    expect(left).to.eql(['app']);
    expect(cluster.find('home')).to.not.equal(undefined);
    expect(cluster.create('test', object('Secret', 'late'))).to.equal(undefined);
  });

  it('replaces a ReplicaSet, and on a stale cache does so after its Deployment has gone', async () => {
    const count = ({ cluster }) => cluster.objects.filter(({ kind }) => kind === 'ReplicaSet').length;
    expect(count(await afterDeleting('web-rs', [deployment('web')]))).to.equal(2);
    expect(count(await afterDeleting('web', [deployment('web')]))).to.equal(1);
    const stale = await afterDeleting('web', [deployment('web')], { timing: { staleCacheMs: 600 } });
    expect([count(stale), stale.left]).to.eql([2, []]);
  });

  it('fails a finalizer for good once what it needs has gone', async () => {
    const needy = object('Part', 'part', under('app', finalizer({ needsAlive: 'app' })));
    const { cluster, clock, failures } = await afterDeleting('app', [app, needy]);
    cluster.create('test', app);
    await clock.pass(10_000);
    expect(failures.map(({ needed }) => needed)).to.eql(['app']);
    expect(cluster.find('part')).to.not.equal(undefined);
  });

  it("finishes a finalizer only while its operator's Pod runs", async () => {
    const operated = object('Part', 'part', under('app', finalizer({ operator: 'op' })));
    expect((await afterDeleting('app', [app, operated, deployment('op', under('app'))])).left).to.eql([
      'part',
    ]);
    expect((await afterDeleting('app', [app, operated, deployment('op')])).left).to.not.include('part');
  });

  it('applies a JSON Patch whole or not at all', () => {
    const body = { metadata: { finalizers: ['a', 'b'] } };
    const remove = { op: 'remove', path: '/metadata/finalizers/0' };
    const test = (path, value) => ({ op: 'test', path: `/metadata/${path}`, value });
    expect(applyPatch(body, [test('labels', null), remove])).to.eql({ metadata: { finalizers: ['b'] } });
    expect(applyPatch(body, [remove, test('finalizers/0', 'a')])).to.equal(undefined);
    expect(applyPatch(body, [{ op: 'add', path: '/metadata/labels/a', value: 'b' }])).to.equal(undefined);
    expect(body.metadata.finalizers).to.eql(['a', 'b']);
  });

  it('makes the same plain data from the same seed', () => {
    for (let seed = 1; seed <= 200; seed++)
      expect(structuredClone(scenarioOf(seed))).to.eql(scenarioOf(seed));
  });
});
