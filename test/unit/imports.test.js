import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect } from 'chai';

const SOURCE = fileURLToPath(new URL('../../src', import.meta.url));

/** Type-only and dynamic imports count too, since a reader has to follow them. */
function importsOf(file) {
  const specifiers = readFileSync(join(SOURCE, file), 'utf8').matchAll(
    /(?:from |import\(?\s*)'(\.[^']+)\.js'/g,
  );
  return [...specifiers].map(([, path]) => join(dirname(file), `${path}.ts`));
}

describe('the source files', () => {
  it('import each other without a cycle', () => {
    const cycles = [];
    const visited = new Set();
    function visit(file, path) {
      if (path.includes(file)) cycles.push([...path.slice(path.indexOf(file)), file].join(' → '));
      if (visited.has(file)) return;
      visited.add(file);
      for (const imported of importsOf(file)) visit(imported, [...path, file]);
    }
    for (const file of readdirSync(SOURCE, { recursive: true })) if (file.endsWith('.ts')) visit(file, []);

    expect(importsOf('main.ts')).to.include('launch.ts');
    expect(cycles).to.deep.equal([]);
  });
});
