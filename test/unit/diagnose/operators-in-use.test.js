import { expect } from 'chai';
import { gather } from '../../../src/cluster/gather.ts';
import { operatorsInUse } from '../../../src/diagnose/operators-in-use.ts';
import { createRuleSet } from '../../../src/rules/rule-set.ts';
import { evidenceOf, operatorOf, setBy, stored, wholeOf } from '../../support/evidence.js';
import { ConfigMap, customType, Deployment, grant, Job } from '../../support/objects.js';
import { Pod, podSpec, podTemplate, ReplicaSet, RoleBinding, ServiceAccount } from '../../support/objects.js';

const Database = customType('db.example.com', 'Database');
const Snapshot = customType('db.example.com', 'Snapshot');
const Ticket = customType('desk.example.com', 'Ticket');
const BACKUP = 'db.example.com/backup';
const AGENT = 'db.example.com/agent';
const labels = { role: 'agent' };
const rules = createRuleSet([
  { name: 'db', finalizers: [{ name: AGENT, clearedBy: 'the agent', workloadLabels: labels }] },
]);

const orders = Database('orders', { finalizers: [BACKUP] });
const watched = Database('watched', { finalizers: [AGENT] });
const reconciling = { rule: { resources: ['databases', 'databases/status'] } };
const [operator, ...rights] = operatorOf(Database, 'db-operator', reconciling);

const judgementOf = (members) =>
  operatorsInUse(
    rules,
    members.map((member) => wholeOf(member).object),
  );

/** `['db-operator > orders [finalizer] likely', …]` */
function impacts(members, around) {
  return judgementOf(members)(evidenceOf([...members, ...around])).impacts.map(
    ({ object, user, finalizers, likely }) =>
      `${object.name} > ${user.name} [${finalizers}]${likely ? ' likely' : ''}`,
  );
}

/** The kind that each request is for, with the name where it is for one object. */
async function requests(members, around) {
  const evidence = evidenceOf([...members, ...around]);
  const made = [];
  const noting = (read) => async (query) => {
    made.push([query.type.kind, query.name].filter(Boolean).join('/'));
    return read(query);
  };
  const client = {
    now: Date.now,
    getWhole: noting(evidence.whole),
    listParts: noting(evidence.listWhole),
    list: noting((query) => ({ objects: evidence.list(query) })),
  };
  await gather(client, evidence, judgementOf(members));
  return made;
}

describe('an operator that goes', () => {
  const stranded = `db-operator > orders [${BACKUP}] likely`;

  describe('by its rights', () => {
    it('has an impact on each resource that stays, but not on their parts or on other types', () => {
      const [, ...wholeGroup] = operatorOf(Database, 'db-operator', { rule: { resources: ['*'] } });
      const part = Snapshot('daily', { controller: stored(orders) });
      const gone = Database('gone', { finalizers: [BACKUP] });
      const around = [
        ...wholeGroup,
        orders,
        Database('plain'),
        part,
        Ticket('other', { finalizers: [BACKUP] }),
      ];
      expect(impacts([operator, gone], around)).to.deep.equal([stranded, 'db-operator > plain [] likely']);
    });

    it('reaches as far as its RoleBinding, which may name it as a user', () => {
      const [role] = rights;
      const subjects = [{ kind: 'User', name: 'system:serviceaccount:ops:db-operator' }];
      const { roleRef } = grant(role, ServiceAccount('unused', { namespace: 'ops' }));
      const far = Database('far', { namespace: 'far', finalizers: [BACKUP] });
      const around = [role, RoleBinding('shop', { roleRef, subjects }), orders, far];
      expect(impacts([operator], around)).to.deep.equal([stranded]);
    });

    it('may have them through a group, but only one that means no other account', () => {
      const [role] = rights;
      const { roleRef } = grant(role, 'unused');
      const boundTo = (name) => [
        role,
        RoleBinding('shop', { roleRef, subjects: [{ kind: 'Group', name }] }),
        orders,
      ];
      const [web] = operatorOf(Ticket, 'web');
      expect(impacts([operator], boundTo('system:serviceaccounts:ops'))).to.deep.equal([stranded]);
      for (const group of ['system:serviceaccounts:ops', 'system:serviceaccounts', 'system:authenticated'])
        expect(impacts([web], [operator, ...boundTo(group)]), group).to.deep.equal([]);
    });

    it('is not a client of the type, whose operator stays', () => {
      const [client, ...own] = operatorOf(Database, 'portal');
      expect(impacts([client], [...own, Database('plain')])).to.deep.equal([]);
      expect(impacts([client], [...own, operator, ...rights, orders])).to.deep.equal([]);
      expect(impacts([operator], [...own, client, ...rights, orders])).to.deep.equal([stranded]);
    });

    it('is told from another with the same rights by who set the finalizer', () => {
      const [other, ...own] = operatorOf(Database, 'archiver', reconciling);
      const around = [...rights, ...own, stored(orders, setBy('db-operator', BACKUP))];
      expect(impacts([other], [operator, ...around])).to.deep.equal([]);
      expect(impacts([operator], [other, ...around])).to.deep.equal([stranded]);
    });

    it('has none while another workload runs with its account', () => {
      const twin = (readyReplicas) =>
        Deployment('green', { namespace: 'ops', spec: operator.spec, status: { readyReplicas } });
      expect(impacts([operator], [twin(1), ...rights, orders, Database('plain')])).to.deep.equal([]);
      expect(impacts([operator], [twin(0), ...rights, orders])).to.deep.equal([stranded]);
    });

    it('is named by its workload, and is no Pod that is replaced or that ends', () => {
      const spec = podSpec({ serviceAccountName: 'db-operator' });
      const set = ReplicaSet('set', { controller: stored(operator), spec: operator.spec });
      const podOf = (owner) => Pod('pod', { namespace: 'ops', controller: owner && stored(owner), spec });
      const job = Job('migrate', { namespace: 'ops' });
      const install = Ticket('install', { namespace: 'ops' });
      const around = [...rights, orders];
      expect(impacts([operator, set, podOf(set)], around)).to.deep.equal([stranded]);
      expect(impacts([set, podOf(set)], around)).to.deep.equal([]);
      expect(impacts([job, podOf(job)], around)).to.deep.equal([]);
      for (const members of [[podOf()], [install, podOf(install)]])
        expect(impacts(members, around)).to.deep.equal([`pod > orders [${BACKUP}] likely`]);
    });
  });

  describe("by a pack's labels", () => {
    const agentIn = (namespace, name = 'agent') =>
      Deployment(name, { namespace, labels, spec: { replicas: 1 }, status: { readyReplicas: 1 } });
    const certain = `agent > watched [${AGENT}]`;

    it('is certain, needs no role, and covers only the finalizers that the pack gives it', () => {
      const both = Database('watched', { finalizers: [BACKUP, AGENT] });
      expect(impacts([agentIn('ops')], [both, orders])).to.deep.equal([certain]);
    });

    it('may have them on its Pods alone', () => {
      const agent = Deployment('agent', {
        spec: { template: { ...podTemplate('agent'), metadata: { labels } } },
      });
      const set = ReplicaSet('set', { controller: stored(agent), labels });
      expect(impacts([agent, set], [watched])).to.deep.equal([certain]);
    });

    it('has none while another runs with them, unless each namespace has its own', () => {
      expect(impacts([agentIn('ops')], [agentIn('ops', 'green'), watched])).to.deep.equal([]);
      expect(impacts([agentIn('far')], [agentIn('shop'), watched])).to.deep.equal([]);
      expect(impacts([agentIn('shop')], [agentIn('far'), watched])).to.deep.equal([certain]);
    });

    it('is not another workload that has the rights', () => {
      const [client, ...own] = operatorOf(Database, 'portal');
      expect(impacts([client], [...own, agentIn('ops'), watched])).to.deep.equal([]);
    });
  });

  describe('is looked for', () => {
    const around = [operator, ...rights, orders, Ticket('other'), RoleBinding('none')];
    const bindings = ['ClusterRoleBinding', 'RoleBinding'];

    it('with no request, where no member is a workload or no type is custom', async () => {
      expect(await requests([ConfigMap('settings')], around)).to.deep.equal([]);
      expect(await requests([operator], rights)).to.deep.equal([]);
    });

    it("in the bindings, and then only in the workload's own roles", async () => {
      const [web, ...own] = operatorOf({ group: '', plural: 'configmaps' }, 'web');
      expect(await requests([Deployment('web')], around)).to.deep.equal(bindings);
      expect(await requests([web], [...own, ...around])).to.deep.equal([
        ...bindings,
        'Deployment/web',
        'ClusterRole/web',
      ]);
    });

    it("among the types of a known operator's roles, and no others", async () => {
      const [agent, ...own] = operatorOf(Database, 'agent', { labels });
      expect(await requests([agent], [...own, ...around]))
        .to.include('Database')
        .and.not.include('Ticket');
    });

    for (const kind of ['ClusterRoleBinding', 'ClusterRole', 'Database'])
      it(`and says that it could not read a ${kind}`, async () => {
        const evidence = evidenceOf(around);
        const failing = (read) => async (query) => {
          if (query.type.kind === kind) throw new Error('timed out');
          return read(query);
        };
        const list = failing((query) => ({ objects: evidence.list(query) }));
        const [getWhole, listParts] = [evidence.whole, evidence.listWhole].map(failing);
        const client = { now: Date.now, list, getWhole, listParts };
        const { unchecked } = await gather(client, evidence, judgementOf([operator]));
        expect(unchecked.map(({ subject, cause }) => `${subject.split('.')[0]}: ${cause}`)).to.deep.equal([
          `${kind.toLowerCase()}s: timed out`,
        ]);
      });
  });
});
