// What the client concludes from a real server's answers, where a run's outcome would not show it.
import { expect } from 'chai';
import { labelPatch } from '../../src/execute/patches.ts';
import { connect } from '../../src/kube/connect.ts';
import { startFaultProxy } from '../support/fault-proxy.js';
import * as faults from '../support/faults.js';
import {
  APIService,
  ClusterRole,
  ConfigMap,
  customType,
  Secret,
  ServiceAccount,
  sleep,
  useCluster,
  ValidatingWebhookConfiguration,
  waitFor,
} from '../support/index.js';
import { startLatencyProxy } from '../support/latency-proxy.js';

const Stable = customType('versions.example.com', 'Stable');
const Alpha = customType('versions.example.com', 'Alpha', { versions: ['v1alpha1'] });
const Moving = customType('moving.example.com', 'Moving', { versions: ['v2', 'v1'] });

const failureOf = (promise) =>
  promise.then(
    (value) => expect.fail(`Expected an error, got ${JSON.stringify(value)}`),
    (error) => error,
  );

describe('the client', () => {
  const cluster = useCluster({ crds: [Stable, Alpha, Moving] });
  const { api } = cluster;
  let proxy, client, types, namespace;

  const typeOf = ({ kind }) => types.find((type) => type.kind === kind);
  const read = (object) => client.get({ type: typeOf(object), ...object.metadata });
  const create = async (object) => read(await api.create(object));

  beforeEach(async () => {
    namespace = await cluster.namespace();
    proxy = await startFaultProxy(cluster, { http2: false });
    client = await connect({ kubeconfig: proxy.kubeconfig, concurrency: 8 });
    cluster.track({ stop: () => client.close() });
    ({ types } = await client.discover());
  });

  it('discovers the same types in two requests as with one for each group', async () => {
    expect(proxy.requests).to.have.length(2);
    expect(typeOf(Alpha)).to.include({ version: 'v1alpha1' });
    expect(typeOf(Moving)).to.include({ version: 'v2' });
    const asOldServer = faults.after((request) => (request.headers.accept = 'application/json'));
    proxy.inject({ verb: 'discover' }, asOldServer, Infinity);

    const legacy = await client.discover();

    expect(proxy.requests.length).to.be.above(20);
    expect(legacy.types).to.have.deep.members(types);
  });

  it('reports a group whose APIService is dead as failed', async () => {
    const spec = { group: 'dead.example.com', version: 'v1', groupPriorityMinimum: 1, versionPriority: 1 };
    const service = { namespace, name: 'absent' };
    const dead = await api.create(APIService('v1.dead.example.com', { spec: { ...spec, service } }));

    const failure = await waitFor(async () => (await client.discover()).failed[0]);

    await api.delete(dead);
    expect(failure.subject).to.equal('dead.example.com/v1');
  });

  it('reads and deletes a name with characters that mean something in a URL', async () => {
    const bystander = await api.create(ClusterRole('a:b'));
    const role = await create(ClusterRole('a:b?c=d #é&+'));

    expect(await client.delete(role)).to.equal('gone');

    expect(await read(ClusterRole(role.name))).to.equal(undefined);
    expect(await api.exists(bystander)).to.equal(true);
  });

  it('takes a ServiceAccount for gone, although its delete answers with a new version of it', async () => {
    expect(await client.delete(await create(ServiceAccount('a', { namespace })))).to.equal('gone');
  });

  it('changes nothing in a dry run', async () => {
    const object = await create(ConfigMap('a', { namespace }));

    await client.delete(object, { dryRun: true });
    await client.patch(object, labelPatch(object, { a: 'b' }), { dryRun: true });

    expect(await client.get(object)).to.deep.equal(object);
  });

  it('writes to neither a changed object nor a namesake', async () => {
    const manifest = ConfigMap('a', { namespace });
    const stale = await create(manifest);
    const writes = async () => [
      await client.delete(stale),
      await client.patch(stale, labelPatch(stale, { x: 'y' })),
    ];

    await api.patch(manifest, { metadata: { labels: { a: 'b' } } });
    expect(await writes()).to.deep.equal(['conflict', 'conflict']);
    await api.delete(manifest);
    expect(await writes()).to.deep.equal(['gone', 'gone']);
    const namesake = await api.create(manifest);
    expect(await writes()).to.deep.equal(['conflict', 'conflict']);
    expect(await api.get(manifest)).to.deep.equal(namesake);
  });

  it("takes neither a proxy's 404 nor a webhook's denial for the object's state", async () => {
    const object = await create(ConfigMap('a', { namespace }));
    const denial = 'admission webhook "guard.example.com" denied the request: no';
    for (const [code, fault] of [
      [404, faults.errorPage(404)],
      [409, faults.errorPage(409)],
      [404, faults.refuse(404, 'NotFound', denial)],
      [409, faults.refuse(409, 'Conflict', denial)],
    ]) {
      const rule = proxy.inject({ verb: 'delete' }, fault, Infinity);
      expect(await failureOf(client.delete(object))).to.include({ status: code });
      rule.remove();
    }
  });

  it('follows an object to another version, and calls it gone only with its CRD', async () => {
    const object = await create(Moving('a', { namespace }));
    const serve = async (index, value) => {
      await api.patch(Moving.crd, [{ op: 'replace', path: `/spec/versions/${index}/served`, value }]);
      const path = `/apis/${Moving.group}/${Moving.crd.spec.versions[index].name}/movings`;
      await waitFor(() =>
        api.request('GET', path).then(
          () => false,
          ({ status }) => status === 404,
        ),
      );
    };

    await serve(0, false);
    expect(await client.get(object)).to.include({ uid: object.uid });
    await serve(1, false);
    expect(await failureOf(client.get(object))).to.include({ status: 404 });
    await api.delete(Moving.crd);
    await api.untilGone(Moving.crd);
    expect(await client.get(object)).to.equal(undefined);
    expect((await client.list({ type: object.type })).objects).to.deep.equal([]);
  });

  it('gives up at once on a dead admission webhook', async () => {
    const object = await create(Stable('a', { namespace }));
    const webhook = {
      name: 'dead.example.com',
      clientConfig: { url: `${proxy.server}/hook` },
      rules: [
        { apiGroups: [Stable.group], apiVersions: ['*'], operations: ['DELETE'], resources: ['stables'] },
      ],
      sideEffects: 'None',
      admissionReviewVersions: ['v1'],
    };
    await api.create(ValidatingWebhookConfiguration('dead', { webhooks: [webhook] }));
    await waitFor(() => client.delete(object, { dryRun: true }).then(() => false, Boolean));

    const error = await failureOf(client.delete(object));

    expect(error.message).to.include('failed calling webhook "dead.example.com"');
    expect(proxy.matching({ verb: 'delete', dryRun: false })).to.have.length(2);
  });

  it("keeps a Secret's data out of what it lists, and asks for metadata, compressed", async () => {
    const data = { password: 'aHVudGVyMg==' };
    const annotations = {
      'kubectl.kubernetes.io/last-applied-configuration': JSON.stringify({ data }),
      a: 'b',
    };
    await api.create(Secret('a', { namespace, data, annotations }));

    const { objects } = await client.list({ type: typeOf(Secret), namespace });

    expect(objects[0].annotations).to.deep.equal({ a: 'b' });
    expect(JSON.stringify(objects)).not.to.include(data.password);
    const { headers } = proxy.requests.at(-1);
    expect(headers.accept).to.include('PartialObjectMetadataList');
    expect(headers['accept-encoding']).to.equal('gzip');
  });

  it('lists a server that sends whole objects, or leaves out the items of an empty list', async () => {
    const query = { type: typeOf(Stable), namespace };
    await api.create(Stable('a', { namespace }));
    const { objects } = await client.list(query);
    const answerOnce = (body) => proxy.inject({ verb: 'list' }, ({ answer }) => answer(200, body));

    proxy.inject(
      { verb: 'list' },
      faults.after((request) => (request.headers.accept = 'application/json')),
    );
    expect((await client.list(query)).objects)
      .to.have.length(1)
      .and.deep.equal(objects);
    answerOnce({ kind: 'StableList', metadata: {} });
    expect((await client.list(query)).objects).to.deep.equal([]);
    answerOnce({ kind: 'Status', status: 'Success' });
    expect((await failureOf(client.list(query))).message).to.include('not as a Kubernetes API server does');
  });

  it('reuses a bounded number of connections', async () => {
    const object = await create(ConfigMap('a', { namespace }));

    await Promise.all(Array.from({ length: 200 }, () => client.get(object)));

    expect(proxy.connections).to.be.within(2, 8);
  });

  it('cancels what is in flight, waiting to retry or queued, and works afterwards', async () => {
    const object = await create(ConfigMap('a', { namespace }));
    const rules = [proxy.inject({}, faults.hang, 7), proxy.inject({}, faults.throttle(30))];
    const deletes = Array.from({ length: 20 }, () => failureOf(client.delete(object)));
    await waitFor(() => rules[1].hits);

    client.abortPending();

    for (const error of await Promise.all(deletes)) expect(error.message).to.include('cancelled');
    expect(await client.get(object)).to.deep.equal(object);
    expect(proxy.matching({ verb: 'delete' })).to.have.length(8);
  });

  async function survivesRandomFaults() {
    const names = Array.from({ length: 30 }, (_, index) => `a${index}`);
    await api.createAll(names.map((name) => Secret(name, { namespace })));
    proxy.injectRandom({ seed: 1, rate: 0.3 });
    const scope = { type: typeOf(Secret), namespace };
    const { objects, resourceVersion } = await client.list(scope);
    let live = new Set(objects.map(({ name }) => name));
    expect([...live]).to.have.members(names);
    const follower = {
      changed: ({ name }) => live.add(name),
      deleted: ({ name }) => live.delete(name),
      relisted: (listing) => (live = new Set(listing.objects.map(({ name }) => name))),
      blind: expect.fail,
    };
    client.follow(scope, resourceVersion, follower, new AbortController().signal);

    await Promise.all(objects.map((object) => waitFor(async () => (await client.delete(object)) === 'gone')));

    await waitFor(() => live.size === 0);
    expect(await api.list(Secret, { namespace })).to.deep.equal([]);
    expect(new Set(proxy.requests.map(({ fault }) => fault)).size).to.be.above(4);
  }

  it('gets every answer right through random faults', survivesRandomFaults);

  describe('over HTTP/2', () => {
    async function reconnect(through, options) {
      proxy = await through;
      client.close();
      client = await connect({ kubeconfig: proxy.kubeconfig, concurrency: 8, ...options });
      await client.discover();
    }
    const speaking = (settings = {}) => startFaultProxy(cluster, { http2: settings });
    const times = (count, work) => Promise.all(Array.from({ length: count }, work));

    it('gets every answer right through random faults', async () => {
      await reconnect(speaking());
      await survivesRandomFaults();
    });

    it('needs no connection for each request to a real server', async () => {
      const object = await create(ConfigMap('a', { namespace }));
      await reconnect(startLatencyProxy(cluster, 20), { concurrency: 64 });

      expect(await times(200, () => client.get(object))).to.deep.equal(Array(200).fill(object));

      expect(proxy.connections).to.equal(3);
    });

    it('opens more connections where watches take all the streams that the server allows', async () => {
      const object = await create(ConfigMap('a', { namespace }));
      await reconnect(speaking({ maxConcurrentStreams: 2 }));
      const { signal } = new AbortController();
      const watch = () =>
        new Promise((opened, ended) =>
          client.watchOnce(object, object.resourceVersion, { opened }, signal).then(ended),
        );

      await times(10, watch);

      expect(await client.get(object)).to.deep.equal(object);
      expect(proxy.connections).to.be.within(6, 8);
    });

    it('finishes what is in flight at a GOAWAY, and sends the rest on a new connection', async () => {
      const object = await create(ConfigMap('a', { namespace }));
      await reconnect(speaking(), { concurrency: 1 });
      proxy.inject(
        { verb: 'get' },
        faults.after(() => proxy.sessions[0].goaway()),
      );

      expect(await times(5, () => client.get(object))).to.deep.equal(Array(5).fill(object));

      expect(proxy.matching({ verb: 'get' })).to.have.length(5);
      expect(proxy.connections).to.equal(2);
    });

    it('leaves connections that have broken, or gone silent', async () => {
      const object = await create(ConfigMap('a', { namespace }));
      await reconnect(startLatencyProxy(cluster, 20), { requestTimeoutMs: 2000 });

      for (const fault of ['silence', 'cut']) {
        const reading = client.get(object);
        proxy[fault]();
        expect(await reading).to.deep.equal(object);
      }
    });

    it('sends lists by the hundred only until the first 429', async () => {
      await reconnect(speaking(), { scanConcurrency: 100 });
      const list = () => client.list({ type: typeOf(Secret), namespace });
      let [inFlight, most] = [0, 0];
      const refuseTogether = async (exchange) => {
        await waitFor(() => refusal.hits === 50, 'all the lists');
        faults.throttle(0)(exchange);
      };
      const count = async () => {
        most = Math.max(most, ++inFlight);
        await sleep(20);
        inFlight--;
      };
      const refusal = proxy.inject({ verb: 'list' }, refuseTogether, 50);
      proxy.inject({ verb: 'list' }, faults.after(count), Infinity);

      await times(50, list);

      expect(proxy.matching({ verb: 'list' })).to.have.length(100);
      expect(most).to.be.within(1, 8);
    });
  });
});
