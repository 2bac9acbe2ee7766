// The licences of the packages that the bundle contains.
import { readdir, readFile } from 'node:fs/promises';
import { resolve } from 'node:path';

export async function thirdPartyLicences(root, metafile) {
  const bundled = Object.values(metafile.outputs).flatMap(({ inputs }) => Object.keys(inputs));
  const directories = new Set(
    bundled.flatMap((file) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(file)?.[0] ?? []),
  );
  const notices = await Promise.all([...directories].map((directory) => notice(resolve(root, directory))));
  return [...new Set(notices)].sort().join(`\n${'-'.repeat(80)}\n\n`);
}

async function notice(directory) {
  const read = (file) => readFile(resolve(directory, file), 'utf8');
  const { name, version, license, author } = JSON.parse(await read('package.json'));
  const files = (await readdir(directory))
    .filter((file) => /^(licen[cs]e|copying|notice)/i.test(file))
    .sort();
  if (files.length === 0 && !license) throw new Error(`${name} is bundled, but states no licence`);
  const texts = await Promise.all(files.map(read));
  const text =
    texts.join('\n').trim() ||
    `By ${author?.name ?? author ?? 'its authors'}. It comes without a licence file.`;
  return `${name} ${version} (${license ?? 'see below'})\n\n${text}\n`;
}
