import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect } from 'chai';
import { ROOT } from '../support/checkout.js';

const filesIn = (directory) =>
  readdirSync(join(ROOT, directory), { recursive: true })
    .filter((name) => /\.(md|ts|js|json|yaml)$/.test(name))
    .map((name) => join(directory, name));
const read = (path) => readFileSync(join(ROOT, path), 'utf8');
const prose = (page) => read(page).replace(/^```.*?^```/gms, '');
const linksOf = (page) => [...prose(page).matchAll(/\]\((?!https?:)([^)]+)\)/g)].map(([, link]) => link);

/** As GitHub makes them from the headings. */
const anchorsOf = (page) =>
  [...prose(page).matchAll(/^#+ (.+)/gm)].map(([, heading]) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-'),
  );

function resolves(page, link) {
  const [path, anchor] = link.split('#');
  const target = path ? join(dirname(page), path) : page;
  return existsSync(join(ROOT, target)) && (anchor === undefined || anchorsOf(target).includes(anchor));
}

describe('the manual', () => {
  const pages = filesIn('docs');

  it('has no link to a file or a heading that does not exist', () => {
    const links = ['README.md', ...pages].flatMap((page) => linksOf(page).map((link) => [page, link]));
    expect(links.filter(([, link]) => link.includes('#'))).to.not.be.empty;
    expect(links.filter(([page, link]) => !resolves(page, link))).to.deep.equal([]);
  });

  it('has every page listed in the README', () => {
    expect(linksOf('README.md').map((link) => join(link))).to.include.members(pages);
  });

  it('has every page that the source, the scripts and the package name', () => {
    const files = ['package.json', ...['src', 'scripts', 'schemas'].flatMap(filesIn)];
    const named = files.flatMap((file) => read(file).match(/\bdocs\/[\w-]+\.md/g) ?? []);
    expect(named).to.include('docs/rules.md');
    expect(pages).to.include.members(named.map((path) => join(path)));
  });
});
