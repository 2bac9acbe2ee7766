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

/** The files and packages that are loaded with these files. Types load nothing. */
function loadedWith(files) {
  const loaded = new Set(files);
  for (const file of loaded) {
    if (!file.endsWith('.ts')) continue;
    const text = readFileSync(join(SOURCE, file), 'utf8');
    for (const [, name] of text.matchAll(/^(?:import|export) (?!type )[^;]*?from '([^']+)';/gm))
      loaded.add(name.startsWith('.') ? join(dirname(file), name.replace(/js$/, 'ts')) : name);
  }
  return [...loaded];
}

describe('the source files', () => {
  it('of the planner and the core load nothing that does I/O', () => {
    const files = readdirSync(SOURCE, { recursive: true });
    const doingIo = (pattern) =>
      loadedWith(files.filter((file) => pattern.test(file) && file.endsWith('.ts'))).filter((name) =>
        /^(kube|cluster|files|ui)\/|^node:(?!crypto)/.test(name),
      );
    expect(doingIo(/^operations\//)).to.not.be.empty;
    expect(doingIo(/^(plan|execute\/core)\//)).to.deep.equal([]);
  });

  it('make the errors that exit 3 only in verdict/', () => {
    const refusing = /SafeDeleteError\([^;]*'(refused|hazard|declined|cluster-changed|other-cluster)'/;
    const folders = readdirSync(SOURCE, { recursive: true })
      .filter((file) => file.endsWith('.ts') && refusing.test(readFileSync(join(SOURCE, file), 'utf8')))
      .map(dirname);
    expect([...new Set(folders)]).to.deep.equal(['verdict']);
  });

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
