import { object } from '../world.js';

const labels = { 'app.opendatahub.io/codeflare': 'true' };
const MCAD = 'MCAD.codeflare.codeflare.dev';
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
      goes: [component(MCAD, 'mcad'), component('InstaScale.codeflare.codeflare.dev', 'instascale')],
      stays: [
        component('Deployment.apps', 'found-in-place'),
        object(MCAD, `${namespace}/mine`),
        component('OdhDashboardConfig.opendatahub.io', 'odh-dashboard-config'),
        component('PersistentVolumeClaim', 'data'),
        component(MCAD, 'taken-over', { 'opendatahub.io/managed': 'false' }),
        component(MCAD, 'created-once', { 'platform.opendatahub.io/instance.uid': 'of-a-component' }),
        object(MCAD, `${elsewhere}/mcad`, { labels }),
      ],
      others,
    },
    {
      subject: hub(),
      goes: [],
      stays: [component(MCAD, 'mcad')],
      others: [...others, hub('second')],
    },
  ];
}

export default {
  components: () => cases('apps', 'opendatahub', [initialization('apps')]),
  'default-components': () => cases('opendatahub', 'apps', []),
};
