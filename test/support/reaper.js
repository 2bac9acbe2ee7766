// Outlives the process that started it. When that ends, by SIGKILL too, this one's stdin closes, and it
// kills the processes ("+PID", taken back by "-PID") and removes the directory that it was told of.
import { rmSync } from 'node:fs';
import { createInterface } from 'node:readline';

const pids = new Set();
for await (const line of createInterface({ input: process.stdin })) {
  pids[line[0] === '+' ? 'add' : 'delete'](Number(line.slice(1)));
}
for (const pid of pids) {
  try {
    process.kill(pid, 'SIGKILL');
  } catch {
    // It has ended by itself.
  }
}
rmSync(process.argv[2], { recursive: true, force: true, maxRetries: 10 });
