import { expect } from 'chai';
import { writeBackup } from '../../../src/files/backup.ts';
import { plan } from '../../support/plan-values.js';
import { scratchDirectory } from '../../support/scratch.js';

describe('the command that restores a backup', () => {
  it('names the kubeconfig as well as the context, which another kubeconfig may have too', async () => {
    const directory = scratchDirectory('backup');
    const cluster = { context: 'prod', server: 'https://127.0.0.1', flags: ['--kubeconfig=/etc/other'] };
    const { notes } = await writeBackup(directory, plan([], { cluster }), () => undefined);
    expect(notes[0]).to.contain(`kubectl create -f ${directory} --context prod --kubeconfig=/etc/other`);
  });
});
