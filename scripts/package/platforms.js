/** `name` is Go's, as krew has it. `node` is the name in Node's releases. */
const PLATFORMS = [
  ['linux', 'amd64', 'linux-x64'],
  ['linux', 'arm64', 'linux-arm64'],
  ['darwin', 'amd64', 'darwin-x64'],
  ['darwin', 'arm64', 'darwin-arm64'],
  ['windows', 'amd64', 'win-x64'],
  ['windows', 'arm64', 'win-arm64'],
].map(([os, arch, node]) => ({
  os,
  arch,
  node,
  name: `${os}-${arch}`,
  bin: os === 'windows' ? 'kubectl-safe_delete.exe' : 'kubectl-safe_delete',
}));

export const THIS_PLATFORM = PLATFORMS.find(
  ({ node }) => node === `${process.platform.replace('win32', 'win')}-${process.arch}`,
);

export function choosePlatforms(names, download) {
  const known = `The platforms are ${PLATFORMS.map(({ name }) => name).join(', ')}.`;
  if (!names && download) return PLATFORMS;
  return [...new Set(names ?? [THIS_PLATFORM?.name ?? `${process.platform}-${process.arch}`])].map((name) => {
    const platform = PLATFORMS.find((candidate) => candidate.name === name);
    if (!platform) throw new Error(`there is no platform "${name}". ${known}`);
    if (!download && platform !== THIS_PLATFORM) throw new Error(`the runtime for ${name} needs --download`);
    return platform;
  });
}
