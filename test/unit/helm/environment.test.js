import { expect } from 'chai';
import { readHelmEnvironment } from '../../../src/helm/environment.ts';

describe("Helm's variables", () => {
  it('give no empty group, which no printed command could have', () => {
    const { flags } = readHelmEnvironment({ HELM_KUBEASGROUPS: 'ops,,dev,' }, [], {});
    expect(flags).to.deep.equal(['--as-group=ops', '--as-group=dev']);
  });
});
