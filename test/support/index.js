export { createApi, nameOf } from './api.js';
export { findBinaries } from './binaries.js';
export { startCluster, useCluster } from './cluster.js';
export * from './objects.js';
export { ensure } from './operator.js';
export { PROGRAM, runProgram, startProgram } from './program.js';
export { scratchDirectory } from './scratch.js';
export { KEYS, startTerminal } from './terminal.js';
export { sleep, waitFor } from './wait.js';
