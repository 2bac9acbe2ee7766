import { expect } from 'chai';
import { join, relative } from 'node:path';
import { resolveSettings } from '../../../src/kube/settings.ts';
import { kubeconfig, writeFiles } from '../../support/side-by-side.js';

describe('resolveSettings', () => {
  const users = { me: { tokenFile: 'token' } };
  const path = join(writeFiles({ config: kubeconfig({ users }) }), 'config');
  const options = {
    kubeconfig: relative('.', path),
    user: 'me',
    server: 'https://me:hunter2@api.invalid/prefix/',
    token: 'hunter2',
    as: 'you',
    asGroups: ['a', 'b'],
    insecureSkipTlsVerify: true,
  };

  it('gives the flags that a printed command must repeat, without secrets', () => {
    expect(resolveSettings(options).info).to.deep.include({
      server: 'https://api.invalid/prefix',
      flags: [
        `--kubeconfig=${path}`,
        '--user=me',
        '--server=https://api.invalid/prefix/',
        '--as=you',
        '--as-group=a',
        '--as-group=b',
        '--insecure-skip-tls-verify=true',
      ],
    });
  });

  it('lets --token replace a token file', () => {
    expect(resolveSettings(options).user.values).to.include({ token: 'hunter2', tokenFile: undefined });
  });
});
