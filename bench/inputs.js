// Files within the limits whose shape is hard for a reader.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { scratchDirectory } from '../test/support/index.js';
import { duration, timed } from './measure.js';

const GOAL_MS = 10_000;
const OBJECT = 'apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\n';
const JSON_OBJECT = '{"apiVersion":"v1","kind":"ConfigMap","metadata":{"name":"a"}}';
const PACK = 'apiVersion: safe-delete.dev/v1\nkind: RulePack\nname: big\n';

const times = (length, make) => Array.from({ length }, (_, index) => make(index)).join('');
const keeping = (selector) => `${PACK}rules:\n- {name: a, because: b, keep: true, for: ${selector}}\n`;

/** Each ends in a document that is no object, so the run stops when it has read the file and placed that. */
const MANIFESTS = {
  'a 6 MB list in brackets': () => `${OBJECT}a: [${'1,'.repeat(2_990_000)}]\n---\nx`,
  'a list in brackets that is not indented': () =>
    `${OBJECT}a:\n  b: [\n${'x,\n'.repeat(1_400_000)}]\n---\nx`,
  '500,000 keys': () => `${OBJECT}${times(500_000, (n) => `key${n}: value\n`)}---\nx`,
  '400,000 anchors and aliases': () =>
    `${OBJECT}a:\n${times(400_000, (n) => `- &a${n} []\n- *a${n}\n`)}---\nx`,
  '100,000 YAML documents': () => `${`${OBJECT}---\n`.repeat(100_000)}x`,
  'comments after deep nesting': () => `${OBJECT}a:\n${'- '.repeat(190)}x\n${'#\n'.repeat(2_900_000)}---\nx`,
  '300,000 JSON values in a row': () => `${`${JSON_OBJECT}\n`.repeat(300_000)}1`,
  'a JSON List of 300,000': () => `{"kind":"List","items":[${`${JSON_OBJECT},`.repeat(300_000)}1]}`,
};

/** Each with how it ends. */
const PACKS = {
  '20,000 aliases of a long string': [
    () => keeping(`{name: [&a "${'x{name}'.repeat(10_000)}", ${'*a,'.repeat(20_000)}]}`),
    /which is the limit/,
  ],
  '200,000 placeholders': [() => keeping(`{name: "${'x{name}'.repeat(200_000)}"}`), /1 pack/],
  '15,000 rules': [
    () =>
      `${PACK}rules:\n${times(15_000, (n) => `- {name: r${n}, because: b, keep: true, for: {kind: K${n}.a.b}}\n`)}`,
    /1 pack/,
  ],
  '20,000 unknown kinds': [() => keeping(`{kind: [${times(20_000, (n) => `Secret${n}x,`)}]}`), /1 pack/],
  '20,000 exceptions': [
    () =>
      keeping(
        `{name: [${times(20_000, (n) => `a${n},`)}], unless: [${times(20_000, (n) => `{name: b${n}},`)}]}`,
      ),
    /1 pack/,
  ],
  '90,000 unknown keys': [() => keeping(`{${times(90_000, (n) => `k${n}: 1,`)}}`), /unknown key/],
  'selectors nested 190 deep': [
    () => keeping(`${'{has: '.repeat(190)}{kind: 1}${'}'.repeat(190)}`),
    /wrong type/,
  ],
  '20,000 packs': [() => times(20_000, (n) => `${PACK.replace('big', `p${n}`)}---\n`), /20,000 packs/],
};

async function timeOf(cluster, what, text, flags, ending) {
  const file = join(scratchDirectory('input'), 'input.yaml');
  writeFileSync(file, text);
  let output;
  const ms = await timed(async () => {
    const { stdout, stderr } = await cluster.run([...flags, file]);
    output = stdout + stderr;
  });
  if (!ending.test(output)) throw new Error(`${what} did not end with ${ending}:\n${output.slice(-500)}`);
  console.error(`  ${what}: ${duration(ms)}`);
  return { what, ms };
}

export const inputs = {
  controlPlane: {},
  async measure(cluster) {
    const results = [];
    for (const [what, text] of Object.entries(MANIFESTS))
      results.push(
        await timeOf(cluster, what, text(), ['--dry-run', '-f'], /:\d+:\d+: this is not a Kubernetes object/),
      );
    for (const [what, [text, ending]] of Object.entries(PACKS))
      results.push(
        await timeOf(cluster, `a pack with ${what}`, text(), ['--check-rules', '--rules'], ending),
      );
    const [slowest] = results.toSorted((a, b) => b.ms - a.ms);
    return {
      work: `Read, or refuse, each of ${results.length} awkward files within the limits`,
      measured: `${duration(slowest.ms)} for the slowest: ${slowest.what}`,
      beside: `${results[0].what}: ${duration(results[0].ms)}`,
      result: `at most ${duration(slowest.ms)}`,
      goal: `under ${GOAL_MS / 1000} s`,
      met: slowest.ms < GOAL_MS,
    };
  },
};
