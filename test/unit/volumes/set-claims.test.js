import { expect } from 'chai';
import { object, planOf } from '../../support/world.js';

const claim = (name, more) => object(`PersistentVolumeClaim/${name}`, more);
const set = (name, template) =>
  object(`StatefulSet/${name}`, {
    body: { spec: { volumeClaimTemplates: [{ metadata: { name: template } }] } },
  });
const keptFor = (...objects) => planOf(objects, 'StatefulSet/db').kept.map(({ object }) => object.name);

describe('the claims of a StatefulSet that is gone', () => {
  it('are kept, with the command that deletes them', () => {
    const { members, kept, warnings } = planOf(
      [claim('data-db-0'), claim('wal-log-db-12')],
      'StatefulSet/db',
    );
    expect(members).to.deep.equal([]);
    expect(kept).to.have.length(2);
    expect(warnings.join()).to.include(
      'kubectl safe-delete pvc data-db-0 wal-log-db-12 -n shop --context test',
    );
  });

  it('are not those with a name that is only similar', () => {
    const names = ['db-0', 'data-db', 'data-mydb-0', 'data-db-two-0', 'data-db-0-copy', 'data-db-1-0'];
    expect(keptFor(...names.map((name) => claim(name)))).to.deep.equal([]);
  });

  it('are not those that a live StatefulSet makes', () => {
    const claims = [claim('data-my-db-0'), claim('data-db-0')];
    expect(keptFor(set('my-db', 'data'), ...claims)).to.deep.equal(['data-db-0']);
    expect(keptFor(set('my-db', 'logs'), ...claims)).to.deep.equal(['data-db-0', 'data-my-db-0']);
  });

  it('are not those with a live owner, or with the label of a longer name', () => {
    expect(
      keptFor(
        object('App/a'),
        claim('owned-db-0', { ownedBy: 'App/a' }),
        claim('data-my-db-0', { labels: { app: 'my-db' } }),
        claim('data-db-0', { labels: { app: 'db', team: 'data-db' } }),
      ),
    ).to.deep.equal(['data-db-0']);
  });
});
