import { expect } from 'chai';
import { judgeNamespaces } from '../../../src/diagnose/warnings.ts';
import { evidenceOf, operatorOf, planOf } from '../../support/evidence.js';
import {
  APIService,
  customType,
  Namespace,
  Service,
  ValidatingWebhookConfiguration,
} from '../../support/objects.js';

const Database = customType('db.example.com', 'Database');
const service = { namespace: 'ops', name: 'hooks' };

function warnings(members, around, unreadable) {
  const all = [Namespace('ops'), ...members];
  return judgeNamespaces(evidenceOf([...all, ...around], unreadable), planOf(all));
}

describe('warnings about a Namespace', () => {
  const [deployment, ...rights] = operatorOf(Database, 'db-operator');
  const orders = Database('orders', { finalizers: ['db.example.com/backup'] });
  const hooks = Service('hooks', { namespace: 'ops' });
  const conversion = { webhook: { clientConfig: { service } } };

  it('name an operator whose objects elsewhere have finalizers', () => {
    const [warning, ...others] = warnings([deployment], [...rights, orders]);
    expect(warning).to.include('Deployment ops/db-operator').and.include('Database shop/orders');
    expect(others).to.deep.equal([]);
  });

  it('name an operator once, however many types it has', () => {
    const wholeGroup = operatorOf(Database, 'db-operator', { rule: { resources: ['*'] } }).slice(1);
    const snapshot = customType(Database.group, 'Snapshot')('daily');
    const all = warnings([deployment], [...wholeGroup, orders, snapshot]);
    expect(all).to.have.length(1);
    expect(all[0]).to.include('2 objects elsewhere');
  });

  it('leave out an operator whose objects go too, and a mere client of a type', () => {
    expect(warnings([deployment, orders], rights)).to.deep.equal([]);
    expect(warnings([deployment], [...rights, Database('plain')])).to.deep.equal([]);
  });

  for (const caller of [
    ValidatingWebhookConfiguration('guard', { webhooks: [{ name: 'g', clientConfig: { service } }] }),
    APIService('v1.stats.example.com', { spec: { service } }),
    { ...Database.crd, spec: { conversion } },
  ]) {
    it(`name a Service that a ${caller.kind} calls, unless that goes too`, () => {
      const [warning] = warnings([hooks], [caller]);
      expect(warning).to.include(`Service ops/hooks, which ${caller.kind} ${caller.metadata.name} calls`);
      expect(warnings([hooks, caller], [])).to.deep.equal([]);
    });
  }

  it('say what could not be checked', () => {
    expect(warnings([], [], ['APIService']).join()).to.include(
      'not fully checked. Could not read APIService',
    );
  });
});
