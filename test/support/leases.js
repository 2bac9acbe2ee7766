// The Leases of the program's teardowns.
const LEASE = { apiVersion: 'coordination.k8s.io/v1', kind: 'Lease' };
export const TEARDOWN = 'safe-delete.dev/teardown';

export const leasesOf = (api, namespace) => api.list(LEASE, { namespace, labelSelector: TEARDOWN });

/** As if no Lease had been renewed for a minute, so that the next run need not wait for a killed one's to lapse. */
export async function ageLeases(api, namespace) {
  const renewTime = new Date(Date.now() - 60_000).toISOString().replace('Z', '000Z');
  const held = (await leasesOf(api, namespace)).filter(({ spec }) => spec.holderIdentity);
  await Promise.all(held.map((lease) => api.update(lease, ({ spec }) => void (spec.renewTime = renewTime))));
}
