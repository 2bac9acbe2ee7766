import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect } from 'chai';
import { runProgram, scratchDirectory } from '../support/index.js';

const DEMO = fileURLToPath(new URL('../../scripts/demo.js', import.meta.url));

describe('the demo', () => {
  it("runs to the end without a terminal, and without the user's kubeconfig", async () => {
    const kubeconfig = join(scratchDirectory(), 'config');
    writeFileSync(kubeconfig, '{ this would be an error');
    const { XDG_CACHE_HOME } = process.env;
    const env = { ...process.env, XDG_CACHE_HOME, KUBECONFIG: kubeconfig, SAFE_DELETE_BUILT: '1' };

    const { output } = await runProgram([], { command: [process.execPath, DEMO], env, exit: 0 });

    expect(output).to.include('$ kubectl safe-delete cluster prod');
    expect(output, 'the diagnosis').to.include('dns-operator');
    expect(output).to.match(/stripped.*dns\.example\.com\/deregister/i);
    expect(output).to.match(/\b0 of the \d\d objects remain/);
    expect(output).to.match(/\b(\d\d) of the \1 objects are back/);
    expect(output).to.match(/\$ kubectl delete cluster prod.*would take along Secret\/prod-kubeconfig/s);
    expect(output).to.include('the Cluster is untouched');
  });
});
