// A credential plugin. Run N prints the Nth status in the JSON list ANSWERS, or the last, and adds a line to LOG.
// In a status, `lifeMs` sets the expiry, and `prompt` has the token typed in.
import { once } from 'node:events';
import { appendFileSync, readFileSync } from 'node:fs';

const { ANSWERS, LOG, KUBERNETES_EXEC_INFO } = process.env;
const info = JSON.parse(KUBERNETES_EXEC_INFO);
appendFileSync(LOG, `${JSON.stringify({ info, args: process.argv.slice(2) })}\n`);
const run = readFileSync(LOG, 'utf8').trim().split('\n').length;
const { lifeMs, prompt, ...status } = JSON.parse(ANSWERS).slice(0, run).at(-1);

if (prompt) {
  process.stderr.write(prompt);
  status.token = String(await once(process.stdin, 'data')).trim();
  process.stdin.destroy();
}
if (lifeMs) status.expirationTimestamp = new Date(Date.now() + lifeMs).toISOString();
console.log(JSON.stringify({ apiVersion: info.apiVersion, kind: 'ExecCredential', status }));
