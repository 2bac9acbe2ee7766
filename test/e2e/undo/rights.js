import { expect } from 'chai';
import { ClusterRole, ConfigMap, Deployment, grant, Role, RoleBinding, Secret } from '../../support/index.js';
import { DATA, rule, sceneOf, unwrapped } from './scene.js';

export const title = 'a user with few rights';

const NOTE = 'What you could not restore';

export function tests(cluster) {
  const { api } = cluster;
  const { backUp, restore, confirm, expectOwners, userWith } = sceneOf(cluster);
  const declined = async (args) => unwrapped((await (await confirm(args, {}, 'n')).done).output);

  /** A Deployment that owns a Secret, and a user who is the namespace's admin and may list everything. */
  async function administered() {
    const namespace = await cluster.namespace();
    const as = await userWith(rule(['list', 'watch']));
    await api.create(RoleBinding('admin', { namespace, ...grant(ClusterRole('admin'), as.split(' ')[1]) }));
    const web = await api.create(Deployment('web', { namespace, spec: { replicas: 0 } }));
    const secret = await api.create(Secret('login', { controller: web, data: DATA }));
    return { namespace, as, web, secret };
  }

  it('gets an owner reference back without the part that they may not set, and hears of it first', async () => {
    const { namespace, as, web, secret } = await administered();
    const args = `deploy web -n ${namespace} ${as}`;
    expect(await declined(args)).to.match(new RegExp(`${NOTE}.* Secret/login[^:]*: .*blockOwnerDeletion`));

    const { warnings } = await restore(await backUp(args), as);
    await expectOwners(secret, web);
    expect((await api.get(secret)).metadata.ownerReferences[0].controller).to.equal(true);
    expect(warnings.join()).to.match(/Deployment\/web owns .* without blockOwnerDeletion/);
  });

  it('hears before the prompt of a Role and a binding that grant more than they have', async () => {
    const { namespace, as } = await administered();
    const wide = await api.create(Role('wide', { namespace, rules: [rule(['*'])] }));
    const modest = await api.create(
      Role('modest', { namespace, rules: [{ apiGroups: [''], resources: ['pods'], verbs: ['get'] }] }),
    );
    await api.createAll(
      [wide, modest].map((role) => RoleBinding(role.metadata.name, { namespace, ...grant(role, 'bot') })),
    );
    const args = `role,rolebinding wide modest -n ${namespace}`;

    const note = (await declined(`${args} ${as}`)).split(NOTE)[1];
    expect(note)
      .to.match(/Role\/wide and RoleBinding\/wide: .*more than you have/)
      .and.not.include('modest');
    expect(await declined(args)).not.to.include(NOTE);

    const { of } = await restore(await backUp(`${args} ${as}`), as, { exit: 3 });
    expect([wide, modest].map((role) => of(role).action)).to.deep.equal(['refused', 'create']);
  });

  it('hears of what they may not create, at no cost to a run that saves nothing', async () => {
    const namespace = await cluster.namespace();
    await api.createAll(['a', 'b', 'c'].map((name) => ConfigMap(name, { namespace })));
    const as = await userWith(rule(['get', 'list', 'watch', 'patch', 'delete']));
    expect(await declined(`cm a b -n ${namespace} ${as}`)).to.include(
      'ConfigMap/a and ConfigMap/b: you may not create configmaps',
    );

    const reviews = async (args) => {
      const { stderr } = await cluster.run(`${args} -n ${namespace} ${as} --yes -v`, { exit: 0 });
      return { stderr, count: stderr.match(/POST \S+selfsubjectaccessreviews/g).length };
    };
    const bare = await reviews('cm a');
    const saving = await reviews(`cm b --backup ${await backUp(`cm c -n ${namespace}`)}`);
    expect(bare.stderr).not.to.include(NOTE);
    expect(saving.stderr).to.include(NOTE);
    expect(saving.count - bare.count).to.be.within(1, 3);
  });
}
