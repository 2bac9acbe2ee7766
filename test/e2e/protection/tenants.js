import { expect } from 'chai';
import {
  ClusterRole,
  ClusterRoleBinding,
  customType,
  grant,
  Role,
  RoleBinding,
  Secret,
  ServiceAccount,
  waitFor,
} from '../../support/index.js';
import { Database } from './scenes.js';

export function tenants(cluster, scenes) {
  const { api } = cluster;
  const { denialOf, untilDenied, untilAllowed } = scenes;
  const LIMITED = { user: 'limited' };
  const placesOf = async ({ records }) => (await records()).map(({ metadata }) => metadata.namespace).sort();

  async function bind(role, Binding, question) {
    const { namespace, name } = role.metadata;
    for (const object of await api.createAll([role, Binding(name, { namespace, ...grant(role, 'limited') })]))
      cluster.track({ stop: () => api.delete(object) });
    await waitFor(
      async () => (await cluster.kubectl(`auth can-i ${question}`, LIMITED)).code === 0,
      'the role',
    );
  }

  describe("by a namespace's admin", () => {
    it('guards the owner and the Namespace, and leaves the CRD to an administrator', async () => {
      const scene = await scenes.database();
      const { namespace, home, database, run, protect } = scene;
      await scenes.makeAdmin(namespace);
      const rules = [
        { apiGroups: [Database.group, 'apiextensions.k8s.io'], resources: ['*'], verbs: ['get', 'list'] },
      ];
      await bind(ClusterRole('reader', { rules }), ClusterRoleBinding, 'list crd');
      const asTenant = async (words) => (await run(`${words} secret/password --yes -o json`, LIMITED)).json;

      await run('--protect secret/password --yes --strict', { ...LIMITED, exit: 3 });
      const first = await asTenant('--protect');
      expect(first.enforced).to.equal(true);
      expect(first.warnings).to.have.length(1);
      expect(first.warnings[0]).to.match(
        /^CustomResourceDefinition\/databases.* is not guarded.*kube-system/,
      );
      await Promise.all([database, home].map(untilDenied));
      expect(await placesOf(scene)).to.deep.equal([namespace]);

      await protect();
      const again = await asTenant('--protect');
      expect([again.objects[0].action, again.warnings]).to.deep.equal(['none', []]);
      expect((await asTenant('--unprotect')).warnings[0]).to.match(
        /kube-system.*--unprotect secrets\/password/,
      );
      await untilAllowed(database);
      expect(await placesOf(scene)).to.deep.equal(['kube-system']);
      await run('--unprotect secret/password --yes');
      expect(await placesOf(scene)).to.deep.equal([]);

      const { stderr } = await cluster.run(`--protect namespace/${namespace} --yes`, { ...LIMITED, exit: 3 });
      expect(stderr).to.include('you may not patch namespaces');
    });

    it('guards only the object itself without the right to write records', async () => {
      const { namespace, secret, run, records } = await scenes.database();
      const rules = [
        { apiGroups: [''], resources: ['secrets'], verbs: ['get', 'patch'] },
        { apiGroups: [''], resources: ['serviceaccounts'], verbs: ['list'] },
      ];
      await bind(Role('patcher', { namespace, rules }), RoleBinding, `patch secrets -n ${namespace}`);

      for (const flag of ['--dry-run', '--yes']) {
        const { output } = await run(`--protect secret/password ${flag}`, LIMITED);
        expect(output).to.include(
          `Database/orders is not guarded, since you may not create the ServiceAccounts of ${namespace}`,
        );
      }
      expect(await denialOf(secret)).to.include('is protected');
      expect(await records()).to.deep.equal([]);
    });

    it("cannot guard a CRD, another Namespace or another's objects with a record of its own", async () => {
      const [mine, theirs] = [await scenes.place(), await scenes.database()];
      const own = await api.create(Secret('own', { namespace: mine.namespace }));
      const others = [
        theirs.database,
        await api.get(theirs.home),
        await api.create(customType('other.example.com', 'Topic').crd),
      ];
      const annotations = {
        'safe-delete.dev/guards': [own, ...others].map(({ metadata }) => metadata.uid).join(' '),
      };
      const labels = { 'safe-delete.dev/protection': 'x' };
      await api.create(ServiceAccount('record', { namespace: mine.namespace, labels, annotations }));

      await untilDenied(own);
      expect(await Promise.all(others.map((one) => denialOf(one)))).to.deep.equal([
        undefined,
        undefined,
        undefined,
      ]);
    });
  });
}
