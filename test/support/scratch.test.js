import { existsSync } from 'node:fs';
import { connect } from 'node:net';
import { expect } from 'chai';
import { startProgram, waitFor } from './index.js';

const SERVER = `require('net').createServer((socket) => socket.on('error', () => {})).listen(0, '127.0.0.1', function () {
  console.log(JSON.stringify({ port: this.address().port, directory: process.cwd() }));
})`;

const OWNER = `
  import { scratchDirectory, spawnReaped } from ${JSON.stringify(new URL('scratch.js', import.meta.url))};
  const server = spawnReaped(process.execPath, ['-e', ${JSON.stringify(SERVER)}], { cwd: scratchDirectory() });
  server.stdout.pipe(process.stdout);`;

function isListening(port) {
  return new Promise((resolve) => {
    const socket = connect(port, '127.0.0.1', () => resolve(Boolean(socket.destroy())));
    socket.on('error', () => resolve(false));
  });
}

describe('the servers and files of a test process', () => {
  it('go when it is killed', async () => {
    const owner = startProgram(['--input-type=module', '-e', OWNER], { command: [process.execPath] });
    await owner.untilOutput('}');
    const { port, directory } = JSON.parse(owner.seen.stdout);
    expect([await isListening(port), existsSync(directory)]).to.deep.equal([true, true]);

    owner.kill('SIGKILL');

    await waitFor(async () => !(await isListening(port)) && !existsSync(directory));
  });
});
