// For `node --import`: reports each attempt to connect on stderr, and lets none through.
import { writeSync } from 'node:fs';
import { Socket } from 'node:net';

Socket.prototype.connect = function () {
  writeSync(2, 'CONNECTION ATTEMPTED\n');
  process.nextTick(() => this.destroy(new Error('no network')));
  return this;
};
