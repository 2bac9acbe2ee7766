import { expect } from 'chai';
import { object, recordsOf, TYPES, viewOf } from '../../support/world.js';

describe('a view', () => {
  function unread(objects) {
    const records = recordsOf(objects);
    for (const map of [records.scans, records.bodies, records.gone]) map.clear();
    return viewOf(records);
  }

  it("asks for a namespaced owner's own namespace and the cluster-scoped types, and no further", () => {
    const view = unread([]);
    view.dependentsOf(object('App/a'));
    const scopes = [...view.missing.scopes.values()];
    expect(scopes.map(({ type }) => type)).to.have.members(Object.values(TYPES));
    for (const { type, namespace } of scopes)
      expect(namespace).to.equal(type.namespaced ? 'shop' : undefined);
  });

  it('does not take an owner that is absent from its list for gone, but asks for it', () => {
    const part = object('Part/a', { ownedBy: 'App/new' });
    const view = unread([part]);
    expect(view.ownerOf(part, part.owners[0])).to.equal('unknown');
    expect(view.missing.owners.get('App/new')).to.include({ name: 'new', namespace: 'shop' });
  });

  it('ignores a reference from another namespace, as the collector does', () => {
    const objects = [
      object('App/a'),
      object('Part/far', { ownedBy: 'App/a', namespace: 'other' }),
      object('Tenant/t', { ownedBy: 'App/a' }),
    ];
    expect(viewOf(recordsOf(objects)).dependentsOf(objects[0])).to.deep.equal([objects[2]]);
  });
});
