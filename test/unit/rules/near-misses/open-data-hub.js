import { object } from '../world.js';

const labels = { 'app.opendatahub.io/dashboard': 'true' };
const hub = (name = 'default') => object('DataScienceCluster.datasciencecluster.opendatahub.io', name);
const initialization = (applicationsNamespace) =>
  object('DSCInitialization.dscinitialization.opendatahub.io', 'default', {
    spec: { applicationsNamespace },
  });

function cases(namespace, elsewhere, others) {
  const component = (kind, name, annotations) =>
    object(kind, `${namespace}/${name}`, { labels, annotations });
  return [
    {
      subject: hub(),
      goes: [component('Deployment.apps', 'dashboard')],
      stays: [
        component('OdhDashboardConfig.opendatahub.io', 'odh-dashboard-config'),
        component('PersistentVolumeClaim', 'data'),
        component('ConfigMap', 'taken-over', { 'opendatahub.io/managed': 'false' }),
        component('ConfigMap', 'created-once', { 'platform.opendatahub.io/instance.uid': 'of-a-component' }),
        object('Deployment.apps', `${elsewhere}/dashboard`, { labels }),
      ],
      others,
    },
    {
      subject: hub(),
      goes: [],
      stays: [component('Deployment.apps', 'dashboard')],
      others: [...others, hub('second')],
    },
  ];
}

export default {
  components: () => cases('apps', 'opendatahub', [initialization('apps')]),
  'default-components': () => cases('opendatahub', 'apps', []),
};
