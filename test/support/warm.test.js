import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect } from 'chai';
import { scratchDirectory } from './scratch.js';
import { warmProcesses } from './warm.js';

const PROGRAM = `
  import { connect, createServer } from 'node:net';
  let runs = 0;
  const { pid, env } = process;
  const listeners = process.listenerCount('SIGTERM');
  console.log(JSON.stringify({ pid, runs: ++runs, env, cwd: process.cwd(), listeners, left: globalThis.left }));
  const actions = {
    litter() {
      globalThis.left = env.LEFT = 'behind';
      process.on('SIGTERM', () => {});
      setInterval(() => process.listenerCount('SIGUSR2') && console.error('tick'), 1).unref();
      console.error('failed');
      process.exitCode = 3;
    },
    linger() {
      const handle = setInterval(() => {}, 1000);
      process.on('SIGUSR2', () => {
        clearInterval(handle);
        console.error('let go');
      });
      setTimeout(() => console.error('waiting'), 20);
    },
    connect() {
      const server = createServer((socket) => socket.unref()).listen(0, '127.0.0.1', () =>
        connect(server.address().port, '127.0.0.1').unref(),
      ).unref();
    },
    crash: () => Promise.reject(new Error('crashed')),
  };
  actions[process.argv[2]]?.();`;

describe('a warm process', () => {
  let spawn;
  beforeEach(() => {
    const file = join(scratchDirectory(), 'main.js');
    writeFileSync(file, PROGRAM);
    spawn = warmProcesses(pathToFileURL(file), []);
  });

  async function run(action, { env = {}, cwd = scratchDirectory(), onStderr } = {}) {
    const child = spawn(['node', 'main.js', action], { env, cwd });
    let [stdout, stderr] = ['', ''];
    child.stdout.on('data', (chunk) => (stdout += chunk));
    child.stderr.on('data', (chunk) => {
      stderr += chunk;
      onStderr?.(child, stderr);
    });
    const [code] = await once(child, 'close');
    return { ...JSON.parse(stdout), stderr, code };
  }
  const letGo = (child, stderr) => stderr.endsWith('waiting\n') && child.kill('SIGUSR2');

  it('is used again, and shows a run nothing of the one before', async () => {
    const first = await run('litter', { env: { FIRST: '1' } });
    expect(first).to.include({ code: 3, stderr: 'failed\n' });
    const [cwd, env] = [scratchDirectory(), { SECOND: '2' }];

    const second = await run('linger', { env, cwd, onStderr: letGo });

    const stderr = 'waiting\nlet go\n';
    expect(second).to.deep.equal({ pid: first.pid, runs: 1, env, cwd, listeners: 0, stderr, code: 0 });
  });

  it('does not end a run that has a handle open, and is not used after a signal', async () => {
    const { pid, stderr } = await run('linger', { onStderr: letGo });
    expect(stderr).to.include('let go');
    expect((await run('nothing')).pid).not.to.equal(pid);
  });

  it('ends with a run that crashes, or leaves a connection open', async () => {
    const results = [await run('crash'), await run('connect'), await run('nothing')];
    expect(results[0].stderr).to.include('Error: crashed');
    expect(results.map(({ code }) => code)).to.deep.equal([1, 0, 0]);
    expect(new Set(results.map(({ pid }) => pid))).to.have.length(3);
  });
});
