// Writes schemas/rule-pack.schema.json: npx tsx scripts/rule-pack-schema.js
import { writeFileSync } from 'node:fs';
import { packJsonSchema } from '../src/rules/schema.ts';

writeFileSync(
  new URL('../schemas/rule-pack.schema.json', import.meta.url),
  `${JSON.stringify(packJsonSchema(), undefined, 2)}\n`,
);
