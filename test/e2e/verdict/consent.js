import { expect } from 'chai';
import {
  concurrently,
  ConfigMap,
  Deployment,
  HOLD,
  isHeld,
  KEYS,
  Namespace,
  Pod,
  podTemplate,
  Secret,
} from '../../support/index.js';
import { expectUnmarked } from '../../support/outcomes.js';
import { App, manifest, reading, sceneOn } from './scene.js';

export const title = 'consent';

const KEEP = { annotations: { 'safe-delete.dev/keep': 'true' } };
const PROTECT = { annotations: { 'safe-delete.dev/protect': 'true' } };

export function tests(cluster) {
  const { api } = cluster;
  const { stops, accepts, podsIn } = sceneOn(cluster);

  it('does not stretch a saved plan to a user that nobody reviewed, whatever is allowed', async () => {
    const namespace = await cluster.namespace();
    const settings = await api.create(ConfigMap('settings', { namespace }));
    const file = `${manifest([])}.plan`;
    const save = () => cluster.run(`cm settings -n ${namespace} --save-plan ${file}`, { exit: 0 });
    const isRefused = async (user) => {
      const { json } = await cluster.run(`--plan ${file} --yes --allow=in-use -o json`, { exit: 3 });
      expect(json.refusals.map(({ code }) => code)).to.deep.equal(['not-in-plan']);
      expect(json.refusals[0].message).to.include(user);
      await expectUnmarked(api, settings);
    };

    await save();
    await api.create(
      Deployment('web', { namespace, spec: { template: podTemplate('web', reading('settings')) } }),
    );
    const [replica] = await podsIn(namespace, 1);
    await isRefused('Deployment/web');
    await save();
    const second = await api.create(Pod('second', { namespace, spec: reading('settings') }));
    await isRefused('Pod/second');

    await Promise.all([api.delete(second), api.delete(replica)]);
    await stops(`--plan ${file}`, ['in-use'], [settings]);
    await accepts(`--plan ${file}`, 'in-use', [settings]);
  });

  it('ends a dry run with --yes as the run would end', async () => {
    const namespace = await cluster.namespace();
    const secret = await api.create(Secret('key', { namespace, ...PROTECT }));
    await concurrently({ client: '--dry-run', server: '--dry-run=server' }, async (flag) => {
      const args = `secret key -n ${namespace} ${flag}`;
      await stops(args, ['protected'], [secret]);
      await cluster.run(`${args} --yes --allow=protected`, { exit: 0 });
      await cluster.run(args, { exit: 0 });
    });
    await expectUnmarked(api, secret);
  });

  it('accepts one thing with each name, and gives all that it lacks in one message', async () => {
    const namespace = await cluster.namespace();
    const [kept, guarded, used] = await api.createAll([
      Secret('kept', { namespace, ...KEEP }),
      Secret('guarded', { namespace, ...PROTECT }),
      ConfigMap('used', { namespace }),
    ]);
    await api.create(Pod('web', { namespace, spec: reading('used') }));
    const all = manifest([Namespace(namespace), kept, guarded, used]);
    await stops(`-f ${all}`, ['kept', 'protected', 'in-use'], [kept, guarded, used]);
    await stops(`secret --all -n ${namespace} --allow=kept`, ['kept', 'protected'], [kept, guarded]);

    await accepts(`secret --all -n ${namespace}`, 'protected', [guarded]);
    await expectUnmarked(api, kept);
    await accepts(`secret --all -n ${namespace}`, 'kept', [kept]);
  });

  it('does not let --release hand to the garbage collector what a run would stop at', () =>
    concurrently({ unattended: false, 'at a terminal': true }, async (isAsked) => {
      const namespace = await cluster.namespace();
      const app = await api.create(App('shop', { namespace, finalizers: [HOLD] }));
      const [guarded, used] = await api.createAll([
        Secret('guarded', { controller: app, ...PROTECT }),
        ConfigMap('used', { controller: app }),
        Pod('web', { namespace, spec: reading('used') }),
      ]);
      await api.delete(app);
      const args = `apps.shop.example.com shop -n ${namespace} --release`;
      if (isAsked) {
        const terminal = cluster.terminal(args);
        await terminal.untilOutput(/ConfigMap\/used is used by Pod\/web[^]*Type "release"/);
        terminal.type(`release${KEYS.enter}`);
        expect((await terminal.done).code).to.equal(0);
      } else {
        const { stderr } = await cluster.run(`${args} --yes`, { exit: 3 });
        expect(stderr).to.include('Secret/guarded is annotated').and.include('--allow=protected,in-use');
        expect(isHeld(await api.get(app))).to.equal(true);
        await cluster.run(`${args} --yes --allow=protected,in-use`, { exit: 0 });
      }
      await Promise.all([app, guarded, used].map(api.untilGone));
    }));

  it('asks at a terminal for the name where there is a hazard, and for a yes where there are only notes', async () => {
    const namespace = await cluster.namespace();
    const [used, spare] = await api.createAll(
      ['used', 'spare'].map((name) => ConfigMap(name, { namespace })),
    );
    const volumes = [
      ...reading('used').volumes,
      { name: 'spare', configMap: { name: 'spare', optional: true } },
    ];
    await api.create(Pod('web', { namespace, spec: { volumes } }));
    await concurrently(
      { used: ['Type "used"', 'used'], spare: ['Delete 1 object?', 'y'] },
      async ([question, answer], name) => {
        const terminal = cluster.terminal(`cm ${name} -n ${namespace}`);
        await terminal.untilOutput(question);
        terminal.type(answer + KEYS.enter);
        expect((await terminal.done).code).to.equal(0);
      },
    );
    expect(await api.remaining([used, spare])).to.deep.equal([]);
  });
}
