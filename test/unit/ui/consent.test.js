import { expect } from 'chai';
import { consentRefusal, needsTypedName } from '../../../src/command/consent.ts';
import { ShownDiagnoses } from '../../../src/ui/shown-diagnoses.ts';
import { diagnosis, member, object, plan } from '../../support/plan-values.js';

const settings = plan([member(object('ConfigMap', 'settings'))]);
const blind = (forbidden) => ({ type: 'blind-spots', spot: { forbidden } });

describe('consent', () => {
  it('takes the typed name for all but a lack of rights outside a Namespace or CRD', () => {
    const namespace = plan([member(object('Namespace', 'shop', { namespace: undefined }))]);
    expect(needsTypedName(settings, [blind(true)])).to.equal(false);
    expect(needsTypedName(namespace, [])).to.equal(false);
    expect(needsTypedName(namespace, [blind(true)])).to.equal(true);
    expect(needsTypedName(settings, [blind(true), blind(false)])).to.equal(true);
    expect(needsTypedName(settings, [blind(true), { type: 'in-use', advisory: true }])).to.equal(true);
  });

  it('says plainly what a refused run would do, and which flag accepts that', () => {
    const refusal = (hazards, options) => {
      const stages = { options: { yes: true, allow: [], planning: {}, ...options }, rerun: () => '' };
      return consentRefusal(stages, settings, hazards)?.message;
    };
    const inUse = { type: 'in-use', advisory: true };
    expect(refusal([{ type: 'data-loss' }, inUse])).to.equal(
      'Not deleted: this would destroy data. To accept that, add --allow=data-loss',
    );
    expect(refusal([inUse], { strict: true })).to.equal(
      'Not deleted: this would remove what is still in use. To accept that, add --allow=in-use',
    );
    expect(refusal([blind(true)])).to.include('--allow=blind-spots');
  });
});

describe('a diagnosis that has been shown', () => {
  it('is new again with other evidence or another object, but not with a greater age', () => {
    const [a, b] = ['a', 'b'].map((name) => object('Pod', name));
    const shown = new ShownDiagnoses();
    shown.add(diagnosis([a], { evidence: ['locked for 59s'] }));
    expect(shown.has(diagnosis([a], { evidence: ['locked for 1m5s'] }))).to.equal(true);
    expect(shown.has(diagnosis([a], { evidence: ['no credentials'] }))).to.equal(false);
    expect(shown.has(diagnosis([a, b], { evidence: ['locked for 59s'] }))).to.equal(false);
  });
});
