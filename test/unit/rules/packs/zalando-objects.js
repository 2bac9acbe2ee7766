// Objects as Zalando's Postgres operator writes them.
import { object } from '../world.js';

export const postgresql = (more) => object('postgresql.acid.zalan.do', 'shop/orders', more);

export function part(kind, name, labels, more) {
  const own = { application: 'spilo', 'cluster-name': 'orders' };
  return object(kind, name.includes('/') ? name : `shop/${name}`, { labels: { ...own, ...labels }, ...more });
}

export function configuration(kubernetes, namespace = 'system') {
  const path = `${namespace}/postgres-operator`;
  return object('OperatorConfiguration.acid.zalan.do', path, { configuration: { kubernetes } });
}

export function configMap(data) {
  return object('ConfigMap', 'system/postgres-operator', {
    data: { cluster_name_label: 'cluster-name', ...data },
  });
}
