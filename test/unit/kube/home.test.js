import { chmodSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect } from 'chai';
import { kubeDirectory } from '../../../src/kube/kubeconfig.ts';
import { writeFiles } from '../../support/side-by-side.js';

describe('kubeDirectory', () => {
  describe('on Windows', () => {
    /** Which of three homes is chosen, where these files exist. */
    function chosen(files, { readOnly = [], unset = {} } = {}) {
      const root = writeFiles(Object.fromEntries(files.map((file) => [file, ''])));
      for (const home of readOnly) chmodSync(join(root, home), 0o500);
      const env = {
        HOME: join(root, 'home'),
        HOMEDRIVE: root,
        HOMEPATH: '/drive',
        USERPROFILE: join(root, 'profile'),
        ...unset,
      };
      const home = dirname(kubeDirectory(env, 'win32')).slice(root.length + 1);
      for (const each of readOnly) chmodSync(join(root, each), 0o700);
      return home;
    }
    const configs = (...homes) => homes.map((home) => `${home}/.kube/config`);

    it('takes the first of HOME, HOMEDRIVE with HOMEPATH, and USERPROFILE that has a kubeconfig', () => {
      expect(chosen(configs('home', 'drive', 'profile'))).to.equal('home');
      expect(chosen(['home/other', ...configs('drive', 'profile')])).to.equal('drive');
      expect(chosen(['home/other', 'drive/other', ...configs('profile')])).to.equal('profile');
    });

    it('ignores HOMEDRIVE without HOMEPATH', () => {
      expect(chosen(['.kube/config', ...configs('profile')], { unset: { HOMEPATH: '' } })).to.equal(
        'profile',
      );
    });

    it('otherwise prefers USERPROFILE to the drive: one that is writable, that exists, or that is set', () => {
      const all = ['home/a', 'drive/a', 'profile/a'];
      expect(chosen(all)).to.equal('home');
      expect(chosen(all, { readOnly: ['home'] })).to.equal('profile');
      expect(chosen(['drive/a', 'profile/a'], { readOnly: ['drive', 'profile'] })).to.equal('profile');
      expect(chosen([], { unset: { HOME: undefined } })).to.equal('profile');
    });
  });

  it('goes by HOME alone elsewhere, and without it by the working directory', () => {
    const USERPROFILE = writeFiles({ '.kube/config': '' });
    expect(kubeDirectory({ HOME: '/home/me', USERPROFILE }, 'linux')).to.equal('/home/me/.kube');
    expect(kubeDirectory({ USERPROFILE }, 'linux')).to.equal('.kube');
  });
});
