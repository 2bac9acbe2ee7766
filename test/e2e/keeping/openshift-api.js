// OpenShift's aggregated API, scripted from openshift/openshift-apiserver at release 4.15, behind the real aggregator.
import { randomUUID } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:https';
import { text } from 'node:stream/consumers';
import { APIService, Namespace, RoleBinding, builder, waitFor } from '../../support/index.js';

const VERBS = ['delete', 'get', 'list', 'patch', 'update'];
const TYPES = [
  { group: 'project.openshift.io', name: 'projects', kind: 'Project', namespaced: false },
  { group: 'authorization.openshift.io', name: 'rolebindings', kind: 'RoleBinding', namespaced: true },
  { group: 'image.openshift.io', name: 'imagestreams', kind: 'ImageStream', namespaced: true },
  { group: 'image.openshift.io', name: 'imagestreamtags', kind: 'ImageStreamTag', namespaced: true },
  // Not OpenShift's: a view that no pack knows, and a type that has no UIDs.
  { group: 'other.example.com', name: 'tenants', kind: 'Tenant', namespaced: false },
  { group: 'other.example.com', name: 'gauges', kind: 'Gauge', namespaced: true },
];
const PATH = /^\/apis\/([^/]+)\/v1(?:\/namespaces\/([^/]+))?(?:\/([^/]+)(?:\/([^/]+))?)?$/;
const ExternalService = builder('v1', 'Service');

const status = (code, fields) => ({ kind: 'Status', apiVersion: 'v1', code, ...fields });
const notFound = (kind, name) =>
  status(404, { status: 'Failure', reason: 'NotFound', details: { kind, name } });

/**
 * Gives `streams` and `gauges`, which a test fills; `writes`, each as `VERB type/name`, with ` dry` for a dry run; and
 * `maySee(user, namespace)`. A test may set `beforeProjectList`, which is awaited when `limited` lists Projects.
 */
export async function startOpenShift(cluster) {
  const { api } = cluster;
  const state = { streams: new Set(), gauges: new Set(), writes: [] };
  let version = 1;
  state.addStream = (namespace, name, tags) => {
    const metadata = { namespace, name, uid: randomUUID(), resourceVersion: String(++version) };
    const stream = {
      apiVersion: 'image.openshift.io/v1',
      kind: 'ImageStream',
      metadata,
      tags: new Set(tags),
    };
    return (state.streams.add(stream), stream);
  };

  const maySee = async (user, { metadata: { name } }) => {
    const resourceAttributes = { verb: 'get', resource: 'namespaces', name, namespace: name };
    const body = {
      apiVersion: 'authorization.k8s.io/v1',
      kind: 'SubjectAccessReview',
      spec: { user, resourceAttributes },
    };
    return (await api.request('POST', '/apis/authorization.k8s.io/v1/subjectaccessreviews', { body })).status
      .allowed;
  };
  state.maySee = maySee;
  const viewsOf = async (type) =>
    (await api.list(type)).map((object) => ({ ...object, remove: (options) => api.delete(object, options) }));
  const objectsOf = {
    projects: () => viewsOf(Namespace),
    tenants: () => viewsOf(Namespace),
    rolebindings: () => viewsOf(RoleBinding),
    gauges: () => [...state.gauges].map((gauge) => ({ ...gauge, remove: () => state.gauges.delete(gauge) })),
    imagestreams: () =>
      [...state.streams].map((stream) => ({
        ...stream,
        remove: ({ dryRun }) => dryRun ?? state.streams.delete(stream),
      })),
    // A tag has its stream's UID and version, and a delete of it ignores dryRun.
    imagestreamtags: () =>
      [...state.streams].flatMap(({ metadata, tags }) =>
        [...tags].map((tag) => ({
          metadata: { ...metadata, name: `${metadata.name}:${tag}` },
          remove: () => tags.delete(tag),
        })),
      ),
  };

  async function answer({ method, url, headers }, body) {
    const { pathname, searchParams } = new URL(url, 'https://localhost');
    const [, group, namespace, plural, name] = PATH.exec(decodeURIComponent(pathname)) ?? [];
    if (!group || searchParams.has('watch')) return status(group ? 405 : 404, { status: 'Failure' });
    const apiVersion = `${group}/v1`;
    if (!plural) {
      const resources = TYPES.filter((type) => type.group === group).map(({ name, kind, namespaced }) => ({
        ...{ name, kind, namespaced, singularName: '', verbs: VERBS },
      }));
      return { kind: 'APIResourceList', apiVersion: 'v1', groupVersion: apiVersion, resources };
    }
    const { kind } = TYPES.find((type) => type.name === plural);
    let objects = (await objectsOf[plural]())
      .filter(({ metadata }) => !namespace || metadata.namespace === namespace)
      .map((object) => ({ ...object, apiVersion, kind }));
    if (!name) {
      // The list of Projects has only those that the user may see.
      const user = headers['x-remote-user'];
      if (plural === 'projects' && user === 'limited') {
        await state.beforeProjectList?.();
        const visible = await Promise.all(objects.map((object) => maySee(user, object)));
        objects = objects.filter((_, index) => visible[index]);
      }
      return { apiVersion, kind: `${kind}List`, metadata: {}, items: objects };
    }

    const options = method === 'DELETE' && body.startsWith('{') ? JSON.parse(body) : {};
    const dry = options.dryRun ?? searchParams.get('dryRun');
    if (method !== 'GET') state.writes.push(`${method} ${plural}/${name}${dry ? ' dry' : ''}`);
    const object = objects.find(({ metadata }) => metadata.name === name);
    if (!object && plural === 'imagestreamtags') {
      const [stream] = name.split(':');
      if (![...state.streams].some(({ metadata }) => metadata.name === stream))
        return notFound('imagestreams', stream);
    }
    if (!object) return notFound(plural === 'projects' ? 'namespaces' : plural, name);
    if (method === 'GET') return object;
    if (method !== 'DELETE') return status(405, { status: 'Failure' });
    if ((options.preconditions?.uid ?? object.metadata.uid) !== object.metadata.uid)
      return status(409, { status: 'Failure', reason: 'Conflict' });
    await object.remove(options);
    // Also for a Project, whose Namespace is only terminating.
    return status(200, { status: 'Success' });
  }

  const key = readFileSync(cluster.caFile.replace(/crt$/, 'key'));
  const server = createServer({ cert: cluster.ca, key }, async (incoming, outgoing) => {
    const reply = await answer(incoming, await text(incoming)).catch((error) =>
      status(error.status ?? 500, { status: 'Failure', message: error.message }),
    );
    outgoing.writeHead(reply.code ?? 200, { 'content-type': 'application/json' }).end(JSON.stringify(reply));
  });
  await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve));
  cluster.track({ stop: () => server.close().closeAllConnections() });

  const service = { namespace: 'default', name: 'openshift', port: server.address().port };
  await api.create(
    ExternalService('openshift', {
      namespace: 'default',
      spec: { type: 'ExternalName', externalName: '127.0.0.1' },
    }),
  );
  for (const group of new Set(TYPES.map((type) => type.group))) {
    const spec = {
      group,
      version: 'v1',
      groupPriorityMinimum: 9900,
      versionPriority: 15,
      service,
      insecureSkipTLSVerify: true,
    };
    const registered = await api.create(APIService(`v1.${group}`, { spec }));
    cluster.track({ stop: () => api.delete(registered) });
  }
  await waitFor(
    async () => {
      const { stdout } = await cluster.kubectl('api-resources -o name');
      return TYPES.every(({ name, group }) => stdout.includes(`${name}.${group}`));
    },
    "OpenShift's types",
    { everyMs: 500 },
  );
  return state;
}
