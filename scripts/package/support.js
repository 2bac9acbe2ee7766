/** When each long-term release of Node gets its last security fix, by the Node project's schedule. */
const END_OF_LIFE = { 22: '2027-04-30', 24: '2028-04-30', 26: '2029-04-30' };

/** Whoever installs an archive cannot update its Node, so it has to be one that still gets fixes. */
export function requireSupportedNode(version, now) {
  const supported = Object.keys(END_OF_LIFE).filter((major) => now < Date.parse(END_OF_LIFE[major]));
  if (supported.includes(version.split('.')[0])) return;
  const remedy =
    supported.length > 0
      ? `Run this with Node ${new Intl.ListFormat('en', { type: 'disjunction' }).format(supported)}`
      : 'Add the current releases to scripts/package/support.js';
  throw new Error(
    `the archives would have Node ${version}, which is not known to get security fixes.\n` +
      `  ${remedy}. For an archive that you will not hand out, add --allow-unsupported-node.`,
  );
}
