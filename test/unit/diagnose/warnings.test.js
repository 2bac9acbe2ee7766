import { expect } from 'chai';
import { namespaceWarnings } from '../../../src/diagnose/api-services.ts';
import { evidenceOf, planOf } from '../../support/evidence.js';
import { APIService, Namespace } from '../../support/objects.js';

function warnings(members, around, unreadable) {
  const all = [Namespace('ops'), ...members];
  return namespaceWarnings(evidenceOf([...all, ...around], unreadable), planOf(all));
}

describe('warnings about a Namespace', () => {
  it('name an APIService that does not answer, unless that goes too', () => {
    const dead = APIService('v1.stats.example.com', {
      spec: { service: { namespace: 'stats', name: 'api' } },
      status: { conditions: [{ type: 'Available', status: 'False' }] },
    });
    expect(warnings([], [dead]).join()).to.match(
      /v1.stats.example.com .* Namespace ops will stay Terminating/,
    );
    expect(warnings([dead], [])).to.deep.equal([]);
  });

  it('say what could not be checked', () => {
    expect(warnings([], [], ['APIService']).join()).to.include(
      'not fully checked. Could not read APIService',
    );
  });
});
