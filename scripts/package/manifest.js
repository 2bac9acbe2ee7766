import { stringify } from 'yaml';

const HEADER = `# Written by \`npm run package\`, for the archives that it built in release/.
# Their checksums change with the source, so run it again before you install from this file.
`;

const DESCRIPTION = `Finds everything that goes with an object, shows the order, deletes
leaf-first while finalizers do their work, and proves that it is all gone.
When something sticks it says why, and strips a finalizer only with consent.
`;

export function krewManifest({ version }, archives, homepage) {
  const manifest = {
    apiVersion: 'krew.googlecontainertools.github.com/v1alpha2',
    kind: 'Plugin',
    metadata: { name: 'safe-delete' },
    spec: {
      version: `v${version}`,
      homepage,
      shortDescription: 'Delete an object and its dependents leaf-first',
      description: DESCRIPTION,
      platforms: archives.map(({ platform: { os, arch, bin }, uri, sha256 }) => ({
        selector: { matchLabels: { os, arch } },
        uri,
        sha256,
        bin,
      })),
    },
  };
  return HEADER + stringify(manifest, { lineWidth: 0 });
}
