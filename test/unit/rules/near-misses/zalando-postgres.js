import { configMap, configuration, part, postgresql } from '../packs/zalando-objects.js';

/** `setting` is the one that spares what `goes`. */
function cases(goes, stays, setting) {
  const leaves = (others, more) => ({ subject: postgresql(more), stays: goes, others });
  const sparing = setting ? [configuration({ [setting]: false }), configMap({ [setting]: 'false' })] : [];
  return [
    { subject: postgresql(), goes, stays, others: [configuration({})] },
    { subject: postgresql(), goes, stays, others: [configMap({ delete_annotation_name_key: '' })] },
    leaves([]),
    leaves([configuration({ delete_annotation_date_key: 'delete-date' })]),
    leaves([configMap({ delete_annotation_name_key: 'delete-clustername' })]),
    leaves([configuration({})], { annotations: { 'acid.zalan.do/controller': 'second' } }),
    ...sparing.map((one) => leaves([one, configuration({}, 'second')])),
  ];
}

const ANOTHER = { 'cluster-name': 'orders-eu' };

export default {
  parts: () =>
    cases(
      [
        part('StatefulSet.apps', 'orders'),
        part('Service', 'orders-repl'),
        part('ConfigMap', 'orders-leader'),
        part('PodDisruptionBudget.policy', 'postgres-orders-pdb'),
        part('Deployment.apps', 'orders-pooler', { application: 'db-connection-pooler' }),
        part('CronJob.batch', 'logical-backup-orders', { application: 'spilo-logical-backup' }),
      ],
      [
        part('Service', 'orders-metrics'),
        part('ConfigMap', 'orders'),
        part('Service', 'orders-config', ANOTHER),
      ],
    ),

  claims: () =>
    cases(
      [part('PersistentVolumeClaim', 'pgdata-orders-0')],
      [
        part('PersistentVolumeClaim', 'pgdata-orders-eu-0', ANOTHER),
        part('PersistentVolumeClaim', 'staging/pgdata-orders-0'),
        part('PersistentVolumeClaim', 'dumps', { application: 'backup' }),
      ],
      'enable_persistent_volume_claim_deletion',
    ),

  credentials: () =>
    cases(
      [part('Secret', 'postgres.orders.credentials.postgresql.acid.zalan.do')],
      [part('Secret', 'orders-tls'), part('Secret', 'app.orders.credentials', ANOTHER)],
      'enable_secrets_deletion',
    ),
};
